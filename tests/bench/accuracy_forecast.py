# SPDX-License-Identifier: MIT
"""The forecast, on real programs and their logs, and on the logs in the folder $LOGS."""
import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from statistics import geometric_mean

import jdks
import programs
import tight
from jgctop import Jgctop, Records
from scoring import Score
from table import Row

LEAST_SCORED = 20


def score_log(path):
    with ExitStack() as scope:
        jgctop = Jgctop(scope, "watch", "--json", path)
        return Score(Records(jgctop.stdout.all())) if jgctop.wait() == 0 else None


def run_programs(folder):
    """Returns the scores of the live runs and of their logs, by name."""
    runner = programs.Runner(folder)
    cases = [(runner.jdk_for(program, collector, turn), collector, program)
             for collector in jdks.STOPPING for turn, program in enumerate(programs.PROGRAMS)]
    cases = [case for case in cases if case[0]]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        live = {" ".join(map(str, case)): Score(records)
                for case, records in zip(cases, pool.map(lambda case: runner.run(*case), cases))}
    return live, {f"{path.parent.name}/{path.name}": score_log(path)
                  for path in sorted(Path(folder).glob("*/*.log"))}


def promotion_rows(name, scores, mean=None, least=None, least_name="worst"):
    scores = [score for score in scores if score.scored >= LEAST_SCORED and score.jvm_error]
    if not scores:
        return []
    return [Row(f"{name}: geometric mean", "x", geometric_mean(s.score for s in scores),
                at_least=mean),
            Row(f"{name}: the same for the last value", "x",
                geometric_mean(s.last_value_score for s in scores)),
            Row(f"{name}: {least_name}", "x",
                min(s.score for s in scores if s.varies or least != 5), at_least=least)]


def alarm_rows(name, tallies, recall, precision=None):
    events, alarms, hits = (sum(getattr(tally, key) for tally in tallies)
                            for key in ("events", "alarms", "hits"))
    if not events:
        return []
    return [Row(f"{name}: recall of {events}", "%", 100 * hits / events, at_least=recall),
            *([Row(f"{name}: precision", "%", 100 * hits / max(alarms, 1), at_least=precision)]
              if precision else [])]


def log_rows(name, logs):
    return (promotion_rows(f"{name} with age tables", [s for s in logs if s.has_ages], mean=3)
            + promotion_rows(f"{name} without", [s for s in logs if not s.has_ages], least=1))


def measure():
    with tempfile.TemporaryDirectory() as folder:
        live, own = run_programs(folder)
    paths = sorted(Path(os.environ["LOGS"]).iterdir()) if os.environ.get("LOGS") else []
    given = {path.name: score for path in paths if (score := score_log(path))}
    for name, score in (live | given).items():
        print(f"  {name:<48} {score.scored:6} scored {score.score:8.2f}", file=sys.stderr)
    live, own, given = (list(group.values()) for group in (live, own, given))
    logs, every = own + given, live + own + given
    calm = [score for score in every if not score.failures.events and score.collections]
    tight_runs = [Score(tight.run(jdk, collector)) for jdk, collector
                  in jdks.combinations(jdks.STOPPING) if collector.name in ("serial", "parallel")
                  and not tight.collects_ahead(jdk, collector)]
    return "The forecast: the error of HotSpot's average over ours", [
        *promotion_rows("Live Serial, ParNew",
                        [s for s in live if s.collector in ("serial", "cms")],
                        15, 5, "worst whose promotion varies"),
        *promotion_rows("Live G1, Parallel", [s for s in live if s.collector in ("g1", "parallel")],
                        3),
        *log_rows("Their logs", own), *log_rows("Given logs", given),
        Row("The 90% range holds", "%", 100 * sum(s.in_range for s in every)
            / sum(s.scored for s in every), at_least=85, target=95),
        *alarm_rows("Warnings, G1 logs", [s.failures for s in logs if s.collector == "g1"], 85, 65),
        *alarm_rows("Warnings, CMS logs", [s.failures for s in logs if s.collector == "cms"],
                    60, 25),
        *alarm_rows("First failures, all logs", [s.first_failures for s in logs], 50),
        Row("No failure: warnings in 200 collections, worst run", "",
            max(200 * s.failures.alarms / max(s.collections, 200) for s in calm), target=1),
        *alarm_rows("Refusals, live", [s.refusals for s in live + tight_runs], 90, 90)]
