# SPDX-License-Identifier: MIT
"""Runs tests/java/Leaker.java under jgctop."""
from contextlib import ExitStack
from dataclasses import dataclass

from jgctop import Jgctop, Records
from paths import CLASSES

LEAKING, HEALTHY = ("leak", "late-leak"), ("steady", "cache", "waves")
FLAGS = ("-Xms64m", "-Xmx64m", "-Xmn6m", "-XX:+ExitOnOutOfMemoryError")


@dataclass
class Outlook:
    """Each forecast as (seconds of uptime, seconds left or None), and when memory ran out."""
    forecasts: list
    end_s: float

    @property
    def alarms(self):
        return [(at, left) for at, left in self.forecasts if left is not None]

    @property
    def notice(self):
        """The share of the run that was still to come at the first alarm."""
        return 1 - self.alarms[0][0] / self.end_s if self.alarms else 0

    def errors(self):
        """How far each forecast of the end was off, as a share of the run."""
        return [abs(at + left - self.end_s) / self.end_s for at, left in self.alarms]


def run(jdk, collector, shape, seconds):
    with ExitStack() as scope:
        jgctop = Jgctop(scope, "watch", "--json", "--", jdk.java, *collector.flags, *FLAGS,
                        "-cp", CLASSES, "Leaker", shape, seconds)
        jgctop.wait()
        records = Records(jgctop.stdout.all())
    return Outlook([(record["uptime_ns"] / 1e9, record["exhausted_in_s"])
                    for record in records.of("forecast")], records[-1]["uptime_ns"] / 1e9)
