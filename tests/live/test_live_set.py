# SPDX-License-Identifier: MIT
"""record --tune on tests/java/Turnover.java, whose cache forgets after a known count of entries."""
from datetime import datetime, timezone

import pytest

import jdks
from heaps import class_histogram
from jgctop import Jgctop, complaint, records
from jvm import Jvm
from live_sets import traces_of
from paths import CLASSES, ROOT
from process import Process, until

HEAP = ("-Xms200m", "-Xmx200m", "-Xmn4m", "-XX:MaxTenuringThreshold=0",
        "-XX:MarkSweepDeadRatio=0")  # or a histogram counts the garbage that is left as int[]
ENTRIES = 10_000
HEADER_BYTES = 19  # of the file and its first block
# Each request keeps 1080 bytes in the cache, and every tenth 1016 more for ever.
LASTING_SHARE = 101.6 / (1080 + 101.6)
NEWEST_JDKS = {collector: jdk for jdk, collector
               in sorted(jdks.combinations(jdks.STOPPING), key=lambda pair: pair[0].version)}


class Recorded:
    def __init__(self, scope, folder, collector):
        self.path = folder / "tune.jgc"
        self.program = scope.enter_context(Process(
            [NEWEST_JDKS[collector].java, *collector.flags, *HEAP, "-cp", CLASSES, "Turnover",
             ENTRIES, 0]))
        self._run(1)
        self._run("gc")  # or else the first cohort would hold what the JVM starts with
        Jgctop(scope, "record", "--tune", "-o", self.path, self.program.pid)
        until(lambda: self.path.exists() and self.path.stat().st_size > HEADER_BYTES
              and traces_of(records("watch", self.path)), "the first trace")

    def _run(self, command):
        self.program.write(str(command))
        self.program.expect(self.program.stdout, lambda line: line == "done")

    def _trace_since(self, time):
        seen = records("watch", self.path)
        attached = datetime.strptime(seen[0]["time"], "%Y-%m-%dT%H:%M:%S.%f%z")
        uptime_ns = seen[0]["uptime_ns"] + (time - attached).total_seconds() * 1e9
        return next((trace for trace in traces_of(seen)
                     if trace["traced_ns"] - trace["duration_ns"] > uptime_ns), None)

    def trace_after(self, requests):
        self._run(requests)
        now = datetime.now(timezone.utc)
        return until(lambda: self._trace_since(now), "a trace")


def share_alive(cohorts):
    return (sum(cohort["alive"] for cohort in cohorts)
            / sum(cohort["promoted"] for cohort in cohorts))


@pytest.mark.root
@pytest.mark.parametrize("collector", NEWEST_JDKS, ids=str)
def test_the_live_size_and_the_deaths_in_old_are_found(scope, tmp_path, collector):
    recorded = Recorded(scope, tmp_path, collector)
    first = recorded.trace_after(ENTRIES)
    assert share_alive(first["cohorts"]) > 0.8
    last = recorded.trace_after(ENTRIES)
    earlier = [cohort for cohort in last["cohorts"] if cohort["to_ns"] <= first["traced_ns"]]
    assert share_alive(earlier) == pytest.approx(LASTING_SHARE, abs=0.04)
    assert not records("watch", recorded.path).collections("mixed", "full")
    histogram = class_histogram(NEWEST_JDKS[collector], recorded.program.pid)
    assert last["live"] + last["soft"] == pytest.approx(
        sum(size for name, (_, size) in histogram.items() if "Filler" not in name), rel=0.05)
    assert last["used"] > 1.5 * last["live"]


@pytest.mark.root
def test_a_collector_that_tune_does_not_model_is_refused(scope, tmp_path):
    jdk, collector = next((jdk, collector) for jdk in jdks.find_all()
                          for collector in jdks.CONCURRENT if jdk.has(collector))
    jvm = Jvm(scope, jdk, collector.flags)
    assert "tune does not model" in complaint(
        Jgctop(scope, "record", "--tune", "-o", tmp_path / "tune.jgc", jvm.pid))


def test_a_recording_without_a_live_size_says_so(scope, tmp_path):
    record = Jgctop(scope, "record", "--tune", "-o", tmp_path / "tune.jgc",
                    ROOT / "tests/data/version-1.jgc")
    assert record.wait() == 0
    assert "no live size" in record.stderr.all()[0]
