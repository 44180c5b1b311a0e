# SPDX-License-Identifier: MIT
"""What a running process has cost so far."""
import ctypes
import time

import procfs


def cpu_ms(pid):
    """Counts user and system time since the process began, in threads that ended too."""
    clock = ctypes.c_int()
    if ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)) != 0:
        raise ProcessLookupError(pid)
    return time.clock_gettime(clock.value) * 1e3


def peak_resident_mb(pid):
    # Not getrusage: its peak carries over from the Python process that forked.
    return int(procfs.status(pid)["VmHWM"][0]) / 1024


def elapsed_ms(action):
    """Returns how long the action took, and its result."""
    start = time.perf_counter()
    result = action()
    return (time.perf_counter() - start) * 1e3, result
