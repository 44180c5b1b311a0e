# SPDX-License-Identifier: MIT
"""The forecast, on real programs and their logs, and on the logs in the folder $LOGS.

KEEP=DIR keeps the runs for the next time.
"""
import json
import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from statistics import geometric_mean, median

import jdks
import programs
import tight
from jgctop import Jgctop, Records
from scoring import Score, refusals
from table import Row

LEAST_SCORED = 20


def score_log(path):
    with ExitStack() as scope:
        jgctop = Jgctop(scope, "watch", "--json", path)
        return Score(Records(jgctop.stdout.all())) if jgctop.wait() == 0 else None


def live_cases():
    cases = [(programs.Runner.jdk_for(program, collector, turn), collector, program)
             for collector in jdks.STOPPING for turn, program in enumerate(programs.PROGRAMS)]
    return [case for case in cases if case[0]]


def score_live(runner, folder, case):
    """Leaves the run's records and logs in `folder`, and uses those that are there."""
    jdk, collector, program = case
    stem = folder / f"{jdk.version}.{collector.name}.{program.name}.{program.load}"
    path = Path(f"{stem}.jsonl")
    if not path.exists():
        logging = [flag.replace("file=", f"file={stem}.") for flag in programs.LOGGING]
        path.write_text("\n".join(map(json.dumps, runner.run(*case, flags=logging))))
    return Score(Records(path.read_text().splitlines()))


def run_programs(scratch):
    """Returns the scores of the live runs and of their logs, by name."""
    runner, folder = programs.Runner(scratch), Path(os.environ.get("KEEP") or scratch).resolve()
    cases = live_cases()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        scores = list(pool.map(lambda case: score_live(runner, folder, case), cases))
    return ({" ".join(map(str, case)): score for case, score in zip(cases, scores)},
            {path.name: score_log(path) for path in sorted(folder.glob("*.log"))})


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


def range_rows(name, scores):
    """How often the range holds is steered, so it is scored by what that costs."""
    scores = [s for s in scores if s.scored >= LEAST_SCORED and s.range_loss and s.baseline_width]
    if not scores:
        return []
    gains = [s.baseline_loss / s.range_loss for s in scores]
    return [Row(f"{name}: range's width over promotion, median", "%",
                100 * median(s.range_width / s.promoted for s in scores)),
            Row(f"{name}: the same for the last 19", "%",
                100 * median(s.baseline_width / s.promoted for s in scores)),
            Row(f"{name}: their pinball loss over ours", "x", geometric_mean(gains), at_least=1),
            Row(f"{name}: the same, worst", "x", min(gains)),
            Row(f"{name}: runs in which ours is lower", f"of {len(gains)}",
                sum(gain > 1 for gain in gains))]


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
    logs = own + given
    calm = [score for score in live + logs if not score.failures.events and score.collections]
    refused = [refusals(*tight.run_with_log(*pair)) for pair in tight.refusing_pairs()]
    # The average is read from a live Serial, ParNew or Parallel JVM, and computed for the rest.
    return "The forecast: the error of the promotion average over ours", [
        *promotion_rows("Live Serial, ParNew",
                        [s for s in live if s.collector in ("serial", "cms")],
                        15, 5, "worst whose promotion varies"),
        *promotion_rows("Live Parallel", [s for s in live if s.collector == "parallel"], 3),
        *promotion_rows("Live G1", [s for s in live if s.collector == "g1"], 3),
        *log_rows("Their logs", own), *log_rows("Given logs", given),
        *range_rows("Live", live), *range_rows("Their logs", own), *range_rows("Given logs", given),
        *alarm_rows("Warnings, G1 logs", [s.failures for s in logs if s.collector == "g1"], 85, 65),
        *alarm_rows("Warnings, CMS logs", [s.failures for s in logs if s.collector == "cms"],
                    60, 25),
        *alarm_rows("First failures, all logs", [s.first_failures for s in logs], 50),
        Row("No failure: warnings in 200 collections, worst run", "",
            max(200 * s.failures.alarms / max(s.collections, 200) for s in calm), target=1),
        *alarm_rows("Refusals, tight heaps", refused, 90, 90),
        *alarm_rows("Refusals, the programs", [s.refusals for s in live], 90, 90)]
