# SPDX-License-Identifier: MIT
"""A JVM that has ended, read from a core file, against the same JVM while it lived."""
import signal
import struct
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import jdks
import procfs
from jgctop import records
from jvm import Jvm
from paths import TOOLS

ET_CORE, PT_LOAD, PF_R = 4, 1, 4
FILE_HEADER, SEGMENT_HEADER = struct.Struct("<16sHHIQQQIHHHHHH"), struct.Struct("<IIQQQQQQ")
SPACES = ("eden", "survivor", "old", "heap", "metaspace")


def write_core(pid, path):
    """Copies a stopped process's readable mappings. Returns where libjvm is loaded."""
    mappings = [line.split() for line in Path(f"/proc/{pid}/maps").read_text().splitlines()]
    ranges = [[int(address, 16) for address in fields[0].split("-")] for fields in mappings
              if "r" in fields[1] and not fields[-1].endswith(("/modules", ".jar", "[vsyscall]"))]
    segments = []
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory, path.open("wb") as core:
        core.seek(FILE_HEADER.size + len(ranges) * SEGMENT_HEADER.size)
        for start, end in ranges:
            with suppress(OSError):  # as for [vvar]
                memory.seek(start)
                offset, size = core.tell(), core.write(memory.read(end - start))
                segments.append(SEGMENT_HEADER.pack(PT_LOAD, PF_R, offset, start, 0, size, size, 1))
        core.seek(0)
        core.write(FILE_HEADER.pack(b"\x7fELF\2\1\1", ET_CORE, 0, 1, 0, FILE_HEADER.size, 0, 0,
                                    FILE_HEADER.size, SEGMENT_HEADER.size, len(segments), 0, 0, 0))
        core.writelines(segments)
    return next(int(fields[0].split("-")[0], 16) for fields in mappings
                if fields[-1].endswith("/libjvm.so"))


def stop(jvm):
    jvm.signal(signal.SIGSTOP)
    while any(procfs.status(task.name)["State"][0] != "T"
              for task in Path(f"/proc/{jvm.pid}/task").iterdir()):
        time.sleep(0.01)


@jdks.each_pair((jdks.PARALLEL, jdks.G1))
def test_a_core_file_gives_what_the_live_jvm_gave(scope, jdk, collector, tmp_path):
    jvm = Jvm(scope, jdk, (*collector.flags, "-Xmx32m"), ["keep a 2000", "gc"])
    histogram = [line.split() for line in jdk.run("jcmd", jvm.pid, "GC.class_histogram")]
    stop(jvm)
    identity, info, *flags = records("info", "--reveal", jvm.pid)
    loaded, _, unloaded, *_ = jdk.run("jstat", "-class", jvm.pid)[1].split()
    core = tmp_path / "core"
    scope.callback(core.unlink, missing_ok=True)
    address = write_core(jvm.pid, core)
    jvm.signal(signal.SIGCONT)
    jvm.exit()
    assert not Path(f"/proc/{jvm.pid}").exists()

    lines = subprocess.check_output([TOOLS / "read_core", core, jdk.libjvm, hex(address)],
                                    text=True).splitlines()
    assert lines[0] == f"jvm {collector.name} {identity['version']} Workload"
    assert lines[1] == f"classes {int(loaded) - int(unloaded)}"
    assert lines[2:4] == [" ".join([measure, *(str(info[measure][space]) for space in SPACES)])
                          for measure in ("used", "capacity")]
    assert len(flags) > 400
    assert {line for line in lines if line.startswith("flag ")} == \
        {f"flag {flag['name']} {flag['value'] or ''}" for flag in flags}
    [(count, size)] = [map(int, row[1:3]) for row in histogram if row[3:4] == ["Mutator"]]
    assert lines.count(f"object Mutator {size // count}") == count
