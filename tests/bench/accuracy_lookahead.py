# SPDX-License-Identifier: MIT
"""The look-ahead, at the pace of a real service.

PARTS=bursts,humongous,large,programs picks parts. KEEP=DIR keeps the recordings, and replays those
that are there. For other programs, see Service, service_rows() and program_rows().
"""
import json
import os
import signal
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

import bursts
import gclog
import jdks
import meters
import programs
from jgctop import Jgctop, records
from process import until
from procfs import size_or_zero
from scoring import Score, Warnings
from table import Row

BURST_SECONDS = 90
LARGE_SECONDS = 120
PROGRAM_SECONDS = 24
FILL_SECONDS = 0.35
LEAST_FILL_SECONDS = 0.3
LEAST_SCORED = 10
BUDGET_PERCENT = 5
# A forecast that is exact has a score without bound, which would decide a mean alone.
MOST_SCORE = 1000
COLLECTORS = (jdks.G1, jdks.SERIAL, jdks.PARALLEL)
TITLES = {"g1": "G1", "serial": "Serial", "parallel": "Parallel", "cms": "CMS"}


@dataclass(frozen=True)
class Service:
    """A program that prints "ready", starts on a line of input, and runs until it is killed."""
    name: str
    jdk: jdks.Jdk
    collector: jdks.Collector
    arguments: list
    seconds: int
    # Given the lines that it printed and a warning, tells whether that names the true holder.
    names_holder: object = bursts.names_holder

    def __str__(self):
        return f"{self.name}.{self.jdk}.{self.collector}"


def is_paced_in(seen):
    """Returns a test of whether a collection's eden took as long to fill as a real service's."""
    pauses = seen.collections("young", "mixed", "full")
    paced = {gc["seq"] for last, gc in zip(pauses, pauses[1:])
             if gc["uptime_ns"] - last["uptime_ns"] >= LEAST_FILL_SECONDS * 1e9}
    return lambda gc: gc["seq"] in paced


class Outcome:
    """How a service's failures were warned of, with jgctop's default options."""

    def __init__(self, service, folder):
        recording, notes, log = (Path(folder, f"{service}.{end}") for end in ("jgc", "json", "log"))
        if not notes.exists():
            notes.write_text(json.dumps(self._record(service, recording, log)))
        said, self.cpu_percent = json.loads(notes.read_text())
        self.collector = service.collector
        seen = records("watch", recording)
        self.warnings, self.paced = Warnings(seen), Warnings(seen, is_paced_in(seen))
        # A failure that jgctop did not even see counts against it.
        self.warnings.events = max(self.warnings.events,
                                   sum(pause.failed for pause in gclog.Log(log).collections))
        self.named = sum(service.names_holder(said, warning) for warning in self.warnings.borne_out)
        print(f"  {str(service):<32} {self.warnings.hits:3} of {self.warnings.events:3} failures "
              f"warned of, {self.warnings.alarms:3} warnings, {self.named:3} named, "
              f"{self.cpu_percent:.1f}% of a core", file=sys.stderr)

    @staticmethod
    def _record(service, recording, log):
        with ExitStack() as scope:
            jvm = bursts.start(scope, service.jdk,
                               [*gclog.flags(service.jdk, log), *service.arguments])
            recording.unlink(missing_ok=True)
            jgctop = Jgctop(scope, "record", "-o", recording, jvm.pid)
            until(lambda: size_or_zero(recording), "the recording")
            jvm.write("")
            time.sleep(service.seconds)
            cpu_percent = meters.family_cpu_ms(jgctop.pid) / service.seconds / 10
            jvm.signal(signal.SIGTERM)
            jgctop.text()
            return jvm.stdout.lines, cpu_percent


def percent(part, whole):
    return 100 * part / max(whole, 1)


def warning_rows(name, outcomes, has_targets=True):
    """A burst, or a heap that is nearly full, brings collections faster than the service does."""
    recall, precision = (90, 80) if has_targets else (None, None)
    rows = []
    for title, tally in ((name, "warnings"), (f"{name}, {LEAST_FILL_SECONDS} s apart", "paced")):
        events, alarms, hits = (sum(getattr(getattr(outcome, tally), key) for outcome in outcomes)
                                for key in ("events", "alarms", "hits"))
        rows += [Row(f"{title}: warned of, of {events} failures", "%", percent(hits, events),
                     at_least=recall),
                 Row(f"{title}: precision of {alarms} warnings", "%", percent(hits, alarms),
                     at_least=precision)]
    return rows


def outcomes_of(services, folder):
    """Runs all the services at once: they mostly sleep."""
    with ThreadPoolExecutor(len(services)) as pool:
        return list(pool.map(lambda service: Outcome(service, folder), services))


def service_rows(name, services, folder, by_collector=True):
    outcomes = outcomes_of(services, folder)
    rows = [] if by_collector else warning_rows(name, outcomes)
    for collector in dict.fromkeys(outcome.collector for outcome in outcomes if by_collector):
        rows += warning_rows(f"{name}, {TITLES[collector.name]}",
                             [outcome for outcome in outcomes if outcome.collector == collector],
                             collector in COLLECTORS)
    return [*rows,
            Row(f"{name}: warnings with the true holder", "%",
                percent(sum(outcome.named for outcome in outcomes),
                        sum(outcome.warnings.hits for outcome in outcomes)), at_least=90),
            Row(f"{name}: jgctop's share of a core, most", "%",
                max(outcome.cpu_percent for outcome in outcomes), target=BUDGET_PERCENT)]


