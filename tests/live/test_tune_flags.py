# SPDX-License-Identifier: MIT
"""The flags that tune takes, and those that it gives."""
import re

import pytest

import jdks
from jgctop import Jgctop, complaint, output, records
from jvm import Jvm
from paths import CLASSES
from process import until
from test_tune import RECORDING

MB = 1 << 20


def record(scope, path, jdk, line):
    Jgctop(scope, "record", "-o", path, "--", jdk.java, "-cp", CLASSES, *line.split()).text()
    return path


@pytest.mark.parametrize("flag", ("-XX:MaxGCPauseMillis=20", "-XX:ParallelGCThreads=1",
                                  "-XX:PretenureSizeThreshold=1k", "-XX:G1HeapRegionSize=4m",
                                  "-XX:-UseCompressedOops", "-Dcache=off"))
def test_a_flag_that_is_not_modelled_is_refused(scope, flag):
    message = complaint(Jgctop(scope, "tune", RECORDING, "--with", f"-Xmx1g {flag}"), 2)
    assert f"{flag} is not modelled; on serial, tune models -Xmx, -Xms, -Xmn," in message


@pytest.mark.root
def test_a_live_jvm_is_not_watched_to_the_end_first(scope, jdk):
    jvm = Jvm(scope, jdk, (*jdks.G1.flags, "-Xmx64m"))
    tune = Jgctop(scope, "tune", "--duration", "1h", "--with", "-XX:SurvivorRatio=2", jvm.pid)
    until(lambda: jvm.run("churn 1") and tune.stderr.lines, "the refusal")
    message = complaint(tune, 2)
    assert "on g1, tune models" in message and "G1HeapRegionSize" in message


@pytest.mark.root
def test_no_flag_of_the_jvm_is_dropped_unsaid(scope, jdk, tmp_path):
    path = record(scope, tmp_path / "run.jgc", jdk,
                  "-XX:+UseSerialGC -Xms64m -Xmx64m -XX:NewRatio=30 "
                  "-XX:PretenureSizeThreshold=8m Windows")
    observed, *_, advised = records("tune", path)
    assert observed["flags"] == "-Xms64m -Xmx64m -XX:NewRatio=30 -XX:PretenureSizeThreshold=8m"
    assert records("tune", path, "--with", observed["flags"])[-1]["role"] == "what_if"
    assert "-Xmn" in advised["flags"] and "-XX:PretenureSizeThreshold=8m" in advised["flags"]
    assert advised["remove_flags"] == "-XX:NewRatio=30"
    assert any(line.strip() == "Remove -XX:NewRatio=30." for line in output("tune", path))


@pytest.mark.root
def test_humongous_objects_count_as_allocated(scope, jdk, tmp_path):
    path = record(scope, tmp_path / "run.jgc", jdk,
                  "-XX:+UseG1GC -Xms32m -Xmx32m Faults humongous")
    said = re.search(r"; ([\d.]+)M allocated", " ".join(map(str.strip, output("tune", path))))
    allocated = records("report", path).summary["allocated"]
    assert float(said[1]) * MB == pytest.approx(allocated, rel=0.01)
    assert records("tune", path)[0]["allocated"] == allocated > 300 * MB


def test_the_flags_beside_old_too_small_give_old_twice_its_live_data(tmp_path, jdk):
    log = tmp_path / "gc.log"
    jdk.run("java", *jdks.PARALLEL.flags, "-Xms64m", "-Xmx64m", "-Xmn12m", f"-Xlog:gc*:file={log}",
            "-cp", CLASSES, "Faults", "tight")
    advice = " ".join(finding["advice"] for finding in records("report", log).of("finding"))
    heap, young = map(int, re.search(r"Replayed with .*-Xmx(\d+)m -Xmn(\d+)m", advice).groups())
    assert young <= 12 and heap - young >= 2 * 43


@pytest.mark.parametrize("young", ("-Xmn8m", "-Xmn48m", ""))
def test_the_young_size_of_an_adaptive_parallel_log_is_found(tmp_path, jdk, young):
    log = tmp_path / "gc.log"
    jdk.run("java", *jdks.PARALLEL.flags, "-Xms72m", "-Xmx72m", *young.split(),
            f"-Xlog:gc*:file={log}", "-cp", CLASSES, "Windows")
    assert records("tune", log)[0]["flags"] == f"-Xmx72m {young}".strip()
