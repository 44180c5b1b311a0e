# SPDX-License-Identifier: MIT
"""record --tune on tests/java/Lifetimes.java, against jcmd's histogram and the known lifetime."""
import tempfile
from contextlib import ExitStack
from pathlib import Path
from statistics import mean, median

import jdks
from heaps import class_histogram
from jgctop import records
from live_sets import traces_of
from meters import cost
from paths import CLASSES, JGCTOP
from process import Process
from table import Row

# MarkSweepDeadRatio leaves garbage in place, which a histogram counts as int[].
FLAGS = ("-XX:MaxTenuringThreshold=0", "-XX:MarkSweepDeadRatio=0")
TREE_BYTES, ARRAY_HEADER_BYTES = 1012, 16
# Seconds, heap flags, and the program's arguments.
SMALL = (5, ("-Xms256m", "-Xmx256m", "-Xmn20m"), (20 * 1024, 1000, 10, 100))
LARGE = (45, ("-Xms4g", "-Xmx4g", "-Xmn400m"), (1024 * 1024, 10_000, 20, 150))


def share_errors(seen, trace, lifetime_ms, trees_a_ms):
    """Each collection promotes all that was made since the one before, at an even rate."""
    bytes_a_ns = (trees_a_ms * TREE_BYTES + ARRAY_HEADER_BYTES) / 1e6
    oldest_ns = trace["traced_ns"] - lifetime_ms * 1e6
    times = [gc["uptime_ns"] for gc in seen.collections()]
    young = {gc["uptime_ns"]: gc["pause_ns"] for gc in seen.collections("young")}
    for cohort in trace["cohorts"]:
        made = [(start, end) for start, end in zip([None, *times], times) if end in young
                and cohort["from_ns"] < end + young[end] / 2 <= cohort["to_ns"]]
        if made and made[0][0] and not cohort["evacuated"]:
            alive_ns = sum(max(end - max(start, oldest_ns), 0) for start, end in made)
            yield (100 * abs(cohort["alive"] / bytes_a_ns - alive_ns)
                   / sum(end - start for start, end in made))


def run(jdk, collector, seconds, flags, arguments):
    with ExitStack() as scope:
        path = Path(scope.enter_context(tempfile.TemporaryDirectory()), "tune.jgc")
        jvm = scope.enter_context(Process(
            [jdk.java, *collector.flags, *flags, *FLAGS, "-cp", CLASSES, "Lifetimes", *arguments]))
        jvm.expect(jvm.stdout, lambda line: line == "ready")
        _, peak_mb = cost([JGCTOP, "record", "--tune", "--duration", f"{seconds}s", "-o", path,
                           jvm.pid])
        live = sum(size for name, (_, size) in class_histogram(jdk, jvm.pid).items()
                   if "Filler" not in name)
        seen = records("watch", path)
    traces = traces_of(seen)
    return {"traces": len(traces), "peak_mb": peak_mb,
            "live": [100 * abs((trace["live"] + trace["soft"]) / live - 1) for trace in traces],
            "shares": [error for trace in traces
                       for error in share_errors(seen, trace, *arguments[1:3])],
            "cpu_ms": [trace["cpu_ns"] / 1e6 for trace in traces],
            "core": sum(trace["cpu_ns"] for trace in seen.of("live_set")) / seconds / 1e7}


def rows_of(name, runs):
    live, shares, cpu_ms = ([value for run in runs for value in run[key]]
                            for key in ("live", "shares", "cpu_ms"))
    return [Row(f"{name}: fewest traces in a run", "", min(run["traces"] for run in runs),
                at_least=3),
            Row(f"{name}: live size, worst error", "%", max(live), target=5),
            Row(f"{name}: share alive, mean error of {len(shares)}", "points", mean(shares),
                target=5),
            Row(f"{name}: CPU time a trace", "ms", median(cpu_ms)),
            Row(f"{name}: of a core, at most", "%", max(run["core"] for run in runs)),
            Row(f"{name}: peak memory", "MB", max(run["peak_mb"] for run in runs))]


def measure():
    rows = rows_of("G1, 1.2G live", [run(jdks.default(), jdks.G1, *LARGE)])
    for collector in jdks.STOPPING:
        if runs := [run(*pair, *SMALL) for pair in jdks.combinations([collector])]:
            rows += rows_of(f"{collector}, 30M live", runs)
    return "Live sets", rows
