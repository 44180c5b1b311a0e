# SPDX-License-Identifier: MIT
"""The parts of resident memory, against the pages in the address ranges that NMT lists."""
import re

import pytest

import jdks
import memory_truth
from alarms import Alarms
from confine import Cgroup, stripped_copy
from jgctop import records
from process import Process, until

MB = 1 << 20
FLAGS = ("-Xmx1g", "-Xms64m", "-Xint", "-XX:NativeMemoryTracking=detail")


def spread(pairs):
    """Each collector once, and as many different JDKs as that allows."""
    chosen = {}
    for jdk, collector in pairs:
        chosen.setdefault(collector.id, []).append((jdk, collector))
    return [same[index % len(same)] for index, same in enumerate(chosen.values())]


def read(jvm):
    [memory] = records("memory", jvm.pid).of("memory")
    assert sum(filter(None, memory["parts"].values())) == memory["resident"]
    return memory


def assert_same_as_nmt(jdk, jvm, names):
    jvm.run("hold 30", "gc")
    detail = memory_truth.jcmd(jdk, jvm.pid, "VM.native_memory detail")
    # G1 and Shenandoah go on giving pages back for a moment after a collection.
    memory, truth = until(lambda: steady_pair(jvm, detail), "resident memory to settle")
    assert {name: memory["parts"][name] for name in names} == pytest.approx(
        {name: truth[name] for name in names}, rel=0.03, abs=MB)
    return memory


def steady_pair(jvm, detail):
    before = memory_truth.resident(jvm.pid)
    memory, truth = read(jvm), memory_truth.resident_by_nmt(jvm.pid, detail)
    if abs(memory_truth.resident(jvm.pid) - before) > MB // 4:
        return None
    assert memory["resident"] == pytest.approx(before, rel=0.01)
    return memory, truth


@pytest.mark.parametrize("jdk, collector",
                         spread(jdks.combinations(jdks.STOPPING + jdks.CONCURRENT)), ids=str)
def test_each_part_has_the_pages_of_its_ranges(scope, jdk, collector):
    jvm = Alarms(scope, jdk, (*collector.flags, *FLAGS))
    # JDK 8's NMT leaves CMS's bitmaps without a category.
    names = {"heap", "metaspace", "code", "gc", "stacks"} - (
        {"gc"} if (jdk.version, collector) == (8, jdks.CMS) else set())
    memory = assert_same_as_nmt(jdk, jvm, names)
    assert memory["parts"]["other"] < 2 * MB and not memory["remark"]


def test_another_allocator_has_one_total(scope, jdk):
    jvm = Alarms(scope, jdk, ("-XX:+UseG1GC", *FLAGS), ("env", "LD_PRELOAD=libjemalloc.so.2"))
    before = assert_same_as_nmt(jdk, jvm, ("heap", "metaspace", "gc", "stacks"))["parts"]
    jvm.run("direct 40")
    memory = read(jvm)
    assert (memory["allocator"], memory["parts"]["malloc_free"]) == ("jemalloc", None)
    assert memory["parts"]["malloc_used"] - before["malloc_used"] == pytest.approx(
        40 * MB, abs=4 * MB)


@pytest.mark.root
def test_a_stripped_libjvm_says_what_it_hides(scope, jdk, tmp_path):
    jvm = Alarms(scope, jdk, ("-XX:+UseParallelGC", *FLAGS), stripped_copy(jdk, tmp_path))
    memory = assert_same_as_nmt(jdk, jvm, ("heap", "metaspace", "code", "stacks"))
    assert memory["parts"]["gc"] is None
    assert re.search('stripped.*metaspace.*"other" includes gc', memory["remark"])


@pytest.mark.root
def test_the_containers_side_has_tmpfs_and_other_processes(scope, jdk):
    group = Cgroup(scope, memory=512 * MB)
    jvm = Alarms(scope, jdk, ("-XX:+UseG1GC", "-Xmx64m", "-Xint"), group.command())
    other = scope.enter_context(Process([*group.command(), "/usr/bin/python3", "-uc", """
import os
held = bytes([1]) * (60 << 20)
os.posix_fallocate(os.memfd_create("cache"), 0, 30 << 20)
print("ready")
input()"""]))
    other.expect(other.stdout)
    # The kernel gathers a group's statistics in batches.
    container = until(lambda: (side := read(jvm)["container"])["tmpfs"] > 28 * MB and side,
                      "the group's statistics")
    # The other two: Python, and the shell that started the JVM.
    assert (container["limit"], container["other_processes"]) == (512 * MB, 2)
    assert container["tmpfs"] - container["own_tmpfs"] == pytest.approx(30 * MB, abs=2 * MB)
    assert container["others"] == pytest.approx(64 * MB, abs=8 * MB)
    assert container["charged"] == pytest.approx(
        sum(container[name] or 0 for name in ("anonymous", "page_cache", "tmpfs", "kernel")),
        abs=6 * MB)
