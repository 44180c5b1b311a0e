# SPDX-License-Identifier: MIT
"""Core files of JVMs, from the kernel and from gcore."""
import os
import resource
import select
import signal
import subprocess
from pathlib import Path

from process import TIMEOUT_S

# gcore writes all that is reserved.
SMALL = ("-Xmx48m", "-XX:CompressedClassSpaceSize=16m", "-XX:ReservedCodeCacheSize=16m",
         "-XX:MaxMetaspaceSize=64m", "-Xss512k")


def kernel_writes_here():
    """Whether core_pattern names a file in the process's own folder, and may be of any size."""
    pattern = Path("/proc/sys/kernel/core_pattern").read_text().strip()
    return bool(pattern) and pattern[0] not in "|@" and "/" not in pattern and \
        resource.getrlimit(resource.RLIMIT_CORE)[1] == resource.RLIM_INFINITY


def launch_options(scope, tmp_path):
    """For a JVM that is to be dumped: a folder of its own, which is emptied after the test."""
    folder = tmp_path / "cores"
    folder.mkdir()
    scope.callback(lambda: [path.unlink() for path in folder.iterdir()])
    return {"cwd": folder, "env": {"MALLOC_ARENA_MAX": "1"}}


def allow(pid):
    if kernel_writes_here():
        resource.prlimit(pid, resource.RLIMIT_CORE, (resource.RLIM_INFINITY,) * 2)


def folder_of(pid):
    return Path(os.readlink(f"/proc/{pid}/cwd"))


def left_in(folder, pid):
    """Waits for the process to end, and returns the core that the kernel wrote."""
    with open(os.pidfd_open(pid), "rb") as ended:
        assert select.select([ended], [], [], TIMEOUT_S)[0], "the process did not end"
    return max(folder.iterdir(), key=lambda path: path.stat().st_size)


def by_gcore(pid):
    prefix = folder_of(pid) / "gcore"
    subprocess.run(["gcore", "-o", prefix, str(pid)], capture_output=True, check=True)
    return Path(f"{prefix}.{pid}")


def by_kernel(pid):
    """Ends the process. Where the kernel sends its cores elsewhere, gcore stands in."""
    if not kernel_writes_here():
        core = by_gcore(pid)
        os.kill(pid, signal.SIGKILL)
        return core
    folder = folder_of(pid)
    allow(pid)
    os.kill(pid, signal.SIGABRT)
    os.kill(pid, signal.SIGCONT)
    return left_in(folder, pid)


def set_filter(pid, bits):
    Path(f"/proc/{pid}/coredump_filter").write_text(hex(bits))


def crash_flags():
    """Makes a JVM that crashes leave a core in its folder, once allow() has been called."""
    return () if kernel_writes_here() else ("-XX:OnError=gcore %p",)


def own_classes(histogram):
    """Those of Holders.java. jcmd itself changes the counts of some of the JDK's."""
    return {name: row for name, row in histogram.items()
            if name.startswith("Holders$") and "Lambda" not in name}
