# SPDX-License-Identifier: MIT
"""Starts and drives tests/java/Alarms.java."""
import procfs
from jvm import Workload
from paths import CLASSES
from process import Process


class Alarms(Workload):
    """Its parent, a shell, reaps it at once. `inside` is a command that starts that shell."""

    def __init__(self, scope, jdk, flags=(), inside=(), **popen):
        reaper = ("sh", "-c", 'ulimit -c 0; setpriv --pdeathsig KILL "$@"; exit', "sh")
        process = scope.enter_context(
            Process([*inside, *reaper, jdk.java, *flags, "-cp", CLASSES, "Alarms"], **popen))
        super().__init__(process, process.stdout)
        self.inner_pid, self.pid = self.pid, procfs.last_descendant(process.pid)

    def wait(self):
        """Returns the status as the shell has it: 128 and the number, for a signal."""
        return self._process.wait()
