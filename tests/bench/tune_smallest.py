# SPDX-License-Identifier: MIT
"""tune's smallest heap, against a rerun in it and the smallest that reruns find."""
import bisect
import sys
from dataclasses import dataclass
from statistics import median

import tune_truth
from table import Row
from tune_answers import advised, applied
from tune_plan import BASES, flag_sets, heap_flags

# In megabytes, each 15% above the last
RUNGS = [2 * round(4 * 1.15 ** step) for step in range(42)]


@dataclass
class Case:
    """Sizes are in megabytes, one for each recording. None is no answer, or no rerun."""
    name: str
    real: int
    named: list
    ran_well: list

    def __str__(self):
        verdicts = {True: "runs well", False: "FAILS", None: "not rerun"}
        return f"{self.name:<22} reruns find {self.real}; tune names " + ", ".join(
            f"{size} ({verdicts[well]})" if size else "none"
            for size, well in zip(self.named, self.ran_well))


def _runs_well(runs, load, collector, flags, label=None):
    run = runs.get(load, collector, flags, label,
                   is_lost=lambda log: tune_truth.go_badly(tune_truth.read(log)))
    return run and tune_truth.runs_well(run)


def by_bisection(runs, load, collector):
    """The lowest rung that runs well, with the JVM's own sizes of the generations."""
    def runs_well(size):
        well = _runs_well(runs, load, collector, heap_flags(size), f"ladder-{size}m")
        if well is None:
            raise FileNotFoundError(size)
        return well

    rungs = [size for size in RUNGS if load.heap / 12 <= size <= load.heap * 1.5]
    try:
        return rungs[bisect.bisect(rungs, False, hi=len(rungs) - 1, key=runs_well)]
    except FileNotFoundError:
        return None


def cases(runs, loads, collector):
    for load in loads:
        sets = flag_sets(load, collector)
        bases = [base for label in BASES if sets
                 and (base := runs.get(load, collector, sets[label], label, for_tuning=True))]
        if not bases:
            continue
        case = Case(f"{load.name} {collector}", by_bisection(runs, load, collector), [], [])
        for base in bases:
            outlook = advised(base, "smallest")
            case.named.append(outlook and outlook["max_heap"] >> 20)
            case.ran_well.append(outlook and _runs_well(runs, load, collector,
                                                        applied(outlook, base.flags)))
        print(case, file=sys.stderr)
        yield case


def rows(collector, found):
    named = [(size, case.real) for case in found for size in case.named if size]
    if not found:
        return
    yield Row(f"{collector}: a smallest heap is named",
              f"of {sum(len(case.named) for case in found)}", len(named))
    ratios = [size / real for size, real in named if real]
    reruns = [well for case in found for well in case.ran_well if well is not None]
    near = [abs(ratio - 1) <= 1 / 3 for ratio in ratios]
    agree = [max(case.named) <= 1.25 * min(case.named) for case in found
             if len(case.named) > 1 and all(case.named)]
    for name, outcomes in (("its rerun has no failure", reruns),
                           ("within a third of what reruns find", near),
                           ("a load's recordings agree within a quarter", agree)):
        yield Row(f"  {name}", f"of {len(outcomes)}", sum(outcomes), at_least=len(outcomes))
    if ratios:
        yield Row("  named over found, median", "%", 100 * median(ratios))
