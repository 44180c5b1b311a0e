# SPDX-License-Identifier: MIT
"""What `memory` says of malloc, against what the JVM says from inside and what trimming frees."""
import re
from pathlib import Path

import pytest

import jdks
import native_leaks
from jgctop import records

pytestmark = pytest.mark.root

MB = 1 << 20
FLAGS = ("-XX:+UseG1GC", "-Xmx256m", "-XX:TieredStopAtLevel=1")


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return native_leaks.build_library(tmp_path_factory.mktemp("jni"))


def read_memory(jvm):
    return records("memory", "--holders", "never", jvm.pid).of("memory")[0]


def anonymous(jvm):
    return int(re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{jvm.pid}/status").read_text())[1]) << 10


def test_totals_are_the_jvms_and_trimming_frees_what_was_foretold(scope, library):
    jdk = max(jdks.find_all(), key=lambda jdk: jdk.version)
    if jdk.version < 17:
        pytest.skip("needs a JDK with System.trim_native_heap")
    jvm = native_leaks.start(scope, jdk, library, "fragmentation", FLAGS,
                             env={"MALLOC_ARENA_MAX": "5"})
    allocated, retained = re.search(r"outstanding allocations: (\d+)K, retained: (\d+)K",
                                    "\n".join(jdk.run("jcmd", jvm.pid, "VM.info"))).groups()
    memory = read_memory(jvm)
    assert memory["allocator"] == "glibc"
    assert (memory["malloc_arenas"], memory["malloc_arena_limit"]) == (5, 5)
    # VM.info counts its own buffer, and the program goes on allocating.
    assert memory["malloc_allocated"] == pytest.approx(int(allocated) << 10, abs=3 * MB)
    assert memory["malloc_retained"] == pytest.approx(int(retained) << 10, rel=0.05)

    before = anonymous(jvm)
    jdk.run("jcmd", jvm.pid, "System.trim_native_heap")
    assert memory["malloc_trimmable"] == pytest.approx(before - anonymous(jvm), rel=0.05)
    trimmed = read_memory(jvm)
    assert trimmed["malloc_retained"] == pytest.approx(memory["malloc_retained"], rel=0.05)
    assert trimmed["parts"]["malloc_free"] < memory["parts"]["malloc_free"] / 10


def test_another_allocator_is_named_and_has_only_a_total(scope, library):
    jemalloc = next(Path("/usr/lib").glob("*/libjemalloc.so.2"), None)
    if not jemalloc:
        pytest.skip("needs libjemalloc2")
    jvm = native_leaks.start(
        scope, jdks.default(), library, "fragmentation", FLAGS,
        env={"LD_PRELOAD": str(jemalloc), "MALLOC_CONF": "dirty_decay_ms:-1"})
    memory = read_memory(jvm)
    assert memory["allocator"] == "jemalloc"
    assert 240 * MB < memory["parts"]["malloc_used"] < anonymous(jvm)
    assert memory["parts"]["malloc_free"] is None
    assert memory["malloc_allocated"] is None
