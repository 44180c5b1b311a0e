# SPDX-License-Identifier: MIT
"""What a running process has cost so far."""
import ctypes
import os
import subprocess
import time
from pathlib import Path

import procfs


def cpu_ms(pid):
    """Counts user and system time since the process began, in threads that ended too."""
    clock = ctypes.c_int()
    if ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)) != 0:
        raise ProcessLookupError(pid)
    return time.clock_gettime(clock.value) * 1e3


def family_cpu_ms(pid):
    """The same with its descendants, living and ended."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    ended_ms = 1e3 * (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")
    return cpu_ms(pid) + ended_ms + sum(map(family_cpu_ms, procfs.children(pid)))


def peak_resident_mb(pid):
    # Not getrusage: its peak carries over from the Python process that forked.
    return int(procfs.status(pid)["VmHWM"][0]) / 1024


def elapsed_ms(action):
    """Returns how long the action took, and its result."""
    start = time.perf_counter()
    result = action()
    return (time.perf_counter() - start) * 1e3, result


def cost(command):
    """Runs a command to its end. Returns its milliseconds and its peak resident megabytes."""
    took_ms, done = elapsed_ms(lambda: subprocess.run(
        ["/usr/bin/time", "-f", "%M", *map(str, command)], stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE, check=True))
    return took_ms, int(done.stderr.split()[-1]) / 1024
