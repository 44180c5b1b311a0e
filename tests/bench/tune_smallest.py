# SPDX-License-Identifier: MIT
"""tune's smallest heap, against a rerun in it and the smallest that reruns find."""
import bisect

import tune_truth
from tune_plan import heap_flags

# In megabytes, each 15% above the last
RUNGS = [2 * round(4 * 1.15 ** step) for step in range(42)]


def _runs_well(runs, load, collector, flags, label=None):
    run = runs.get(load, collector, flags, label,
                   is_lost=lambda log: tune_truth.go_badly(tune_truth.read(log)))
    return tune_truth.runs_well(run)


def by_bisection(runs, load, collector):
    """The lowest rung that runs well, with the JVM's own sizes of the generations."""
    rungs = [size for size in RUNGS if load.heap / 12 <= size <= load.heap * 1.5]
    return rungs[bisect.bisect(rungs, False, hi=len(rungs) - 1, key=lambda size: _runs_well(
        runs, load, collector, heap_flags(size), f"ladder-{size}m"))]
