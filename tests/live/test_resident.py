# SPDX-License-Identifier: MIT
"""Resident memory, against smaps."""
import re
from pathlib import Path

import pytest

import jdks
from alarms import Alarms
from jgctop import records

MB = 1 << 20
POOL = Path("/proc/sys/vm/nr_hugepages")


def smaps(jvm, is_heap):
    """Returns the total and the heap's part. Only ZGC maps a page twice, which Pss allows for."""
    total = heap = 0
    text = Path(f"/proc/{jvm.pid}/smaps").read_text()
    for mapping in re.split(r"^(?=[0-9a-f]+-)", text, flags=re.MULTILINE)[1:]:
        sizes = {name: int(size) << 10 for name, size in re.findall(r"(\w+): +(\d+) kB", mapping)}
        size = (sizes["Pss" if in_zgc_file(mapping) else "Rss"] + sizes["Private_Hugetlb"]
                + sizes["Shared_Hugetlb"])
        total += size
        heap += size * is_heap(mapping)
    return total, heap


def in_zgc_file(mapping):
    return "java_heap" in mapping


def below_4g(mapping):
    """Where a heap of up to 2 GB lies. Compressed class pointers may lie just above."""
    return 2 << 30 <= int(mapping.split("-")[0], 16) < 4 << 30


def assert_same_as_smaps(jvm, is_heap, slack):
    [sample] = records("top", "--count", 1, "--interval", "20ms", jvm.pid).of("sample")
    [row] = [row for row in records("ps") if row["pid"] == jvm.pid]
    total, heap = smaps(jvm, is_heap)
    assert [sample["resident"], row["resident"], sample["resident_heap"]] == pytest.approx(
        [total, total, heap], abs=slack)
    return heap


@jdks.each_pair([collector for collector in jdks.CONCURRENT if collector.name == "zgc"])
@pytest.mark.parametrize("touch", ["+", "-"], ids=["pretouched", "filling"])
def test_a_page_of_zgcs_heap_counts_once(scope, jdk, collector, touch):
    jvm = Alarms(scope, jdk, (*collector.flags, "-Xms256m", "-Xmx256m", "-Xint", "-XX:-ZProactive",
                              f"-XX:{touch}AlwaysPreTouch"))
    jvm.run("hold 40", "gc", "hold 40", "gc", "gc")
    assert assert_same_as_smaps(jvm, in_zgc_file, 6 * MB) > 80 * MB


def test_gaps_in_a_large_g1_heap_are_not_resident(scope, jdk):
    """Each array leaves the end of its region untouched."""
    jvm = Alarms(scope, jdk, ("-XX:+UseG1GC", "-Xms2g", "-Xmx2g", "-Xint"))
    jvm.run("hold 400")
    assert assert_same_as_smaps(jvm, below_4g, 4 * MB) > 400 * MB


@pytest.mark.root
def test_huge_pages_are_resident(scope, jdk):
    before = POOL.read_text()
    scope.callback(POOL.write_text, before)
    POOL.write_text(str(int(before) + 64))
    jvm = Alarms(scope, jdk, ("-XX:+UseG1GC", "-Xms64m", "-Xmx64m", "-Xint", "-XX:+UseLargePages",
                              "-XX:+AlwaysPreTouch"))
    assert re.search(r"HugetlbPages:\s+[1-9]\d{4}", Path(f"/proc/{jvm.pid}/status").read_text())
    assert assert_same_as_smaps(jvm, below_4g, 4 * MB) == 64 * MB
