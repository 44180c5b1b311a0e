# SPDX-License-Identifier: MIT
"""tune against reruns of real programs. KEEP=DIR keeps the runs for the next time."""
import os
import tempfile

import tune_proposals
import tune_smallest
import tune_what_if
from table import Row
from tune_plan import COLLECTORS, LOADS
from tune_runs import Runs

PARTS = (*tune_what_if.SOURCES, "smallest", "proposals")


def rows(runs, loads, collectors=COLLECTORS, parts=PARTS):
    for part in parts:
        for collector in collectors:
            if part in tune_what_if.SOURCES:
                yield from tune_what_if.rows(
                    collector, part, list(tune_what_if.cases(runs, loads, collector, part)))
            else:
                scorer = tune_smallest if part == "smallest" else tune_proposals
                yield from scorer.rows(collector, list(scorer.cases(runs, loads, collector)))


def measure():
    with tempfile.TemporaryDirectory() as scratch:
        runs = Runs(os.environ.get("KEEP") or scratch, scratch)
        table = []
        for title, is_aside in (("Developed on", False), ("Kept aside", True)):
            loads = [load for load in LOADS if load.is_aside == is_aside]
            table += [Row(title, "loads", len(loads)), *rows(runs, loads)]
        return "tune, against reruns", table
