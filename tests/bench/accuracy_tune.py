# SPDX-License-Identifier: MIT
"""tune against reruns of real programs. KEEP=DIR keeps the recordings for the next time."""
import os
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median

import jdks
from jgctop import records
from programs import PROGRAMS, Runner
from table import Row

STEADY = (PROGRAMS[0], PROGRAMS[3], PROGRAMS[5], PROGRAMS[6])
COLLECTORS = {collector.name: collector for collector in jdks.STOPPING}
FIXED = {"parallel": ("-XX:-UseAdaptiveSizePolicy", "-XX:SurvivorRatio=8")}
SECONDS = 5
FACTORS = (0.5, 2, 3)
RANGED = ("young", "promoted", "pause_total_ns")


@dataclass
class Subject:
    runner: Runner
    folder: Path
    program: object
    collector: object

    def record(self, sizes, role="run"):
        """A run with the same flags but another role is a separate one."""
        path = self.folder / f"{self.program.name}.{self.collector.name}{''.join(sizes)}.{role}.jgc"
        if not path.exists():
            self.runner.run(Runner.jdk_for(self.program, self.collector, 0), self.collector,
                            self.program, SECONDS * (3 if self.collector is jdks.G1 else 1),
                            ("record", "-o", path), (), sizes)
        return path

    def sizes(self, factor=1):
        """Old keeps its size."""
        young, heap = int(self.program.young[:-1]), int(self.program.heap[:-1])
        heap += int(young * factor) - young
        return (f"-Xms{heap}m", f"-Xmx{heap}m", *FIXED.get(self.collector.name, ()),
                *(() if self.collector is jdks.G1 else (f"-Xmn{int(young * factor)}m",)))


def truth(path, allocated=None):
    """A run's figures for so many allocated bytes: cut there, or scaled up to them."""
    sums = dict(young=0, failures=0, promoted=0, pause_total_ns=0, allocated=0)
    left = 0
    for gc in records("watch", path).of("gc"):
        if gc["kind"] not in ("pause", "cycle"):
            if allocated and sums["allocated"] >= allocated:
                break
            sums["allocated"] += max(gc["before"]["eden"] - left, 0)
            left = gc["after"]["eden"]
        sums["young"] += gc["kind"] in ("young", "mixed")
        sums["failures"] += gc["outcome"] == "failed"
        sums["promoted"] += gc["promoted"] or 0
        sums["pause_total_ns"] += gc["pause_ns"] or 0
    scale = (allocated or sums["allocated"]) / max(sums["allocated"], 1)
    return {name: value * scale for name, value in sums.items()}


def error(outlook, real, name):
    """In percent. Promotion counts from a megabyte."""
    return 100 * abs(outlook[name] - real[name]) / max(real[name],
                                                       1 << 20 if name == "promoted" else 1)


def compare_reruns(subject, factors):
    """Yields the outlook from one run, that run's own figures, and those of a separate run."""
    path = subject.record(subject.sizes())
    first = truth(path)
    for factor in factors:
        sizes = subject.sizes(factor)
        outlook = records("tune", path, "--with", " ".join(sizes))[-1]
        real = truth(subject.record(sizes, "rerun"), first["allocated"])
        print(subject.program.name, subject.collector.name, factor,
              *(f"{key} {outlook[key]:.3g} was {real[key]:.3g};" for key in RANGED),
              file=sys.stderr)
        yield outlook, first, real


def what_if_rows(name, subjects):
    same, changed = ([case for subject in subjects for case in compare_reruns(subject, factors)]
                     for factors in ((1,), FACTORS))
    held = name != "parallel" or None
    return [
        *(Row(f"{name}, a second run: {key}, worst", "%",
              max(error(outlook, real, key) for outlook, _, real in same), target=target)
          for key, target in zip(RANGED, (1, 5, None))),
        *(row for key, target in zip(RANGED, (5, 20, None)) for row in (
            Row(f"{name}, new flags: {key}, median", "%",
                median(error(outlook, real, key) for outlook, _, real in changed),
                target=held and target),
            Row("  of expecting no change", "%",
                median(error(first, real, key) for _, first, real in changed)),
            Row("  its range's top over its bottom", "x",
                median(outlook[f"{key}_high"] / max(outlook[f"{key}_low"], 1)
                       for outlook, _, _ in changed)))),
        Row(f"{name}, new flags: truth inside the range", "%",
            100 * mean(outlook[f"{key}_low"] <= real[key] <= outlook[f"{key}_high"]
                       for outlook, _, real in changed for key in RANGED), at_least=held and 80)]


def advised(path, role):
    return next((tuple(outlook["flags"].split()) for outlook in records("tune", path)
                 if outlook["role"] == role), None)


def runs_well_in_smallest(subject):
    """None if the smallest heap is the run's own, which would prove nothing."""
    path = subject.record(subject.sizes())
    flags = advised(path, "smallest")
    if not flags or flags == advised(path, "observed"):
        return None if flags else False
    then, now = (records("watch", "--summary", run).summary
                 for run in (path, subject.record(flags)))
    print(subject.program.name, subject.collector.name, *flags, now["failures"], now["gc_percent"],
          "was", then["gc_percent"], file=sys.stderr)
    return not now["failures"] and now["gc_percent"] <= max(5, then["gc_percent"])


def pause_ratio(subject, sizes):
    """Total pause with the recommended flags, over that of the run; None if they are left alone."""
    path = subject.record(sizes)
    flags, then = advised(path, "recommended"), truth(path)
    ratio = None if flags == advised(path, "observed") else (
        truth(subject.record(flags), then["allocated"])["pause_total_ns"] / then["pause_total_ns"])
    print(subject.program.name, *sizes, "->", *flags, ratio, file=sys.stderr)
    return ratio


def measure():
    with tempfile.TemporaryDirectory() as scratch:
        runner, folder = Runner(scratch), Path(os.environ.get("KEEP") or scratch)
        subjects = {name: [Subject(runner, folder, program, collector) for program in STEADY
                           if Runner.jdk_for(program, collector, 0)]
                    for name, collector in COLLECTORS.items()}
        rows = [row for name in ("serial", "cms", "parallel")
                for row in what_if_rows(name, subjects[name])]
        bad = [pause_ratio(one, (*one.sizes()[:2], "-Xmn2m")) for one in subjects["serial"]]
        good = [pause_ratio(one, one.sizes(3)) for one in subjects["serial"]]
        smallest = [runs_well_in_smallest(one) for group in subjects.values() for one in group]
        tried = [outcome for outcome in smallest if outcome is not None]
        return "tune, against reruns", [
            *rows,
            Row("badly sized: pause time after tuning, worst", "%",
                100 * max(ratio or 1 for ratio in bad), target=50),
            *(Row("well sized, and yet changed: the same", "%", 100 * ratio, target=110)
              for ratio in good if ratio),
            Row("a smaller heap is named", f"of {len(smallest)}", len(tried)),
            Row("  and the program runs well in it", f"of {len(tried)}", sum(tried),
                at_least=len(tried))]