def newest_first(collector):
    return sorted((jdk for jdk in jdks.find_all() if jdk.has(collector)),
                  key=lambda jdk: -jdk.version)


def burst_rows(folder):
    """Each collector has several runs, which take the JDKs in turn."""
    runs = {jdks.G1: 4, jdks.SERIAL: 3, jdks.PARALLEL: 3, jdks.CMS: 1}
    services = []
    for collector, count in runs.items():
        able = newest_first(collector)
        for turn in range(count if able else 0):
            seed = len(services) + int(os.environ.get("SEED", 1))
            arguments = bursts.arguments(collector, adaptive=turn % 2 == 1, seed=seed, fill=0.8)
            services.append(Service(f"bursts{seed}", able[turn % len(able)], collector, arguments,
                                    BURST_SECONDS))
    return service_rows("Bursts", services, folder)


def humongous_rows(folder):
    """Each object of a burst takes a region of its own, so the burst takes room and needs none."""
    services = [Service("humongous", jdk, jdks.G1,
                        bursts.arguments(jdks.G1, fill=0.8, object=900_000, most=24), BURST_SECONDS)
                for jdk in newest_first(jdks.G1)[:2]]
    return warning_rows("Humongous bursts, G1", outcomes_of(services, folder), has_targets=False)


def large_rows(folder):
    """A 4 GB heap, whose gigabyte of eden fills in ten seconds."""
    services = [Service("large", newest_first(collector)[0], collector,
                        bursts.arguments(collector, eden=1024, heap=4096, fill=10, gap=0.4,
                                         least=200, hold=1.2), LARGE_SECONDS)
                for collector in COLLECTORS]
    return service_rows("4 GB", services, folder, by_collector=False)


def run_program(runner, folder, case):
    jdk, collector, program = case
    recording = Path(folder, f"{program.name}.{program.load}.{jdk}.{collector}.jgc")
    if not recording.exists():
        # Parallel may give half of the usual eden to its survivor spaces.
        fill = FILL_SECONDS * (1.6 if collector == jdks.PARALLEL else 1)
        runner.run(*case, seconds=PROGRAM_SECONDS, flags=(), fill_seconds=fill,
                   command=("record", "--lookahead", "always", "-o", recording))
    seen = records("watch", recording)
    # A program can be slowed only between its steps, so some stretches run at full speed.
    score = Score(seen, is_paced_in(seen))
    print(f"  {recording.stem:<40} {score.scored:4} scored {score.score:8.2f}, "
          f"of all {Score(seen).scored:4} {Score(seen).score:8.2f}", file=sys.stderr)
    return program, score, Warnings(seen)


def score_rows(name, runs, mean, least, counts=lambda program: True):
    """A run that promotes nothing is left out."""
    scores = [(program, min(score.score, MOST_SCORE)) for program, score, _ in runs
              if score.scored >= LEAST_SCORED and score.promoted]
    worst = [score for program, score in scores if counts(program)]
    rows = [Row(f"{name}: geometric mean of {len(scores)}", "x",
                geometric_mean(score for _, score in scores), at_least=mean)] if scores else []
    return rows + ([Row(f"{name}: {least[0]}", "x", min(worst), at_least=least[1])]
                   if worst else [])


def program_rows(folder, name="Programs", chosen=programs.PROGRAMS):
    """Looks before every collection, which also gives a false alarm the most chances."""
    cases = [(programs.Runner.jdk_for(program, collector, turn), collector, program)
             for collector in COLLECTORS for turn, program in enumerate(chosen)]
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        runner = programs.Runner(scratch)
        runs = list(pool.map(lambda case: run_program(runner, folder, case),
                             (case for case in cases if case[0])))
    serial = [run for run in runs if run[1].collector == "serial"]
    healthy = [warnings for _, _, warnings in runs if not warnings.events]
    collections = sum(warnings.collections for warnings in healthy)
    return [Row(f"{name}: warnings in 1,000 of {collections} collections", "",
                1000 * sum(warnings.alarms for warnings in healthy) / max(collections, 1),
                target=1),
            *score_rows(f"{name}, Serial", serial, 30, ("worst of Lucene and javac", 5),
                        lambda program: program.name in ("LuceneIndexer", "javac")),
            *score_rows(f"{name}, G1 and Parallel", [run for run in runs if run not in serial], 10,
                        ("worst", 2))]


PARTS = {"bursts": burst_rows, "humongous": humongous_rows, "large": large_rows,
         "programs": program_rows}


def rows_of_parts(parts):
    chosen = (os.environ.get("PARTS") or ",".join(parts)).split(",")
    if not set(chosen) <= set(parts):
        sys.exit(f"PARTS takes {', '.join(parts)}, with commas between them")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(os.environ.get("KEEP") or scratch).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        return [row for part in chosen for row in parts[part](folder)]


def measure():
    return "The look-ahead", rows_of_parts(PARTS)
