# SPDX-License-Identifier: MIT
"""Starts and drives tests/java/Workload.java."""
import os

import procfs
from paths import CLASSES
from process import Process

# A collection for every megabyte, each of a fraction of a millisecond.
TINY_COLLECTIONS = ("-XX:+UseSerialGC", "-Xms32m", "-Xmx32m", "-Xmn1m")


def java_command(jdk, flags=(), first=(), classes=CLASSES):
    """The workload runs the commands in `first` before it says that it is ready."""
    return [jdk.java, *flags, "-cp", classes, "Workload", *first]


class Workload:
    """The conversation with a workload that is `process`, or that shares its input."""

    def __init__(self, process, output):
        self._process = process
        self._output = output
        self.pid = self._answer("ready ")

    def _answer(self, prefix):
        line = self._process.expect(self._output, lambda line: line.startswith(prefix))
        return int(line.removeprefix(prefix))

    def run(self, *commands):
        """Returns the last command's answer, which is usually the collections so far."""
        for command in commands:
            self._process.write(command)
            answer = self._answer("done ")
        return answer

    def send(self, command):
        """Does not wait for the answer."""
        self._process.write(command)

    def ask(self, question):
        """For a command whose answer is a text."""
        self.send(question)
        text = self._process.expect(self._output, lambda line: line.startswith("text "))
        self._answer("done ")
        return text.removeprefix("text ")

    def churn(self, collections):
        """Causes at least this many collections, and returns how many there were."""
        before = self.run("count")
        return self.run(f"churn {collections}") - before

    def signal(self, number):
        os.kill(self.pid, number)

    def exit(self, status=0):
        self._process.write(f"exit {status}")
        return self._process.wait()


class Jvm(Workload):
    """A workload in a JVM of its own, which lasts as long as the ExitStack `scope`."""

    def __init__(self, scope, jdk, flags=(), first=(), classes=CLASSES, inside=(), **popen):
        """`inside` is a command that starts the JVM in some confinement."""
        command = [*inside, *java_command(jdk, flags, first, classes)]
        process = scope.enter_context(Process(command, **popen))
        super().__init__(process, process.stdout)
        if inside:
            self.inner_pid, self.pid = self.pid, procfs.last_descendant(process.pid)
