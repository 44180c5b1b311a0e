# SPDX-License-Identifier: MIT
"""How many runs of allocation stalls are warned of a cycle ahead, by the JVM's own log."""
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import count

import jdks
import programs
import stalls
from table import Row

TROUBLED_SECONDS = 24
CALM_SECONDS = 15
SERVICES = ("Sessions", "Backlog", "Tides")
KEPT_ASIDE = "Renders"
CALM = (("Sessions", "calm"), ("Backlog", "calm"), (KEPT_ASIDE, "calm"))
CROWDED = ("Sessions", "crowded")
REAL = ("H2Orders", "LuceneIndexer", "RhinoPricing")
FIRST_SEED = 300  # the forecast was fitted on lower ones
RECALL, PRECISION = 75, 60


def collectors():
    """Returns each on its newest JDK and with its default flags, so Shenandoah paces."""
    pairs = sorted(jdks.combinations(jdks.CONCURRENT), key=lambda pair: pair[0].version)
    return {collector.id: (jdk, replace(collector, flags=tuple(
        flag for flag in collector.flags if "Pacing" not in flag))) for jdk, collector in pairs}


def run_real(runner, jdk, collector, name):
    program = next(one for one in programs.PROGRAMS + programs.OTHERS if one.name == name)
    records = runner.run(jdk, collector, program, flags=(stalls.log_flag("gc.log"),),
                         sizes=stalls.HEAP, fill_seconds=0.3)
    return stalls.score_records(records, (runner.scratch / "gc.log").read_text())


def warning_rows(name, scores, has_target=False):
    total = sum(scores, stalls.Score())
    return [Row(f"{name}: {what} of {whole}", "%", 100 * part / whole,
                at_least=target if has_target else None)
            for what, part, whole, target in (
                ("runs warned of,", total.runs_warned, total.runs, RECALL),
                ("right warnings,", total.warnings_right, total.warnings, PRECISION)) if whole]


def healthy_row(name, scores, target=0):
    """A run in which a thread stalled was not healthy."""
    total = sum((score for score in scores if not score.runs), stalls.Score())
    return Row(f"{name}: warnings in {total.forecasts} cycles", "", total.warnings, target=target)


def measure():
    pairs = collectors()
    loads = [(name, "troubled") for name in (*SERVICES, KEPT_ASIDE)] + [*CALM, CROWDED]
    cases = [(id, *load) for load in loads for id in pairs]

    def run(case, seed):
        id, name, load = case
        seconds = TROUBLED_SECONDS if load == "troubled" else CALM_SECONDS
        return stalls.score_records(*stalls.run(*pairs[id], name, load, seconds, seed))

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        scores = dict(zip(cases, pool.map(run, cases, count(FIRST_SEED))))
    with tempfile.TemporaryDirectory() as folder:
        runner = programs.Runner(folder)
        real = [run_real(runner, *pair, name) for pair in pairs.values() for name in REAL]

    def troubled(ids, names):
        return [scores[id, name, "troubled"] for id in ids for name in names]

    rows = []
    for title, names in (("services", SERVICES), ("kept aside", (KEPT_ASIDE,))):
        rows += warning_rows(title, troubled(pairs, names), has_target=True)
        for id in pairs:
            rows += warning_rows(f"  {id}", troubled([id], names))
    return "Allocation stalls", rows + [
        healthy_row("calm services", [scores[id, *load] for id in pairs for load in CALM]),
        healthy_row("real programs", real),
        healthy_row("live data of 75%", [scores[id, *CROWDED] for id in pairs], target=None)]
