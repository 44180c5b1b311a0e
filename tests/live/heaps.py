# SPDX-License-Identifier: MIT
"""Runs `jgctop heap`, and the JVM's own class histogram to compare it with."""
import re

from jgctop import records
from paths import CLASSES
from process import Process

PRIMITIVES = {"Z": "boolean", "B": "byte", "C": "char", "S": "short", "I": "int", "J": "long",
              "F": "float", "D": "double"}


class Holders:
    """tests/java/Holders.java, or another `main` that says "ready" as it does."""

    def __init__(self, scope, jdk, flags=(), *modes, main="Holders", inside=(), **popen):
        """`inside` is a command that goes on to run the JVM in its own process."""
        self.jdk = jdk
        self.process = scope.enter_context(
            Process([*inside, jdk.java, *flags, "-cp", CLASSES, main, *modes], **popen))
        self.pid = self.process.pid
        self._await_ready()

    def _await_ready(self):
        self.process.expect(self.process.stdout, lambda line: line == "ready")

    def add(self, *modes):
        self.process.write(" ".join(modes))
        self._await_ready()


class Snapshot:
    """The records of one run of `jgctop heap --json`."""

    def __init__(self, all_records):
        self.totals, = all_records.of("heap")
        self.holders = all_records.of("holder")
        self.classes = {row["class"]: row for row in all_records.of("heap_class")}

    def objects(self, name):
        """The strongly reachable ones."""
        return self.classes.get(name, {}).get("objects", 0)

    def histogram(self):
        """As class_histogram(): with the weakly reachable, and those that await finalization."""
        return {name: tuple(row[unit] + row[f"weak_{unit}"] + row[f"finalizable_{unit}"]
                            for unit in ("objects", "bytes"))
                for name, row in self.classes.items()}


def snapshot(*arguments, **options):
    return Snapshot(records("heap", *arguments, **options))


def path_of(holder):
    return " -> ".join(holder["path"])


def as_in_source(name):
    """[B is byte[], and [[La.B; is a.B[][]."""
    element = name.lstrip("[")
    dimensions = len(name) - len(element)
    return (PRIMITIVES.get(element, element[1:-1]) if dimensions else name) + "[]" * dimensions


def class_histogram(jdk, pid, spell=lambda name: name):
    """Returns each class's objects and bytes after a full collection, by `spell` of its name."""
    counts = {}
    for line in jdk.run("jcmd", pid, "GC.class_histogram"):
        if row := re.match(r"\s*\d+:\s+(\d+)\s+(\d+)\s+(\S+)", line):
            name = spell(as_in_source(row[3]))
            objects, size = counts.get(name, (0, 0))
            counts[name] = objects + int(row[1]), size + int(row[2])
    return counts
