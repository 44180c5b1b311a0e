# SPDX-License-Identifier: MIT
"""`jgctop heap` while the JVM collects, and while its program changes what is being read."""
import os
import re
import signal
from pathlib import Path

import pytest

import cores
import jdks
from heaps import Holders, Snapshot, snapshot
from jgctop import Jgctop, complaint
from process import until

pytestmark = pytest.mark.root

COUNT = 30000
KEPT = (f"map={COUNT}", f"list={COUNT}")
YOUNG = ("-Xmx256m", "-Xmn16m")
# Each collector on one JDK, and all of them on different ones as far as there are any.
PAIRS = [pairs[index % len(pairs)] for index, collector in enumerate(jdks.STOPPING)
         if (pairs := jdks.combinations([collector]))]
each_collector = pytest.mark.parametrize("jdk, collector", PAIRS, ids=str)


def start(scope, jdk, flags, *modes, **popen):
    return Holders(scope, jdk, flags, *modes, main="HeapLoad", **popen)


def retained(seen, field):
    return sum(holder["retained"] for holder in seen.holders
               if holder["path"][0] == f"static HeapLoad.{field}")


def counts(seen):
    return seen.objects("HeapLoad$Mapped"), seen.objects("HeapLoad$Listed")


def snapshot_where(jvm, condition, what):
    seen = []
    until(lambda: seen.append(snapshot(jvm.pid)) or condition(seen[-1]), what)
    return seen[-1]


def spanning_a_collection(jvm):
    return snapshot_where(jvm, lambda seen: seen.totals["collections"] and not seen.totals["exact"],
                          "a collection during a snapshot")


def assert_nothing_invented(seen):
    assert max(counts(seen)) <= COUNT
    assert seen.totals["partial"] == bool(seen.totals["why"])
    assert seen.totals["partial"] or counts(seen) == (COUNT, COUNT)


@each_collector
def test_young_collections_leave_untouched_objects_exact(scope, jdk, collector):
    jvm = start(scope, jdk, (*collector.flags, *YOUNG), *KEPT)
    at_rest = snapshot(jvm.pid)
    jvm.add("garbage=100", "turnover=5000")
    seen = spanning_a_collection(jvm)
    assert counts(at_rest) == counts(seen) == (COUNT, COUNT) and not seen.totals["partial"]
    for field in ("map", "list"):
        assert retained(seen, field) == pytest.approx(retained(at_rest, field), rel=0.02)
        assert retained(seen, field) > 40 * COUNT


def test_mixed_collections_and_a_replaced_array_lose_nothing(scope, jdk, tmp_path):
    log = tmp_path / "gc.log"
    flags = (*jdks.G1.flags, *YOUNG, "-XX:MaxTenuringThreshold=0", f"-Xloggc:{log}",
             "-XX:InitiatingHeapOccupancyPercent=1", "-XX:G1HeapWastePercent=0")
    jvm = start(scope, jdk, flags, "turnover=20000", "garbage=100", *KEPT, "regrow=20")

    def mixed():
        return len(re.findall(r"\(mixed\)", log.read_text(), re.IGNORECASE))

    def spans_a_mixed_collection():
        before, seen = mixed(), snapshot(jvm.pid)
        assert_nothing_invented(seen)
        return mixed() > before and not seen.totals["partial"]

    until(mixed, "a mixed collection")
    until(spans_a_mixed_collection, "a mixed collection during a snapshot")


@each_collector
def test_what_full_collections_move_is_never_shown(scope, jdk, collector):
    jvm = start(scope, jdk, (*collector.flags, "-Xmx256m"), "turnover=2000", *KEPT, "full=20")
    seen = spanning_a_collection(jvm)
    assert_nothing_invented(seen)
    assert seen.holders[0]["path"][0].startswith("static HeapLoad.")


@pytest.mark.parametrize("collector", (jdks.SERIAL, jdks.G1), ids=str)
def test_a_jvm_that_does_little_but_collect_shows_its_leak(scope, jdk, collector):
    jvm = start(scope, jdk, (*collector.flags, "-Xmx32m"), *KEPT, "exhaust=1500")

    def names_the_leak(seen):
        assert_nothing_invented(seen)
        is_first = seen.holders[0]["path"][0] == "static HeapLoad.leak"
        # On a starved machine, a partial result may lack most of the list.
        assert is_first or seen.totals["partial"]
        return is_first and seen.totals["collections"]

    snapshot_where(jvm, names_the_leak, "the leak's holder")


