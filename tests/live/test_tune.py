# SPDX-License-Identifier: MIT
"""tune against reruns of a program whose objects live for a known number of allocated bytes."""
import re

import pytest

import jdks
from jgctop import Jgctop, complaint, output, records
from paths import CLASSES, ROOT

RECORDING = ROOT / "tests/data/version-1.jgc"
FIXED = {"parallel": ("-XX:-UseAdaptiveSizePolicy", "-XX:SurvivorRatio=8")}
FIGURES = ("young", "full", "failures", "promoted", "pause_total_ns", "pause_max_ns")


def log_of(folder, jdk, collector, *flags, arguments=()):
    path = folder / f"{len(list(folder.iterdir()))}.log"
    logging = ([f"-Xloggc:{path}", "-XX:+PrintGCDetails", "-XX:+PrintTenuringDistribution"]
               if jdk.version == 8 else [f"-Xlog:gc*,gc+age=trace:file={path}"])
    jdk.run("java", *collector.flags, *FIXED.get(collector.name, ()), *flags, *logging,
            "-cp", CLASSES, "Windows", *arguments)
    return path


def summary_of(path):
    return records("watch", "--summary", path).summary


@jdks.each_pair((jdks.SERIAL, jdks.CMS))
def test_a_rerun_is_foretold(tmp_path, jdk, collector):
    heap = ("-Xms200m", "-Xmx200m")
    log = log_of(tmp_path, jdk, collector, *heap, "-Xmn20m")
    observed, same = records("tune", log, "--with", "-Xmn20m")
    assert observed["young"] == summary_of(log)["young"]
    assert same["young"] == pytest.approx(observed["young"], rel=0.01)
    assert same["promoted"] == pytest.approx(observed["promoted"], rel=0.05)
    for flags in ("-Xmn10m", "-Xmn60m -XX:SurvivorRatio=4 -XX:MaxTenuringThreshold=1"):
        outlook = records("tune", log, "--with", flags)[-1]
        real = summary_of(log_of(tmp_path, jdk, collector, *heap, *flags.split()))
        assert outlook["young"] == pytest.approx(real["young"], rel=0.05)
        assert outlook["promoted_low"] <= real["promoted"] <= outlook["promoted_high"]
        assert all(outlook[f"{name}_low"] <= outlook[name] <= outlook[f"{name}_high"]
                   for name in FIGURES)


@jdks.each_pair(jdks.STOPPING)
def test_a_log_without_ages_is_reproduced(tmp_path, jdk, collector):
    log = log_of(tmp_path, jdk, collector, "-Xms64m", "-Xmx64m")
    log.write_text("".join(line for line in log.read_text().splitlines(keepends=True)
                           if not re.search(r"Desired survivor|Age table|- age ", line)))
    observed, same = records("tune", log, "--with", "-Xmx64m")
    assert "-Xmn" not in observed["flags"] or collector.name == "cms"
    # G1's young size is not copied from the run, but comes from its policy.
    assert same["young"] == pytest.approx(observed["young"], abs=1,
                                          rel=0.1 if collector is jdks.G1 else 0.01)
    assert same["promoted_low"] <= observed["promoted"] <= same["promoted_high"]
    assert "no tenuring distribution" in same["doubts"]


def test_a_young_generation_that_is_too_small_is_enlarged(tmp_path, jdk):
    log = log_of(tmp_path, jdk, jdks.SERIAL, "-Xms200m", "-Xmx200m", "-Xmn2m")
    observed, *_, advised = records("tune", log)
    assert (advised["role"], advised["max_heap"]) == ("recommended", 200 << 20)
    better = log_of(tmp_path, jdk, jdks.SERIAL, *advised["flags"].split())
    assert summary_of(better)["promoted"] < observed["promoted"] / 2
    assert summary_of(better)["young"] < observed["young"] / 4


def test_the_flags_that_the_report_advises_cure_premature_promotion(tmp_path, jdk):
    report = records("report", log_of(tmp_path, jdk, jdks.SERIAL, "-Xms32m", "-Xmx32m", "-Xmn1m"))
    advice = " ".join(finding["advice"] for finding in report.of("finding"))
    flags = re.search(r"Replayed with (.*?),", advice)[1]
    rerun = summary_of(log_of(tmp_path, jdk, jdks.SERIAL, *flags.split()))
    assert rerun["promoted"] < report.summary["promoted"] / 2


@pytest.mark.parametrize("collector", (jdks.SERIAL, jdks.PARALLEL, jdks.G1), ids=str)
def test_the_smallest_heap_holds_the_load(tmp_path, jdk, collector):
    young = () if collector is jdks.G1 else ("-Xmn20m",)
    log = log_of(tmp_path, jdk, collector, "-Xms200m", "-Xmx200m", *young,
                 arguments=("collect",))
    outlooks = {outlook["role"]: outlook for outlook in records("tune", log)}
    assert outlooks["smallest"]["max_heap"] <= 200 << 20
    assert outlooks["smallest"]["container_limit"] is None
    rerun = log_of(tmp_path, jdk, collector, *outlooks["smallest"]["flags"].split())
    assert summary_of(rerun)["failures"] == 0
    assert young or not any("-Xmn" in outlook["flags"] for outlook in outlooks.values())


def test_no_smallest_heap_is_given_without_a_measured_live_size(tmp_path, jdk):
    log = log_of(tmp_path, jdk, jdks.SERIAL, "-Xms200m", "-Xmx200m", "-Xmn60m")
    observed, advised = records("tune", log)
    assert (observed["live"], observed["live_state"]) == (None, "unmeasured")
    assert "record --tune" in observed["no_smallest_heap"] and advised["role"] == "recommended"


def test_a_heap_below_the_live_data_has_no_figures():
    outlook = records("tune", RECORDING, "--with", "-Xmx8m -Xmn4m")[-1]
    assert outlook["out_of_memory"] and outlook["young"] is None


def test_the_text_has_both_columns():
    lines = output("tune", RECORDING, "--with", "-Xmn20m")
    assert any(line.split()[:3] == ["OBSERVED", "EXPECTED", "RANGE"] for line in lines)


@pytest.mark.parametrize("arguments, status, words", [
    (("--with", "-XX:Nonsense=1"), 2, "-XX:Nonsense=1"),
    (("--with", "-Xmn20m", "--goal", "pause"), 2, "leave out --with"),
    (("--with", "-XX:+UseG1GC"), 1, "another collector"),
    (("--with", "-Xmn100g -Xmx200g"), 1, "too far"),
    (("--with", "-Xmn1g"), 1, "smaller than the heap"),
    (("--with", "-XX:MaxRAMPercentage=101"), 2, "a percentage from 0 to 100"),
    (("--with", "-XX:MaxRAMPercentage=50"), 1, "add --memory-limit"),
    (("--max-heap", "8m"), 1, "does not fit")])
def test_what_has_no_answer_is_declined(scope, arguments, status, words):
    assert words in complaint(Jgctop(scope, "tune", RECORDING, *arguments), status)
