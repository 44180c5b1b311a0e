# SPDX-License-Identifier: MIT
"""`memory`: its parts on real programs, and its answers on programs that leak."""
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import median

import jdks
import memory_leaks
import memory_parts
from memory_parts import Run
from table import Row

LEAKER = memory_leaks.Leaker("NativeLeaks", ("-XX:+UseG1GC", "-Xmx1g"), 5)


def plan() -> list[Run]:
    """On each JDK and collector, the programs take turns to run with NMT."""
    runs = []
    for turn, (jdk, collector) in enumerate(jdks.combinations(jdks.STOPPING + jdks.CONCURRENT)):
        able = memory_parts.programs_for(jdk)
        runs += [Run(program, jdk, collector, program == able[turn % len(able)])
                 for program in able]
    return runs


def target_of(figure: str) -> float:
    return 1 if figure == "sum" else 5


def parts_rows(runs: list[Run]) -> list[Row]:
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        runner = memory_parts.build(folder)
        for run in pool.map(partial(memory_parts.examine, runner), runs):
            for name, gap in run.gaps.items():
                if gap.percent > target_of(name):
                    print(f"{run}: {name}: {gap.percent:.1f}%, {gap.bytes >> 10}K", flush=True)
    rows = []
    for name in sorted({name for run in runs for name in run.gaps}):
        gaps = [run.gaps[name] for run in runs if name in run.gaps]
        percents = [gap.percent for gap in gaps]
        rows += [Row(f"{name}, worst of {len(gaps)}", "%", max(percents), target=target_of(name)),
                 Row("    median", "%", median(percents)),
                 Row("    largest", "KB", max(gap.bytes for gap in gaps) / 1024)]
    return rows


def measure() -> tuple[str, list[Row]]:
    return "memory", [*parts_rows(plan()), *memory_leaks.rows_for(LEAKER, jdks.find_all())]
