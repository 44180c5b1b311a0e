# SPDX-License-Identifier: MIT
"""alloc against programs with a known mix, and against the JVM's own counts."""
import time

import pytest

import confine
import jdks
import procfs
from jgctop import Jgctop, attach, complaint
from jvm import Jvm
from process import until
from terminal import Terminal

pytestmark = pytest.mark.root

MB = 1 << 20
SHARES = {"Mix$Small": 40, "Mix$Wide": 30, "byte[]": 20, "long[]": 10}
HEAP = ("-Xms64m", "-Xmx64m", "-Xmn16m")
ROOMY = ("-Xms256m", "-Xmx256m", "-Xmn200m")


def by(key, seen, type="alloc"):
    return {record[key]: record for record in seen.of(type)}


def check_mix(scope, jvm, megabytes):
    jvm.run("mix warm 50")
    classes = attach(scope, "alloc", jvm, "--json")
    counted = jvm.run(f"mix maker {megabytes}")
    seen = classes.interrupt().records()
    assert {name: by("class", seen)[name]["percent"] for name in SHARES} == \
        pytest.approx(SHARES, abs=3)
    assert sum(record["bytes"] for record in seen.of("alloc")) == pytest.approx(counted, rel=0.03)
    return seen.summary


@jdks.each_pair([jdks.SERIAL, jdks.G1])
def test_shares_and_total_are_the_programs(scope, jdk, collector):
    summary = check_mix(scope, Jvm(scope, jdk, (*collector.flags, *ROOMY)), 4000)
    assert (summary["method"], summary["exact"]) == ("sampled", False)


@jdks.each_pair([jdks.SERIAL, jdks.G1])
def test_a_loop_in_a_fixed_order_has_its_shares_too(scope, jdk, collector):
    jvm = Jvm(scope, jdk, (*collector.flags, *ROOMY), ["loop warm 500"])
    alloc = attach(scope, "alloc", jvm, "--json")
    jvm.run("loop maker 8000")
    seen = by("class", alloc.interrupt().records())
    assert {name: seen[name]["percent"] for name in SHARES} == pytest.approx(SHARES, abs=3)


@pytest.mark.parametrize("collector", jdks.CONCURRENT[::3], ids=str)
def test_concurrent_collectors_too(scope, collector):
    jdk, _ = jdks.combinations([collector])[0]
    check_mix(scope, Jvm(scope, jdk, (*collector.flags, "-Xmx256m", "-XX:TLABSize=256k",
                                      "-XX:-ResizeTLAB")), 4000)


def test_probes_that_are_hit_too_often_take_themselves_out(scope, jdk):
    jvm = Jvm(scope, jdk, ("-XX:+UseSerialGC", *HEAP, "-XX:TLABSize=4k", "-XX:-ResizeTLAB"))
    alloc = attach(scope, "alloc", jvm, "--json", "--interval", "100ms")
    jvm.run("allocate 400 maker")
    time.sleep(2)
    summary = alloc.interrupt().records().summary
    assert summary["throttled"] and summary["samples"] + summary["lost"] < 60_000
    assert summary["alloc_rate"] == pytest.approx(400 * MB, rel=0.15)


def test_threads_are_named_even_without_privilege(scope, jdk, public_build):
    jvm = Jvm(scope, jdk, HEAP, ["allocate 90 big", "allocate 30 small"],
              classes=public_build / "java", **confine.as_nobody())
    nobody = dict(program=public_build / "jgctop", **confine.as_nobody())
    for options in ({}, nobody):
        threads = by("thread", Jgctop(scope, "alloc", "--json", "--by", "thread", "--duration", 1,
                                      jvm.pid, **options).records())
        assert [threads[name]["percent"] for name in ("big", "small")] == \
            pytest.approx([75, 25], abs=3)
    assert "sudo" in complaint(Jgctop(scope, "alloc", "--duration", 1, jvm.pid, **nobody))


@pytest.mark.parametrize("mode", ["-Xint", "-XX:TieredStopAtLevel=1", "-XX:-TieredCompilation"])
@pytest.mark.parametrize("jdk", [jdk for jdk in jdks.find_all() if jdk.has_usdt], ids=str)
def test_the_probe_counts_every_object_in_each_kind_of_code(scope, jdk, mode):
    jvm = Jvm(scope, jdk, ("-XX:+DTraceAllocProbes", "-Xbatch", mode, *HEAP), ["objects 30000"] * 3)
    alloc = attach(scope, "alloc", jvm, "--json")
    jvm.run("objects 50000")
    seen = alloc.interrupt().records()
    wide, arrays = by("class", seen)["Mix$Wide"], by("class", seen)["short[][]"]
    # JDK 8's C1 code refills its buffers without firing the probe.
    exact = jdk.version > 8
    assert (wide["objects"], wide["bytes"], arrays["objects"], arrays["bytes"]) == pytest.approx(
        (50000, 50000 * 80, 50000, 25000 * (16 + 48)), rel=0 if exact else 0.002)
    assert (seen.summary["method"], seen.summary["exact"]) == ("exact" if exact else "counted",
                                                               exact)


@jdks.each_pair(jdks.STOPPING)
def test_large_allocations_are_listed_apart(scope, jdk, collector):
    jvm = Jvm(scope, jdk, (*collector.flags, "-Xms128m", "-Xmx128m", "-Xmn8m"), ["churn 1"])
    alloc = attach(scope, "alloc", jvm, "--json")
    jvm.run("large 10240", "large 12288", "churn 3")
    apart = {(record["kind"], record["class"]): record
             for record in alloc.interrupt().records().of("alloc_apart")}
    large = apart["humongous" if collector.name == "g1" else "old", "long[]"]
    assert (large["objects"], large["bytes"], large["largest"]) == (2, 22 * MB + 32, 12 * MB + 16)
    assert apart["forced_gc", "byte[]"]["objects"] in (2, 3, 4)


def test_the_panes_of_top_hold_their_probes_only_while_shown(scope, jdk):
    jvm = Jvm(scope, jdk, ("-XX:+UseSerialGC", *HEAP, "-XX:MaxTenuringThreshold=0"),
              ["allocate 50 maker"])
    terminal = Terminal(scope, "--interval", "100ms", jvm.pid)

    def links():
        return procfs.descriptors(terminal.pid).count("anon_inode:bpf_link")

    terminal.expect("maker")
    alone = links()
    terminal.press("Tab")
    terminal.expect(lambda text: "at TLAB refills" in text and "byte[]" in text)
    assert links() > alone
    terminal.press("3")
    terminal.expect("collections scanned")
    jvm.run("hoard 50000 0")
    terminal.expect("Mix$Kept")
    terminal.press("1")
    until(lambda: links() == alone, "the probes to go")
    Terminal(scope, "alloc", jvm.pid).expect("byte[]")
