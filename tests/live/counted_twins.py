# SPDX-License-Identifier: MIT
"""A paced scenario's collections, counted in a real JVM's own log and on the reference heap."""
import os
import random
import re
import subprocess
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass

import gclog
import twins
from jgctop import MOVING
from process import environment
from twins import KB, MB

RATE = "rate 200M\n"
TOLERANCE = 0.1
PLAYER_CAUSE = "System.gc()"
TIMEOUT_S = 300


@dataclass
class Counts:
    kinds: Counter
    failed: bool  # a promotion or an evacuation did

    def __str__(self):
        return "/".join(str(self.kinds[kind]) for kind in MOVING) + "!" * self.failed

    @classmethod
    def of_log(cls, log):
        collections = [gc for gc in log.collections if gc.cause != PLAYER_CAUSE]
        return cls(Counter(gc.kind for gc in collections), any(gc.failed for gc in collections))

    @classmethod
    def of_records(cls, records):
        ran = [gc for gc in records.collections()
               if gc["cause"] != PLAYER_CAUSE and gc["outcome"] != "refused"]
        return cls(Counter(gc["kind"] for gc in ran), any(gc["outcome"] == "failed" for gc in ran))

    def is_near(self, real, kind):
        return abs(self.kinds[kind] - real.kinds[kind]) <= TOLERANCE * real.kinds[kind]

    def agrees(self, real):
        return self.failed == real.failed and all(self.is_near(real, kind) for kind in MOVING)


def run_real(jdk, scenario, path):
    """Writes the JVM's log to `path`, but only once the run is over."""
    partial = path.with_suffix(f".{os.getpid()}.partial")
    flags = [flag.replace("gc*,", "gc*,gc+heap=debug,gc+ergo*=debug,gc+ihop=debug,")
             for flag in gclog.flags(jdk, partial)]
    with ExitStack() as scope:
        ended = subprocess.run(scenario.command(scope, jdk, *flags), capture_output=True,
                               text=True, env=environment(), timeout=TIMEOUT_S)
    assert ended.returncode == 0 or "OutOfMemoryError" in ended.stderr, ended
    partial.rename(path)


def start_up_bytes(log):
    """What the player's own two collections left. G1's usual line rounds that to megabytes."""
    exact = re.findall(r"Heap after GC .*\n?.*garbage-first heap .*? used (\d+)K", log.text)
    return [int(kilobytes) * KB for kilobytes in exact[:2]] or [
        int((gc.after.get("old") or gc.after["heap"]).bytes)
        for gc in log.collections if gc.kind == "full" and gc.cause == PLAYER_CAUSE]


def count(version, scenario, path):
    """Returns the counts of the JVM that wrote the log at `path`, and the model's."""
    log = gclog.Log(path)
    model = twins.simulate(scenario.for_model(version, *start_up_bytes(log)))
    return Counts.of_log(log), Counts.of_records(model)


def generational_scenario(seed):
    return RATE + twins.random_scenario(seed)


def _g1_flags(rng, heap):
    choices = (
        ("", "", f"-Xmn{heap // rng.choice((4, 6, 8)) // MB}m", "-XX:G1NewSizePercent=15",
         "-XX:G1MaxNewSizePercent=25"),
        ("", "", "-XX:InitiatingHeapOccupancyPercent=30"),
        ("", "", "", "-XX:G1ReservePercent=20"),
        ("", "", "-XX:MaxTenuringThreshold=1", "-XX:MaxTenuringThreshold=4"))
    return " ".join(filter(None, (f"flags -Xmx{heap // MB}m -XX:+UnlockExperimentalVMOptions",
                                  *map(rng.choice, choices))))


def _g1_footprint(size, count):
    """No object spans two regions, and a humongous one has its regions to itself."""
    return -(-size // MB) * MB * count if size > MB // 2 else count * MB // (MB // size)


def g1_scenario(seed):
    """Forty names of different lifetimes share old's regions. Some scenarios add humongous
    objects, and some add bursts of live data."""
    rng = random.Random(seed)
    heap = rng.choice((64, 96, 128)) * MB
    usual = heap * rng.choice((0.25, 0.4, 0.5, 0.6))
    humongous, bursts = rng.choice((0, 0, 0.1)), rng.choice((0, 0, 0.01))
    most_garbage = heap // rng.choice((8, 16, 32))
    lines, held = [_g1_flags(rng, heap)], {}
    for _ in range(rng.randint(500, 700)):
        choice = rng.random()
        name = f"n{int(40 * rng.random() ** 1.5)}"
        size = rng.choice((KB, KB, 4 * KB, 40 * KB))
        count = max(1, int(usual / 20 * rng.random()) // size)
        if choice < bursts:
            name, count = "burst", int(heap * rng.uniform(0.1, 0.3)) // size
        elif choice < bursts + humongous:
            name, size, count = f"h{rng.randrange(3)}", rng.randint(600, 3000) * KB, 1
        if choice < 0.5 and sum(held.values()) + _g1_footprint(size, count) < 0.85 * heap:
            held[name] = _g1_footprint(size, count)
            lines.append(f"keep {name} {size} x{count}")
        elif choice > 0.9 and "burst" in held:
            del held["burst"]
            lines.append("drop burst")
        else:
            lines.append(f"garbage {rng.randint(100, most_garbage // KB)}K")
    return RATE + "\n".join(lines) + "\n"
