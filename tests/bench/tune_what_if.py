# SPDX-License-Identifier: MIT
"""tune --with, against a run that had those flags."""
import math
import sys
from dataclasses import dataclass
from statistics import mean, median

import tune_truth
from table import Row
from tune_answers import ask, flag_name
from tune_plan import BASES, flag_sets

# By figure: its name, and the unit that it is printed in
RANGED = {"young": ("collections", 1), "promoted": ("promotion", 1 << 20),
          "pause_total_ns": ("total pause", 1e6)}
SOURCES = {"plain": "a plain recording", "tune": "a recording for tuning", "log": "a GC log"}
# An error in promotion of 1% of the bytes allocated counts as 20%.
LEAST_PROMOTED = 0.05


@dataclass
class Case:
    """`outlook` is None where tune declined, which counts as a miss."""
    name: str
    outlook: dict
    allocated: float
    unchanged: dict
    real: dict

    def error(self, figures, key, floor=0):
        """In percent of the truth, or of `floor` times the bytes allocated if that is more."""
        if not figures:
            return math.inf
        return 100 * abs(figures[key] - self.real[key]) / max(self.real[key], 1,
                                                              floor * self.allocated)

    def is_inside(self, key):
        """A count is cut to the same bytes allocated, so it is rounded first."""
        return bool(self.outlook) and (self.outlook[f"{key}_low"] <= round(self.real[key])
                                       <= self.outlook[f"{key}_high"])

    def width(self, key):
        """The range's top over its bottom, each at least one unit."""
        low, high = (max(self.outlook[f"{key}_{end}"], RANGED[key][1]) for end in ("low", "high"))
        return high / low

    def __str__(self):
        def figure(key, unit):
            told = ("{:.0f} ({:.0f}..{:.0f})".format(
                *(self.outlook[key + end] / unit for end in ("", "_low", "_high")))
                if self.outlook else "declined")
            return (f"{self.unchanged[key] / unit:>5.0f} {told:>18} {self.real[key] / unit:>5.0f}"
                    + " !"[not self.is_inside(key)])

        return f"{self.name:<26}" + " |".join(figure(key, unit)
                                              for key, (_, unit) in RANGED.items())


def _names(flags):
    return set(map(flag_name, flags))


def _case(name, source, base, rerun):
    changes = [flag for flag in rerun.flags if flag not in base.flags]
    # A log does not show the run's flags.
    told = ask(*((base.usual_log, "--with", " ".join(rerun.flags)) if source == "log"
                 else (base.recording, "--with", " ".join(changes))))
    allocated = tune_truth.allocated(base)
    case = Case(name, told[-1] if told and not told[-1]["out_of_memory"] else None, allocated,
                tune_truth.figures(base, allocated), tune_truth.figures(rerun, allocated))
    print(case, file=sys.stderr)
    return case


def cases(runs, loads, collector, source):
    """From each base to each other run whose flags replace all of the base's."""
    print(f"{collector}, from {SOURCES[source]}: before, foretold (range), real; ! is outside\n"
          + " " * 26 + " |".join(f"{name:^31}" for name in (
              "young collections", "promoted, MB", "total pause, ms")), file=sys.stderr)
    for load in loads:
        sets = flag_sets(load, collector)
        for first in BASES if sets else ():
            base = runs.get(load, collector, sets[first], first, source == "tune")
            for second, flags in sets.items():
                if base and second != first and _names(flags) >= _names(base.flags):
                    if rerun := runs.get(load, collector, flags, second):
                        yield _case(f"{load.name} {collector} {first}>{second}", source, base,
                                    rerun)


def _target(collector, source, key):
    if source == "tune" and key == "promoted":
        return 20
    if source == "plain" and collector == "g1":
        return {"young": 20, "pause_total_ns": 30}.get(key)
    return None


def rows(collector, source, found):
    if not found:
        return
    told = [case for case in found if case.outlook]
    yield Row(f"{collector}, from {SOURCES[source]}: answered", f"of {len(found)}", len(told))
    for key, (name, _) in RANGED.items() if told else ():
        floor = LEAST_PROMOTED if key == "promoted" else 0
        yield Row(f"  {name}: inside the range", "%",
                  100 * mean(case.is_inside(key) for case in found), at_least=90)
        yield Row("    the range's top over its bottom, median", "x",
                  median(case.width(key) for case in told))
        for least in dict.fromkeys((floor, 0)):
            yield Row("    error, median" + ", of at least 5% of the allocation" * bool(least), "%",
                      median(case.error(case.outlook, key, least) for case in found),
                      target=_target(collector, source, key) if least == floor else None)
            yield Row("      of expecting no change", "%",
                      median(case.error(case.unchanged, key, least) for case in found))
