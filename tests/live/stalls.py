# SPDX-License-Identifier: MIT
"""Scores jgctop's forecasts of allocation stalls against the stalls in the JVM's own log."""
import re
import tempfile
from bisect import bisect_right
from dataclasses import astuple, dataclass
from datetime import datetime
from pathlib import Path

import jgctop
from paths import CLASSES

# A run of stalls ends with this many cycles that have none.
RUN_GAP = 3
HEAP = ("-Xms256m", "-Xmx256m")
STAMP = r"^\[(\d+)ms\].*"


def log_flag(path):
    return f"-Xlog:gc*:file={path}:timemillis,tags:filecount=0"


def run(jdk, collector, *main):
    """Returns what `watch` printed of a class in tests/java, and the JVM's log."""
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "gc.log")
        lines = jgctop.output("watch", "--json", "--", jdk.java, *collector.flags, *HEAP,
                              log_flag(log), "-cp", CLASSES, *main)
        return jgctop.Records(lines), log.read_text()


def logged(text):
    """Returns the start and the end of each stall, in milliseconds since 1970."""
    stalls = [(int(end) - float(length), int(end)) for end, length in re.findall(
        STAMP + r"\] Allocation Stall \(.*\) ([\d.]+)ms$", text, re.MULTILINE)]
    # Shenandoah logs the start, and the stall lasts until a pause has freed memory.
    freed = [int(end) for end in re.findall(
        STAMP + r" Pause (?:Degenerated|Full).*ms$", text, re.MULTILINE)]
    for start in map(int, re.findall(STAMP + r"\] Failed to allocate (?!.*evacuation)", text,
                                     re.MULTILINE)):
        stalls.append((start, next((end for end in freed if end >= start), start)))
    return sorted(stalls)


@dataclass
class Score:
    forecasts: int = 0
    runs: int = 0
    runs_warned: int = 0
    warnings: int = 0
    warnings_right: int = 0

    def __add__(self, other):
        return Score(*map(sum, zip(astuple(self), astuple(other))))


def score(forecasts, stalls):
    """`forecasts` are pairs of a time and whether it warned. Each holds until the next one."""
    times = [time for time, _ in forecasts]
    warned = [False, *(warn for _, warn in forecasts)]
    # A forecast in the millisecond of a stall's start did not come before it.
    stalled = {number for start, end in stalls
               for number in range(bisect_right(times, start - 1), bisect_right(times, end) + 1)}
    firsts = [number for number in stalled if stalled.isdisjoint(range(number - RUN_GAP, number))]
    return Score(len(forecasts), len(firsts), sum(warned[number] for number in firsts),
                 sum(warned), sum(warned[number] for number in stalled))


def score_records(records, log):
    return score([(datetime.fromisoformat(record["time"]).timestamp() * 1000, record["warn"])
                  for record in records.of("forecast")], logged(log))
