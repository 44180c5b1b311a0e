# SPDX-License-Identifier: MIT
"""tune's proposed flags, against a rerun with them."""
import sys
from dataclasses import dataclass
from statistics import median

import tune_truth
from table import Row
from tune_answers import advised, applied
from tune_plan import BASES, flag_sets
from tune_runs import label_of


@dataclass
class Case:
    """Of the total pause, in percent. `noise` is how far two runs with the old flags are apart."""
    name: str
    promised: float = None
    gained: float = None
    noise: float = None


def _rerun(case, runs, base, label, flags):
    """The host's speed drifts, so the gain is over a control that runs just before."""
    control = runs.get(base.load, base.collector, base.flags, f"{label}-control{label_of(flags)}")
    rerun = runs.get(base.load, base.collector, flags)
    if control and rerun:
        first, before, after = (tune_truth.figures(run, tune_truth.allocated(base))
                                ["pause_total_ns"] for run in (base, control, rerun))
        case.gained = -100 if rerun.complaint.exists() else 100 * (1 - after / before)
        case.noise = 100 * abs(first - before) / before


def cases(runs, loads, collector):
    """One for each plain recording of a base, whether or not flags are proposed."""
    for load in loads:
        sets = flag_sets(load, collector)
        for label in BASES if sets else ():
            if not (base := runs.get(load, collector, sets[label], label)):
                continue
            outlook = advised(base, "recommended")
            case = Case(f"{load.name} {collector} {label}", outlook and outlook["gain_percent"])
            if case.promised is not None:
                _rerun(case, runs, base, label, applied(outlook, base.flags))
                print(f"{case.name:<24} promised {case.promised:.0f}%,",
                      "not rerun:" if case.gained is None else
                      f"gained {case.gained:.0f}%, noise {case.noise:.0f}%:", outlook["flags"],
                      file=sys.stderr)
            yield case


def rows(collector, found):
    if found:
        yield Row(f"{collector}: flags are proposed", f"of {len(found)}",
                  sum(case.promised is not None for case in found))
    if tried := [case for case in found if case.gained is not None]:
        count = f"of {len(tried)}"
        yield Row("  they gain half of what was promised", count,
                  sum(case.gained >= case.promised / 2 for case in tried),
                  at_least=0.9 * len(tried))
        noise = median(case.noise for case in tried)
        yield Row("  they lose beyond noise", count,
                  sum(case.gained < -max(case.noise, noise) for case in tried), target=0)
        yield Row("  they lose at all", count, sum(case.gained < 0 for case in tried))
        yield Row("  promised, median", "%", median(case.promised for case in tried))
        yield Row("  gained, median", "%", median(case.gained for case in tried))
        yield Row("  gained, least", "%", min(case.gained for case in tried))
        yield Row("  noise, median", "%", noise)
