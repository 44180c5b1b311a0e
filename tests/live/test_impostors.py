# SPDX-License-Identifier: MIT
"""Processes that only look like JVMs, and JVMs whose own tables have been spoiled."""
import os
import random
import shutil
import signal
import struct
import subprocess
import sys
from pathlib import Path

import pytest

import jdks
from daemon import Daemon
from jgctop import Jgctop, complaint
from jvm import TINY_COLLECTIONS, Jvm
from process import Process

pytestmark = pytest.mark.root

MAPPER = """
import mmap, os, sys, threading
maps = [mmap.mmap(os.open(path, os.O_RDWR), 4096) for path in sys.argv[2:]]
for _ in range(5):
    threading.Thread(target=threading.Event().wait, daemon=True).start()
print("mapped", flush=True)
input()
"""
COMMANDS = ("stacks", "watch --duration 200ms", "top --count 1 --interval 50ms", "info",
            "stat -gccause", "alloc --duration 100ms", "promoted --duration 100ms",
            "report --duration 100ms")


def impostor(scope, mark, *paths):
    process = scope.enter_context(Process([sys.executable, "-c", MAPPER, mark, *paths]))
    process.expect(process.stdout)
    return process


def survives(scope, pid):
    for command in COMMANDS:
        assert Jgctop(scope, *command.split(), pid).wait() in (0, 1), command


def spoiled_libraries(jdk):
    start = jdk.libjvm.read_bytes()[:8192]
    yield "zeros", bytes(8192), 8192
    yield "cut", start, 8192
    # No count in the header means one of 64 bits in the first section.
    huge = bytearray(start)
    struct.pack_into("Q", huge, 40, 4096)
    struct.pack_into("H", huge, 60, 0)
    struct.pack_into("Q", huge, 4096 + 32, 1 << 30)
    yield "sections", huge, 1 << 37


def test_no_impostor_stops_the_daemon(scope, jdk, tmp_path):
    daemon = Daemon(scope, tmp_path)
    for name, content, size in spoiled_libraries(jdk):
        library, counters = tmp_path / name / "libjvm.so", tmp_path / name / "hsperfdata_x/1"
        counters.parent.mkdir(parents=True)
        library.write_bytes(content)
        os.truncate(library, size)
        counters.write_bytes(
            struct.pack("<4sBBBBIIqII", b"\xca\xfe\xc0\xc0", 1, 2, 0, 1, 4096, 0, 0, 32, 1 << 31) +
            bytes(4096))
        process = impostor(scope, daemon.mark, library, counters)
        daemon.await_line(f"not watching pid {process.pid}")
        survives(scope, process.pid)
        os.truncate(library, 0)
        os.truncate(counters, 0)
        library.unlink()
        os.mkfifo(library)
        survives(scope, process.pid)
    jvm = daemon.start_watched(TINY_COLLECTIONS)
    daemon.await_sum("jgctop_gc_pause_seconds_count", jvm.churn(3))
    assert daemon.metrics().sum("jgctop_self_resident_memory_bytes") < 30 << 20


def test_what_is_no_hotspot_is_named(scope, tmp_path):
    for name in ("libjvm.so", "libj9vm29.so"):
        (tmp_path / name).write_bytes(bytes(4096))
    process = impostor(scope, "-", tmp_path / "libjvm.so", tmp_path / "libj9vm29.so")
    assert "OpenJ9" in complaint(Jgctop(scope, "info", process.pid))

    narrow = b"\x7fELF\1\1\1" + bytes(9) + struct.pack("<HHIIIIIHHHHHH", 3, 3, 1, 0, 52, 0, 0, 52,
                                                       32, 1, 40, 0, 0)
    (tmp_path / "libjvm.so").write_bytes(narrow + struct.pack("<I", 1) + bytes(4096))
    process = impostor(scope, "-", tmp_path / "libjvm.so")
    assert "32-bit" in complaint(Jgctop(scope, "watch", process.pid))

    subprocess.run([
        "objcopy", "--add-section", f".svm_heap={tmp_path / 'libjvm.so'}",
        shutil.which("cat"), tmp_path / "app"], check=True)
    assert "native image" in complaint(
        Jgctop(scope, "top",
               scope.enter_context(Process([tmp_path / "app"])).pid))


@pytest.mark.parametrize("seed", range(3))
def test_loops_and_rubbish_in_a_jvms_memory_hang_nothing(scope, seed):
    """A stopped JVM's own structures are overwritten with pointers to one another."""
    jdk = min(jdks.find_all(), key=lambda jdk: jdk.version) if seed else jdks.default()
    jvm = Jvm(scope, jdk, TINY_COLLECTIONS, ["park 20 p-*"])
    jvm.signal(signal.SIGSTOP)
    chance = random.Random(seed)
    areas = [[int(address, 16) for address in line.split()[0].split("-")]
             for line in Path(f"/proc/{jvm.pid}/maps").read_text().splitlines()
             if " rw-p 00000000 00:00 " in line]
    with open(f"/proc/{jvm.pid}/mem", "r+b", buffering=0) as memory:
        for start, end in (area for area in areas if area[0] % (64 << 20) == 0 and area[0] >> 40):
            for at in chance.sample(range(start, end, 8), (end - start) // 400):
                os.pwrite(memory.fileno(), struct.pack("Q", at - chance.randrange(64) * 8), at)
    survives(scope, jvm.pid)
