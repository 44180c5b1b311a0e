# SPDX-License-Identifier: MIT
"""Drives tests/java/OldToYoung.java, and reads its heap with tests/tools/old_to_young.c."""
import json

from jvm import Workload
from paths import CLASSES, TOOLS
from process import Process

YOUNG = "OldToYoung$Young"


def start(scope, jdk, flags, nodes):
    process = scope.enter_context(Process([jdk.java, *flags, "-cp", CLASSES, "OldToYoung", nodes]))
    return Workload(process, process.stdout)


class Reader:
    def __init__(self, scope, jvm, *release):
        self._process = scope.enter_context(Process([TOOLS / "old_to_young", jvm.pid, *release]))

    def _ask(self, command):
        """A reading that a pause interrupts is null."""
        for _ in range(1000):
            self._process.write(command)
            if answer := json.loads(self._process.expect(self._process.stdout)):
                return answer
        raise TimeoutError(f"no answer to {command}")

    def state(self):
        return self._ask("state")

    def cards(self, budget_us=10_000_000):
        return self._ask(f"cards {budget_us}")

    def scan(self):
        return self._ask("scan")

    def garble(self, one_in):
        """Only the reader's copies change."""
        self._ask(f"garble {one_in}")
