# SPDX-License-Identifier: MIT
"""Each finding, on a program that was written to have that fault."""
import re
import signal

import pytest

import confine
import jdks
from jgctop import Jgctop, Records, output, records
from jvm import Jvm
from paths import CLASSES
from process import until

pytestmark = pytest.mark.root

MB = 1 << 20
SERIAL = "-XX:+UseSerialGC -Xms64m -Xmx64m"
FAULTS = {
    "premature_promotion": f"{SERIAL} -Xmn6m -XX:MaxTenuringThreshold=0 Faults premature",
    "survivor_overflow": f"{SERIAL} -Xmn12m Faults overflow",
    "leak": f"{SERIAL} -Xmn8m Leaker leak 3",
    "old_too_small": f"{SERIAL} -Xmn12m Faults tight",
    "thrashing": f"{SERIAL} -Xmn12m Faults thrash",
    "humongous": "-XX:+UseG1GC -Xms64m -Xmx64m Faults humongous",
    "system_gc": f"{SERIAL} Faults system-gc",
    "metaspace": f"{SERIAL} -XX:MaxMetaspaceSize=16m Faults metaspace",
    "slow_safepoints": f"{SERIAL} -Xmn4m -Xbatch -XX:-TieredCompilation "
                       "-XX:-UseCountedLoopSafepoints Faults safepoints",
    "native_growth": f"{SERIAL} -XX:MaxDirectMemorySize=1g Faults native 320",
    "serial_by_accident": "-XX:ActiveProcessorCount=1 -Xmx64m Faults none",
}


def diagnose(scope, jdk, line, **popen):
    report = Jgctop(scope, "report", "--json", "--", jdk.java, "-cp", CLASSES, *line.split(),
                    **popen)
    report.wait()
    return {finding["id"]: finding for finding in Records(report.stdout.all()).of("finding")}


@pytest.mark.parametrize("fault", FAULTS)
def test_the_fault_is_found(scope, jdk, fault):
    found = diagnose(scope, jdk, FAULTS[fault])
    assert fault in found and found[fault]["advice"]
    assert " -" not in found[fault]["evidence"], "it names a figure that is unknown"
    assert found[fault]["from"] <= found[fault]["to"] <= found[fault]["time"]
    assert not re.search(r"sudo jgctop [^.]* \d+ shows", found[fault]["advice"]), "it has ended"
    if fault == "native_growth":
        assert found[fault]["part"] == "malloc_used"
        assert "(direct buffers by " in found[fault]["evidence"]


def test_threads_and_classes_that_keep_growing_are_found(scope, jdk):
    assert {"thread_growth", "class_growth"} <= set(
        diagnose(scope, jdk, "-XX:+UseG1GC -Xmx1g Faults grow"))


def test_a_busy_g1_is_found_live_and_in_a_plain_log(scope, jdk, tmp_path):
    log = tmp_path / "gc.log"
    live = diagnose(scope, jdk, f"-XX:+UseG1GC -Xmx24m -Xlog:gc:file={log} Faults copy")
    logged = {finding["id"]: finding for finding in records("report", log).of("finding")}
    for found in live, logged:
        assert "gc_overhead" in found
        assert not any("-Xmn" in finding["advice"] or "SurvivorRatio" in finding["advice"]
                       for finding in found.values())


def test_an_idle_jvm_is_inconclusive_and_can_be_watched_for_longer(scope, jdk):
    jvm = Jvm(scope, jdk, ("-XX:+UseG1GC",))
    [verdict] = records("report", "--duration", "200ms", jvm.pid).of("verdict")
    assert verdict["state"] == "inconclusive" and "leak" in verdict["not_checked"]
    assert verdict["reason"].endswith(f"sudo jgctop report --duration 10m {jvm.pid}")


@pytest.mark.parametrize("jdk, cms", jdks.combinations([jdks.CMS])[:1], ids=str)
def test_cms_fragmentation_is_found(scope, jdk, cms):
    assert "cms_fragmentation" in diagnose(
        scope, jdk, f"{cms.flags[0]} -Xms56m -Xmx56m -Xmn8m -XX:MaxTenuringThreshold=0 "
        "-XX:+ExplicitGCInvokesConcurrent -XX:+UseCMSInitiatingOccupancyOnly "
        "-XX:CMSInitiatingOccupancyFraction=99 Faults fragment")


def test_throttling_is_found(scope, jdk):
    group = confine.Cgroup(scope, cpus=0.4)
    assert "throttling" in diagnose(scope, jdk, f"{SERIAL} Faults busy", preexec_fn=group.join)


def test_a_kill_for_memory_is_told_from_a_recording(scope, jdk, tmp_path):
    group = confine.Cgroup(scope, memory=200 * MB)
    with pytest.raises(ChildProcessError):
        jvm = Jvm(scope, jdk, ("-XX:+UseSerialGC", "-Xmx400m"), preexec_fn=group.join)
        recorder = Jgctop(scope, "record", "-o", tmp_path / "run.jgc", jvm.pid)
        until(lambda: (tmp_path / "run.jgc").exists() and (tmp_path / "run.jgc").stat().st_size > 8,
              "it")
        jvm.run("keep a 380000")
    recorder.text()
    seen = records("report", tmp_path / "run.jgc")
    assert seen.summary["ending"] == "oom_killed"
    assert [finding["id"] for finding in seen.of("finding")][:2] == ["killed", "over_limit"]


def test_a_killed_jvm_never_has_nothing_to_fix(scope, jdk):
    jvm = Jvm(scope, jdk)
    report = Jgctop(scope, "report", jvm.pid)
    report.expect(report.stderr)
    jvm.signal(signal.SIGKILL)
    text = " ".join(report.text())
    assert "SIGKILL" in text and "nothing to fix" not in text


@jdks.each_pair(jdks.STOPPING)
def test_a_healthy_program_has_nothing_to_fix(jdk, collector, tmp_path):
    log = tmp_path / "gc.log"
    live = Records(output(
        "report", "--json", "--", jdk.java, *collector.flags, "-Xms128m", "-Xmx128m", "-Xmn16m",
        f"-Xloggc:{log}" if jdk.version == 8 else f"-Xlog:gc*:file={log}",
        "-cp", CLASSES, "Faults", "none"))
    logged = records("report", log)
    for seen in live, logged:
        [verdict] = seen.of("verdict")
        assert seen.of("finding") == [] and "long_pause" in verdict["checked"]
        # A loaded machine can give so short a run a high share of time in GC.
        assert verdict["state"] == "healthy" or seen.summary["gc_percent"] >= 10
    assert {"killed", "out_of_memory"} <= set(live.of("verdict")[0]["checked"])
    assert {"killed", "out_of_memory"} <= set(logged.of("verdict")[0]["not_checked"])
    text = " ".join(output("report", log))
    assert "cannot show: how the JVM ended" in text and "Forecast" not in text
