# SPDX-License-Identifier: MIT
"""watch without probes, against watch with them."""
import signal
import time
from statistics import median

import pytest

import confine
import jdks
from alarms import Alarms
from jgctop import Jgctop, complaint, watch
from jvm import TINY_COLLECTIONS, Jvm, Workload, java_command

HEAP = ("-Xms64m", "-Xmx64m", "-Xmn8m", "-XX:MaxTenuringThreshold=2")


def one_by_one(jvm, polled, commands):
    """Lets the poller see each collection before the next."""
    for command in commands:
        for _ in range(-jvm.run("count") + jvm.run(command)):
            polled.expect(polled.stdout, lambda line: '"type":"gc"' in line or '"lost"' in line)


@pytest.mark.root
@jdks.each_pair(jdks.STOPPING)
def test_collections_are_those_of_the_probes(scope, jdk, collector):
    jvm = Jvm(scope, jdk, (*collector.flags, *HEAP, "-XX:+UseCMSInitiatingOccupancyOnly",
                           "-XX:+IgnoreUnrecognizedVMOptions"), ["gc"])
    probed, polled = watch(scope, jvm, "--json"), watch(scope, jvm, "--json", "--source",
                                                        "counters")
    one_by_one(jvm, polled, ["keep a 400", "churn 1", "churn 1", "churn 1", "churn 1", "gc"])
    jvm.exit()
    assert polled.records()[0]["source"] == "counters"
    exact, seen = probed.records().collections(), polled.records().collections()
    assert [gc["kind"] for gc in seen] == [gc["kind"] for gc in exact]
    for ours, theirs in zip(seen, exact):
        assert ours["cause"] == theirs["cause"]
        for side in ("before", "after"):
            for space in ("eden", "survivor", "old"):
                assert ours[side][space] == theirs[side][space]
        for key in ("promoted", "threshold", "ages", "outcome"):
            assert ours[key] in (theirs[key], None), key
    # The two sources stamp a pause some 10 us apart, unless the JVM is preempted in between.
    for key in ("pause_ns", "uptime_ns"):
        assert median(abs(ours[key] - theirs[key]) for ours, theirs in zip(seen, exact)) < 1e5, key
    if collector.name != "g1" or jdk.version >= 17:
        assert sum(gc["promoted"] or 0 for gc in seen) > 300_000


@pytest.mark.root
@pytest.mark.parametrize("jdk", sorted(jdks.find_all(), key=lambda jdk: jdk.version)[::2], ids=str)
def test_a_failed_g1_pause_is_never_ok(scope, jdk):
    """Humongous arrays leave their regions half empty, so the heap fails with bytes to spare."""
    jvm = Alarms(scope, jdk, ("-XX:+UseG1GC", "-Xms128m", "-Xmx128m", "-Xint"))
    probed = watch(scope, jvm, "--json")
    polled = watch(scope, jvm, "--json", "--source", "counters", "--interval", "1ms")
    jvm.run("churn 1")
    assert polled.expect_record("gc")["outcome"] == "ok"
    jvm.run("hold 16", "exhaust 1", "exhaust 350")
    jvm.exit()
    exact = probed.records().collections("young", "mixed")
    assert "failed" in [gc["outcome"] for gc in exact]
    for ours in polled.records().collections("young"):
        theirs = min(exact, key=lambda gc: abs(gc["uptime_ns"] - ours["uptime_ns"]))
        assert ours["outcome"] in (theirs["outcome"], None)


@jdks.each_jdk
def test_collections_between_samples_are_counted_as_lost(scope, jdk):
    jvm = Jvm(scope, jdk, TINY_COLLECTIONS)
    polled = watch(scope, jvm, "--json", "--source", "counters")
    polled.signal(signal.SIGSTOP)
    count = jvm.churn(50)
    polled.signal(signal.SIGCONT)
    count += jvm.churn(500)
    summary = polled.interrupt().records().summary
    assert summary["lost_collections"] >= 40
    assert summary["young"] + summary["lost_collections"] == count


@jdks.each_pair(jdks.CONCURRENT)
def test_a_concurrent_cycle_is_never_a_pause(scope, jdk, collector):
    jvm = Jvm(scope, jdk, (*collector.flags, "-Xmx128m"), ["keep a 50000"])
    polled = watch(scope, jvm, "--json", "--source", "counters", "--interval", "1ms")
    began = time.monotonic()
    jvm.run("gc", "gc")
    elapsed_ns = (time.monotonic() - began) * 1e9
    seen = polled.interrupt().records()
    assert (seen.summary["pauses"] is None) == (collector.name == "shenandoah")
    assert seen.summary["lost"] + len(seen.of("gc")) >= 2 and not seen.collections()
    assert all(gc["pause_ns"] < elapsed_ns / 2 for gc in seen.of("gc"))


@pytest.mark.parametrize("denial", [None, confine.deny_memory], ids=["memory", "file"])
def test_without_privilege_it_falls_back_and_says_so(scope, jdk, public_build, denial):
    jvm = Jvm(scope, jdk, ("-XX:+UseSerialGC", *HEAP), classes=public_build / "java",
              **confine.as_nobody())
    polled = watch(scope, jvm, "--json", program=public_build / "jgctop", preexec_fn=denial,
                   **confine.as_nobody())
    one_by_one(jvm, polled, ["churn 1", "churn 1"])
    seen = polled.interrupt().records()
    assert seen[0]["source"] == "counters" and "sudo" in seen[0]["remark"]
    assert [gc["before"]["eden"] is None for gc in seen.collections()] == [bool(denial)] * 2


def test_without_privilege_it_starts_a_jvm(scope, jdk, public_build):
    jgctop = Jgctop(scope, "watch", "--json", "--",
                    *java_command(jdk, TINY_COLLECTIONS, classes=public_build / "java"),
                    program=public_build / "jgctop", **confine.as_nobody())
    jvm = Workload(jgctop, jgctop.stderr)
    count = jvm.run("churn 5")
    jgctop.expect(jgctop.stdout, lambda line: '"type":"gc"' in line)
    time.sleep(0.2)
    jvm.exit()
    summary = jgctop.records().summary
    assert summary["young"] + summary["lost_collections"] == count


@pytest.mark.root
def test_a_libjvm_with_nothing_to_probe_leaves_the_counters(scope, jdk, tmp_path):
    inside = confine.stripped_copy(jdk, tmp_path, "--remove-section=.note.stapsdt")
    jvm = Jvm(scope, jdk, ("-XX:+UseSerialGC", *HEAP), inside=inside)
    polled = watch(scope, jvm, "--json")
    one_by_one(jvm, polled, ["churn 1"])
    seen = polled.interrupt().records()
    assert (seen[0]["source"], len(seen.collections())) == ("counters", 1)
    assert "stripped" in seen[0]["remark"]


def test_no_counters_is_an_error_and_not_silence(scope, jdk):
    jvm = Jvm(scope, jdk, ("-XX:-UsePerfData",))
    assert "UsePerfData" in complaint(Jgctop(scope, "watch", "--source", "counters", jvm.pid))
