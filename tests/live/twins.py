# SPDX-License-Identifier: MIT
"""One scenario, played on a real JVM and on the reference heap."""
import os
import random
import re
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from jgctop import Jgctop, Records
from paths import CLASSES

KB, MB = 1 << 10, 1 << 20
# A thread's buffer moves the moment that eden fills by up to 2% of eden; the model has none.
# Class data sharing would put objects in old before the first collection.
PLAYER_FLAGS = ("-XX:-UseTLAB", "-Xshare:off")
# This brings the real JVM nearer to the model, whose CMS cycles start at once.
UNMODELLED = "CMSWaitDuration"
OLD_TOLERANCE = 0.02


@dataclass
class Twins:
    real: Records
    model: Records

    @staticmethod
    def sequence(records):
        return [(record["kind"], record["outcome"]) for record in records.collections()]

    @property
    def same_sequence(self):
        return self.sequence(self.real) == self.sequence(self.model)

    @property
    def old_difference(self):
        """The largest difference in old's occupancy, as a share of its capacity."""
        return max(abs(real["after"]["old"] - model["after"]["old"]) / real["capacity"]["old"]
                   for real, model in zip(self.real.collections(), self.model.collections()))

    @property
    def agree(self):
        return self.same_sequence and self.old_difference <= OLD_TOLERANCE


def simulate(text, *arguments):
    """A scenario may end in an OutOfMemoryError."""
    with ExitStack() as scope:
        path = Path(scope.enter_context(tempfile.TemporaryDirectory()), "scenario")
        path.write_text(text)
        jgctop = Jgctop(scope, "simulate", "--json", *arguments, path)
        status = jgctop.wait()
        records = Records(jgctop.stdout.all())
        assert status == 0 or records.of("out_of_memory"), jgctop.stderr.all()
        return records


@dataclass
class Scenario:
    """A scenario's own jdk and safety-check lines give way to the real JVM."""
    flags: list
    steps: str

    @classmethod
    def parse(cls, text, more_flags=()):
        flags = [*" ".join(re.findall(r"^flags ([^#\n]*)", text, re.MULTILINE)).split(),
                 *more_flags, *PLAYER_FLAGS]
        flags += [flag.replace("-Xmx", "-Xms") for flag in flags
                  if flag.startswith("-Xmx") and not any("-Xms" in other for other in flags)]
        return cls(flags,
                   re.sub(r"^(jdk|flags|machine|safety-check) .*\n", "", text, flags=re.MULTILINE))

    def slots(self):
        """The most objects that it can hold: a name's new objects come before its old ones go."""
        most = {}
        for name, count in re.findall(r"keep (\w+) \w+(?: x(\d+))?", self.steps):
            most[name] = max(most.get(name, 0), int(count or 1))
        return sum(most.values()) + max(most.values(), default=0) + 9

    def command(self, scope, jdk, *more_flags, linger_ms=0):
        path = Path(scope.enter_context(tempfile.TemporaryDirectory()), "scenario")
        path.write_text(self.steps)
        return [jdk.java, *self.flags, *more_flags, "-cp", CLASSES, "ScenarioPlayer", path,
                str(self.slots()), str(linger_ms)]

    def for_model(self, version, first, second):
        """`first` and `second` are old's occupancy after the player's own two collections."""
        flags = " ".join(flag for flag in self.flags if not re.search(UNMODELLED, flag))
        rate, steps = re.fullmatch(r"(rate \w+\n)?(.*)", self.steps, re.DOTALL).groups("")
        return (f"jdk {version}\nflags {flags}\n{rate}keep jvm 16 x{first // 16}\ngc\n"
                f"keep cleaners 16 x{max(0, second - first) // 16}\ngc\n{steps}")


def play(jdk, text, more_flags=(), linger_ms=0):
    scenario = Scenario.parse(text, more_flags)
    with ExitStack() as scope:
        real = Jgctop(scope, "watch", "--json", "--",
                      *scenario.command(scope, jdk, linger_ms=linger_ms)).records()
    start = (full["after"]["old"] for full in real.collections("full")[:2])
    return Twins(real, simulate(scenario.for_model(jdk.version, *start)))


def random_scenario(seed):
    """Holds at most four fifths of old, in objects of all sizes and lifetimes."""
    rng = random.Random(seed)
    heap = rng.choice((24, 32, 48, 64)) * MB
    young = heap // rng.choice((2, 3, 4)) // MB * MB
    lines = [f"flags -Xmx{heap} -Xmn{young} -XX:SurvivorRatio={rng.choice((2, 4, 6, 8))}",
             f"flags -XX:MaxTenuringThreshold={rng.choice((0, 1, 2, 3, 6, 15))}",
             f"flags -XX:TargetSurvivorRatio={rng.choice((30, 50, 50, 90))}"]
    held = {}
    for _ in range(rng.randint(60, 120)):
        name, choice = rng.choice("abcdefgh"), rng.random()
        size = rng.choice((KB, 4 * KB, 40 * KB, 300 * KB, MB))
        count = max(1, int(young * rng.choice((0.02, 0.05, 0.2, 0.6)) * rng.random()) // size)
        if choice < 0.55 and sum(held.values()) + size * count < 0.8 * (heap - young):
            held[name] = size * count
            lines.append(f"keep {name} {size} x{count}")
        elif choice < 0.65 and name in held:
            del held[name]
            lines.append(f"drop {name}")
        else:
            lines.append(f"garbage {rng.randint(100, young // KB)}K")
    return "\n".join(lines) + "\n"


def play_random(jdk, flags, seeds):
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(lambda seed: play(jdk, random_scenario(seed), flags), seeds))
