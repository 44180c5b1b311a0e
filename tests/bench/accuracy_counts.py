# SPDX-License-Identifier: MIT
"""How often the reference heap counts the collections that a real G1 or Parallel runs.

The JVMs' logs are kept in ~/.cache/jgctop/twins, so a second run starts no JVM.
SEED=N picks other scenarios, SCENARIOS=N says how many for each JDK, SETUP=TEXT picks the setups
with that in their name, and VERBOSE=1 prints each scenario's young/mixed/full counts.
RERUN=1 also plays each scenario a second time, and scores the JVM against itself.
"""
import hashlib
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Callable, Optional

import counted_twins
import gclog
import jdks
from counted_twins import Counts
from jgctop import MOVING
from table import Row
from twins import Scenario

CACHE = Path.home() / ".cache/jgctop/twins"
SEED = int(os.environ.get("SEED", 500))
SCENARIOS = int(os.environ.get("SCENARIOS", 10))
TARGET = 90
# A paced JVM mostly sleeps.
JVMS_PER_CPU = 3
ONE_WORKER = "-XX:ParallelGCThreads=1"
SETUPS = (
    # Page faults would make G1's first copies many times slower than its later ones.
    ("G1", (*jdks.G1.flags, ONE_WORKER, "-XX:+AlwaysPreTouch"), counted_twins.g1_scenario),
    ("Parallel, fixed sizes", (*jdks.PARALLEL.flags, ONE_WORKER, "-XX:-UseAdaptiveSizePolicy"),
     counted_twins.generational_scenario),
    ("Parallel, adaptive", (*jdks.PARALLEL.flags, ONE_WORKER),
     counted_twins.generational_scenario),
)


def cached_log(jdk: jdks.Jdk, scenario: Scenario, run: int) -> Path:
    digest = hashlib.sha256(repr(scenario).encode()).hexdigest()[:16]
    path = CACHE / f"{jdk}-{digest}-{run}.log"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        counted_twins.run_real(jdk, scenario, path)
    return path


def play(jdk: jdks.Jdk, seed: int, flags: tuple[str, ...],
         make: Callable[[int], str]) -> tuple[Counts, Counts, Optional[Counts]]:
    """Returns the counts of the JVM, of the model, and of the JVM's second run."""
    scenario = Scenario.parse(make(seed), flags)
    log = cached_log(jdk, scenario, 1)
    real, model = counted_twins.count(jdk.version, scenario, log)
    again = (Counts.of_log(gclog.Log(cached_log(jdk, scenario, 2)))
             if os.environ.get("RERUN") else None)
    if os.environ.get("VERBOSE"):
        print(f"{seed:>6} real {real!s:<11} model {model!s:<11} {again or ''!s:<11} "
              f"{'' if model.agrees(real) else 'MISS':<4} {log}\n", end="")
    return real, model, again


def score(name: str, pairs: list[tuple[Counts, Counts]], target: Optional[int]) -> list[Row]:
    def share(holds: Callable[[Counts, Counts], bool]) -> float:
        return 100 * sum(holds(real, other) for real, other in pairs) / len(pairs)

    return [
        *(Row(f"{name}: {kind} within 10%", "%",
              share(lambda real, other: other.is_near(real, kind)))
          for kind in MOVING if any(side.kinds[kind] for pair in pairs for side in pair)),
        Row(f"{name}: failure or none", "%",
            share(lambda real, other: other.failed == real.failed)),
        Row(f"{name}: all of these", "%", share(lambda real, other: other.agrees(real)),
            at_least=target)]


def measure() -> tuple[str, list[Row]]:
    cases = [(jdk, 1000 * jdk.version + SEED + i)
             for jdk in jdks.find_all() for i in range(SCENARIOS)]
    rows = []
    for name, flags, make in SETUPS:
        if os.environ.get("SETUP", "") not in name:
            continue
        with ThreadPoolExecutor(JVMS_PER_CPU * os.cpu_count()) as pool:
            played = list(pool.map(lambda case: play(*case, flags, make), cases))
        rows += score(name, [(real, model) for real, model, _ in played], TARGET)
        rows += [Row(f"{name}: real runs with a {what}", "%",
                     100 * sum(has(real) for real, _, _ in played) / len(played))
                 for what, has in (("failure", lambda real: real.failed),
                                   ("full collection", lambda real: real.kinds["full"] > 0))]
        if os.environ.get("RERUN"):
            rows += score(f"{name}, rerun", [(real, again) for real, _, again in played], None)
    return f"Collections of the reference heap and of real JVMs, in {len(cases)} scenarios", rows
