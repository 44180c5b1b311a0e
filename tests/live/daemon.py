# SPDX-License-Identifier: MIT
"""Starts `jgctop serve` for the JVMs of one test alone, and reads its metrics."""
import re
import urllib.request
import uuid
from pathlib import Path

import jdks
from jgctop import Jgctop, records
from jvm import Jvm
from paths import CLASSES, JGCTOP
from process import Process, until

OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def fetch(url):
    with OPENER.open(url, timeout=20) as response:
        return response.read().decode()


class Metrics(list):
    """Of (name, labels, value)."""

    def __init__(self, text):
        super().__init__(
            (name, dict(re.findall(r'(\w+)="((?:[^"\\]|\\.)*)"', labels)), float(value))
            for name, labels, value in re.findall(r"^(\w+)(\{.*\})? (\S+)$", text, re.MULTILINE))

    def of(self, name, **labels):
        return [(found, value) for other, found, value in self
                if other == name and labels.items() <= found.items()]

    def sum(self, name, **labels):
        return sum(value for _, value in self.of(name, **labels))


class Daemon(Jgctop):
    def __init__(self, scope, folder, *arguments, before=(), **options):
        """`before` is a command that starts jgctop."""
        self.mark = f"-Dtest={uuid.uuid4()}"
        self.folder = Path(folder) / "daemon"
        self._scope = scope
        if before:
            options["program"], before = before[0], (*before[1:], JGCTOP)
        super().__init__(scope, *before, "serve", "--listen", "127.0.0.1:0", "--dir", self.folder,
                         f"--match={self.mark}", *arguments, **options)
        self.address = re.search("http://(.*?)/", self.expect(self.stdout))[1]

    def start(self, flags=(), first=(), jdk=None, **options):
        return Jvm(self._scope, jdk or jdks.default(), (self.mark, *flags), first, **options)

    def start_watched(self, *arguments, **options):
        jvm = self.start(*arguments, **options)
        self.await_line(f"watching pid {jvm.pid} ")
        return jvm

    def start_idlers(self, count, scope=None):
        command = [jdks.default().java, self.mark, "-Xshare:auto", "-Xint", "-Xmx8m",
                   "-XX:+UseSerialGC", "-cp", CLASSES, "Idler"]
        return [(scope or self._scope).enter_context(Process(command)) for _ in range(count)]

    def endings(self):
        return [records("watch", path).summary["ending"]
                for path in (self.folder / "history").iterdir()]

    def await_line(self, start):
        try:
            until(lambda: any(line.startswith(start) for line in self.stdout.lines), repr(start))
        except TimeoutError as error:
            raise TimeoutError(error, self.stdout.lines[-5:], self.stderr.lines[:30]) from None

    def get(self, path="/metrics"):
        return fetch(f"http://{self.address}{path}")

    def metrics(self):
        return Metrics(self.get())

    def await_sum(self, name, value, **labels):
        until(lambda: self.metrics().sum(name, **labels) == value, f"{name} to be {value}")
