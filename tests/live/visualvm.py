# SPDX-License-Identifier: MIT
"""Asks VisualVM's library about a heap dump."""
import shutil
import subprocess
from collections import defaultdict

from paths import ROOT
from process import environment

LIBRARY = "/usr/share/visualvm/visualvm/modules/org-graalvm-visualvm-lib-jfluid-heap.jar"


class VisualVm:
    """Builds tests/programs/visualvm/HeapReport.java in `folder`."""

    def __init__(self, folder):
        self._classpath = f"{folder}:{LIBRARY}"
        subprocess.run(["javac", "-J-XX:TieredStopAtLevel=1", "-Werror", "-Xlint:all,-path",
                        "-cp", LIBRARY, "-d", folder,
                        ROOT / "tests/programs/visualvm/HeapReport.java"], check=True)

    def command(self, dump, *requests):
        """The library would take its answers from a cache that it leaves beside the dump."""
        shutil.rmtree(f"{dump}.hwcache", ignore_errors=True)
        return ["java", "-Dfile.encoding=UTF-8", "-cp", self._classpath, "HeapReport", dump,
                *requests]

    def report(self, dump, *requests):
        """Returns the rows of each kind of line."""
        rows = defaultdict(list)
        for line in subprocess.run(self.command(dump, *requests), stdout=subprocess.PIPE,
                                   encoding="utf-8", env=environment(),
                                   check=True).stdout.splitlines():
            kind, *values = line.split("\t")
            rows[kind].append(values)
        return rows