def test_a_core_from_amid_full_collections_is_right_or_refused(scope, jdk, tmp_path):
    jvm = start(scope, jdk, (*jdks.SERIAL.flags, *cores.SMALL), "turnover=2000", *KEPT, "full=0",
                **cores.launch_options(scope, tmp_path))
    jgctop = Jgctop(scope, "heap", "--json", cores.by_kernel(jvm.pid))
    if jgctop.wait():
        assert "full collection was moving objects" in complaint(jgctop)
    else:
        assert_nothing_invented(Snapshot(jgctop.records()))


def test_a_map_that_is_resized_keeps_its_entries(scope, jdk):
    seen = snapshot(start(scope, jdk, (*jdks.G1.flags, "-Xmx256m"), *KEPT, "grow=200").pid)
    assert seen.totals["partial"] or counts(seen)[0] == pytest.approx(COUNT, rel=0.02)
    assert seen.holders[0]["path"][0] == "static HeapLoad.map"


def test_a_busy_queue_keeps_its_backlog_or_is_said_to_lack_it(scope, jdk):
    def has_backlog(seen):
        return seen.objects("HeapLoad$Queued") == pytest.approx(200000, rel=0.1)

    # On a loaded machine the consumer gains on some snapshots.
    jvm = start(scope, jdk, (*jdks.G1.flags, "-Xmx256m"), "queue=200000")
    seen = snapshot_where(jvm, has_backlog, "the backlog")
    assert seen.holders[0]["path"][0] == "static HeapLoad.queue"
    jvm.add("burst=100000")
    snapshot_where(jvm, lambda seen: has_backlog(seen) or "queue" in (seen.totals["why"] or ""),
                   "the backlog, or word of its loss")


@pytest.mark.parametrize("mode, length", [("chain", 10_000_000), ("scattered", 300_000)])
def test_a_long_list_is_read_whole(scope, jdk, mode, length):
    flags = (*jdks.SERIAL.flags, "-Xmx1g", "-Xmn400m")
    seen = snapshot(start(scope, jdk, flags, f"{mode}={length}").pid)
    assert seen.objects("HeapLoad$Link") == seen.holders[0]["objects"] == length
    assert not seen.totals["partial"]


def test_the_jvm_logs_no_safepoint_but_its_own(scope, tmp_path):
    log = tmp_path / "safepoints.log"
    newest = max(jdks.find_all(), key=lambda jdk: jdk.version)
    flags = (*jdks.SERIAL.flags, *YOUNG, f"-Xlog:safepoint:file={log}")
    spanning_a_collection(start(scope, newest, flags, *KEPT, "garbage=100"))
    operations = set(re.findall(r'Safepoint "(\w+)"', log.read_text()))
    assert {name for name in operations if "CollectForAllocation" not in name} <= {
        "Cleanup", "ICBufferFull"} and operations - {"Cleanup", "ICBufferFull"}


def test_a_jvm_that_is_killed_meanwhile_gives_a_partial_result_or_an_error(scope, jdk):
    jvm = start(scope, jdk, (*jdks.SERIAL.flags, "-Xmx1g", "-Xmn400m"), "chain=10000000")
    jgctop = Jgctop(scope, "heap", "--json", jvm.pid)

    def resident():
        return int(Path(f"/proc/{jgctop.pid}/statm").read_text().split()[1]) * os.sysconf(
            "SC_PAGE_SIZE")

    until(lambda: resident() > 30 << 20, "the graph to grow")
    jgctop.signal(signal.SIGSTOP)
    jvm.process.signal(signal.SIGKILL)
    jvm.process.wait()
    jgctop.signal(signal.SIGCONT)
    if jgctop.wait():
        assert "ended" in complaint(jgctop)
        return
    seen = Snapshot(jgctop.records())
    assert not seen.totals["exact"] and seen.objects("HeapLoad$Link") <= 10_000_000
    assert seen.objects("HeapLoad$Link") == 10_000_000 or "ended" in seen.totals["why"]
