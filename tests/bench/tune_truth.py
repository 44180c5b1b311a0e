# SPDX-License-Identifier: MIT
"""What a run cost, by the JVM's own GC log."""
import functools
import re
from dataclasses import dataclass

import gclog

FIGURES = ("young", "full", "promoted", "pause_total_ns")
# A young pause this short found no room in old, and left the work to a full one.
REFUSED_NS = 100e3
# The young collections on either side of a mixed one that stand in for it
NEIGHBOURS = 3
OLD_COPIES = re.compile(r"Old PLAB allocation:.* used: (\d+)B.*\n"
                        r".*Old other allocation:.* direct allocated: (\d+)B")


@dataclass
class Step:
    """A pause, and the allocation since the one before."""
    kind: str
    allocated: float
    promoted: float
    pause_total_ns: float
    failed: bool
    is_refused: bool

    @property
    def young(self):
        return self.kind in ("young", "mixed")

    @property
    def full(self):
        return self.kind == "full"


def _used(sizes):
    if "young" in sizes and "old" in sizes:
        return sizes["young"].bytes + sizes["old"].bytes
    return sizes["heap"].bytes if "heap" in sizes else None


def _old_growth(pause):
    if pause.kind != "young" or "old" not in pause.before or "old" not in pause.after:
        return 0
    return max(pause.after["old"].bytes - pause.before["old"].bytes, 0)


def _estimate_mixed(steps):
    """A mixed pause copies old objects too, and the log does not tell the two apart."""
    for at, step in enumerate(steps):
        if step.kind == "mixed":
            before, after = ([other for other in side if other.kind == "young"]
                             for side in (steps[:at], steps[at:]))
            near = before[-NEIGHBOURS:] + after[:NEIGHBOURS]
            rate = sum(one.promoted for one in near) / sum(one.allocated for one in near)
            step.promoted = min(step.promoted, rate * step.allocated)


def read(path):
    log = gclog.Log(path)
    is_g1 = "Using G1" in log.text
    copies = (int(used) + int(direct) for used, direct in OLD_COPIES.findall(log.text))
    steps, left = [], 0
    for pause in log.pauses:
        before, after = _used(pause.before), _used(pause.after)
        copied = is_g1 and pause.kind in ("young", "mixed")
        steps.append(Step(pause.kind, max((before or 0) - left, 0),
                          next(copies) if copied else _old_growth(pause), pause.pause_ns,
                          pause.failed or (is_g1 and pause.kind == "full"),
                          not is_g1 and pause.kind == "young" and pause.pause_ns < REFUSED_NS))
        left = left if after is None else after
    _estimate_mixed(steps)
    return steps


@functools.cache
def steps_of(run):
    return read(run.detailed_log)


def allocated(run):
    """Up to its last pause."""
    return sum(step.allocated for step in steps_of(run))


def figures(run, wanted):
    """For so many allocated bytes. The pause that ends beyond them counts in proportion."""
    sums, left = dict.fromkeys(FIGURES, 0), wanted
    for step in steps_of(run):
        share = min(left / step.allocated, 1) if step.allocated else left > 0
        left -= share * step.allocated
        for name in FIGURES:
            sums[name] += share * getattr(step, name)
    return {name: value * wanted / (wanted - left) for name, value in sums.items()}


def go_badly(steps):
    """A promotion or an evacuation fails, G1 collects in full, or full collections are the rule."""
    young = sum(step.young and not step.is_refused for step in steps)
    return any(step.failed for step in steps) or sum(step.full for step in steps) >= max(young, 5)


def runs_well(run):
    return not run.complaint.exists() and not go_badly(steps_of(run))


def worst_pause_ns(run):
    return max(step.pause_total_ns for step in steps_of(run))


def pause_share(run):
    """Of the time from the heap's creation to the JVM's end."""
    times = re.findall(r"^\[([\d.]+)s\].*(?:Version|Heap [Aa]ddress|Heap$|Pause)",
                       run.usual_log.read_text(), re.MULTILINE)
    return sum(step.pause_total_ns for step in steps_of(run)) / 1e9 / float(times[-1])
