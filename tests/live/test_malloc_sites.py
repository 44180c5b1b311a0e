# SPDX-License-Identifier: MIT
"""The sites of malloc and its kin: each function, allocator and attach route, and the budget."""
import platform
import re
import subprocess
from pathlib import Path

import pytest

import confine
import native_leaks
import procfs
from jgctop import records
from paths import CLASSES, TOOLS
from process import Process

pytestmark = [pytest.mark.root,
              pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")]

KB = 1024
LIBRARIES = {"glibc": "libc.so.6", "jemalloc": "libjemalloc.so.2",
             "tcmalloc": "libtcmalloc_minimal.so.4"}
# The bytes that each site of tests/java/native_calls.c adds in a round.
SITES = {"leak_calloc": 32 * KB, "leak_realloc": 32 * KB, "leak_posix_memalign": 32 * KB,
         "leak_aligned_alloc": 32 * KB, "leak_large_malloc": 256 * KB, "leak_mmap": 32 * KB}


def library_of(allocator):
    return (next(Path("/usr/lib").glob(f"*-linux-gnu/{LIBRARIES[allocator]}"), None)
            or pytest.skip(f"needs {LIBRARIES[allocator]}"))


def run(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def examine(pid, *options):
    return records("memory", "--duration", "1500ms", "--holders", "never", *options, pid)


@pytest.mark.parametrize("allocator", LIBRARIES)
def test_probes_lie_on_the_instructions_that_objdump_shows(allocator):
    library = library_of(allocator)
    listing = run("objdump", "-d", "--no-show-raw-insn", library)
    shown = dict(re.findall(r"^ *(\w+):\t(?:repz |bnd )?(\w+)", listing, re.M))
    sites = [line.split() for line in run(TOOLS / "code_sites", library).splitlines()]
    patterns = {"entry": r"push|call|j\w+", "ret": "ret", "jmp": "jmp"}
    assert not [site for site in sites if not re.fullmatch(patterns[site[1]], shown[site[2]])]
    assert {"malloc", "calloc", "realloc"} <= {name for name, kind, _ in sites if kind == "ret"}


@pytest.mark.parametrize("allocator", LIBRARIES)
def test_each_function_has_its_site_and_its_bytes(scope, jdk, tmp_path, allocator):
    agent = native_leaks.build_library(tmp_path, "native_calls")
    jvm = scope.enter_context(Process(
        [*confine.CONTAINER, "env", f"LD_PRELOAD={library_of(allocator)}", jdk.java,
         f"-agentpath:{agent}", "-cp", CLASSES, "Owners"]))
    jvm.write("start")
    jvm.expect(jvm.stdout)
    seen = examine(procfs.last_descendant(jvm.pid))
    sites = {}
    for growth in seen.of("memory_growth"):
        if growth.get("thread") == "leaker":
            site = next(name for name in growth["native"] if re.match("leak_|use_", name))
            sites[site] = sites.get(site, 0) + growth["bytes"]
            assert not growth["frames"] and "run" in growth["native"]
    assert sites.keys() == SITES.keys()
    calls = sites["leak_calloc"] / SITES["leak_calloc"]
    for site, size in sites.items():
        assert size / SITES[site] == pytest.approx(calls, rel=0.4), site
    assert seen.of("memory_sampling")[0]["lost"] == 0


@pytest.mark.parametrize("route", ("link", "perf"))
def test_frequent_mallocs_are_probed_for_a_part_of_the_time(scope, jdk, tmp_path, route):
    jvm = native_leaks.start(scope, jdk, native_leaks.build_library(tmp_path), "jni")
    seen = examine(jvm.pid, *(("--attach", "perf") if route == "perf" else ()))
    assert 0 < seen.of("memory_sampling")[0]["malloc_probed"] < 0.6
    assert "NativeLeaks.leakBlock" in native_leaks.first_stack(seen)
