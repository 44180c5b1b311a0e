# SPDX-License-Identifier: MIT
"""Drives tests/java/YoungShapes.java, and looks at it with tests/tools/young_look.c."""
import json
import re

import jdks
from paths import CLASSES, TOOLS
from process import Process

AMPLE_US = 20_000_000


class Looker:
    def __init__(self, scope, pid):
        self.process = scope.enter_context(Process([TOOLS / "young_look", pid]))

    def look(self, budget_us=AMPLE_US):
        """None if a collection came first."""
        self.process.write(budget_us)
        look = json.loads(self.process.expect(self.process.stdout))
        return look and look | {"live": sum(look["live_eden"]) + sum(look["live_survivors"])}


class Shapes:
    """Its survivor spaces take all that survives, so its log tells what a collection copied."""

    def __init__(self, scope, jdk, collector, folder, young_mb=96, flags=()):
        self.log = folder / "gc.log"
        self.logs_late = jdk.version == 8 and collector is jdks.G1
        logging = ((f"-Xloggc:{self.log}", "-XX:+PrintTenuringDistribution",
                    "-XX:+PrintAdaptiveSizePolicy") if jdk.version == 8
                   else (f"-Xlog:gc+age=trace,gc+ergo=trace:file={self.log}",))
        self.process = scope.enter_context(Process([
            jdk.java, *collector.flags, f"-Xms{2 * young_mb}m", f"-Xmx{2 * young_mb}m",
            f"-Xmn{young_mb}m", "-XX:SurvivorRatio=2", "-XX:TargetSurvivorRatio=100",
            "-XX:MaxTenuringThreshold=15", "-XX:InitialTenuringThreshold=15", *logging, *flags,
            "-cp", CLASSES, "YoungShapes"]))
        self.run("young", "full")

    def run(self, *commands):
        for command in commands:
            self.process.write(command)
            self.process.expect(self.process.stdout, lambda line: line == "ready")

    def collect(self):
        """Returns the bytes that a young collection copied, and those by age if they are logged."""
        if self.logs_late:
            self.run("young")
        start = self.log.stat().st_size
        self.run("young")
        text = self.log.read_text()[start:]
        ages = {int(age): int(size) for age, size in re.findall(r"- age +(\d+): +(\d+) b", text)}
        sums = re.search(r"survived: (\d+) +promoted: (\d+)", text)
        return sum(ages.values()) if ages else int(sums[1]) + int(sums[2]), ages
