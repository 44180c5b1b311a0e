# SPDX-License-Identifier: MIT
"""Starts jgctop and reads what it prints."""
import json
import signal
from contextlib import ExitStack

from paths import JGCTOP
from process import Process

# The kinds of collection that move objects with the world stopped.
MOVING = ("young", "mixed", "full")


class Jgctop(Process):
    def __init__(self, scope, *arguments, program=JGCTOP, **options):
        super().__init__([program, *arguments], **options)
        scope.enter_context(self)

    def expect_record(self, type):
        return json.loads(self.expect(self.stdout, lambda line: json.loads(line)["type"] == type))

    def interrupt(self):
        self.signal(signal.SIGINT)
        return self

    def text(self):
        """Returns standard output, after a successful end."""
        status = self.wait()
        assert status == 0, f"{' '.join(self.command)}: status {status}: {self.stderr.all()}"
        return self.stdout.all()

    def records(self):
        return Records(self.text())


class Records(list):
    """Parsed JSON Lines."""

    def __init__(self, lines):
        super().__init__(json.loads(line) for line in lines)

    def of(self, type):
        return [record for record in self if record["type"] == type]

    def collections(self, *kinds):
        return [record for record in self.of("gc") if record["kind"] in (kinds or MOVING)]

    @property
    def summary(self):
        assert self[-1]["type"] == "summary"
        return self[-1]


def attach(scope, command, jvm, *arguments, **options):
    """Attaches, and returns at the first line, which means that the probes are live."""
    jgctop = Jgctop(scope, command, *arguments, jvm.pid, **options)
    jgctop.expect(jgctop.stdout)
    return jgctop


def watch(scope, jvm, *arguments, **options):
    return attach(scope, "watch", jvm, *arguments, **options)


def output(*arguments, **options):
    """Runs jgctop to its end, and returns its lines."""
    with ExitStack() as scope:
        return Jgctop(scope, *arguments, **options).text()


def records(*arguments, **options):
    return Records(output(*arguments, "--json", **options))


def complaint(jgctop, status=1):
    assert (jgctop.wait(), jgctop.stdout.all()) == (status, [])
    assert len(jgctop.stderr.all()) == 1, jgctop.stderr.all()
    return jgctop.stderr.all()[0]
