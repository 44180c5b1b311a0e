# SPDX-License-Identifier: MIT
"""`jgctop heap` on objects that only threads' frames hold."""
import pytest

import cores
import jdks
from heaps import Holders, class_histogram, snapshot

WAYS = ("parked", "sleeping", "blocked", "reading", "spinning")
KINDS = ("Live", "Unread", "Stale", "Operand", "Locked")
# No collection runs until one is asked for, so what is in a stale slot is still an object.
FLAGS = ("-Xmn32m", "-Xbatch", "-XX:CompileCommand=quiet",
         "-XX:CompileCommand=exclude,Locals::await", "-XX:CompileCommand=dontinline,Locals::pass",
         "-XX:CompileCommand=inline,Locals::hold")
TIERS = {"interpreter": "-XX:CompileCommand=exclude,Locals::hold",
         "c1": "-XX:TieredStopAtLevel=1", "c2": "-XX:-TieredCompilation"}
HEAPS = {"interpreter": jdks.SERIAL.flags, "c1": (*jdks.PARALLEL.flags, "-XX:-UseCompressedOops"),
         "c2": jdks.G1.flags}
# Each JDK and each collector meets both kinds of frame.
WITH_VIRTUAL_THREADS = [
    (jdk, collector, "c2" if (jdk.version == 21) == (collector is jdks.G1) else "interpreter")
    for jdk, collector in jdks.combinations((jdks.G1, *jdks.CONCURRENT))
    if jdk.version >= 21 and collector.id in ("g1", "genzgc")]


def start(scope, jdk, tier, *words, flags=(), **options):
    warm = () if tier == "interpreter" else ("warm",)
    return Holders(scope, jdk, (*FLAGS, TIERS[tier], *flags), *warm, *words, main="Locals",
                   **options)


def counts(heap):
    return {kind: heap.objects(f"Locals${kind}") for kind in KINDS}


def counts_by_jvm(jdk, jvm):
    histogram = class_histogram(jdk, jvm.pid)
    return {kind: histogram.get(f"Locals${kind}", (0,))[0] for kind in KINDS}


def expected_counts(tier, threads):
    return {"Live": threads, "Unread": threads if tier == "interpreter" else 0, "Stale": 0,
            "Operand": threads, "Locked": threads}


def assert_held(heap, thread, method):
    assert f"local of thread {thread} in {method}" in [holder["path"][0] for holder in heap.holders]


@pytest.mark.root
@jdks.each_jdk
@pytest.mark.parametrize("tier", TIERS)
def test_live_slots_hold_and_stale_slots_do_not(scope, jdk, tier):
    jvm = start(scope, jdk, tier, *WAYS, flags=HEAPS[tier])
    heap = snapshot(jvm.pid, "--class", "Locals$Live")

    assert counts(heap) == expected_counts(tier, len(WAYS)) == counts_by_jvm(jdk, jvm)
    for way in WAYS:
        assert_held(heap, way, "Locals.hold")
    if tier == "c2":
        jvm.add("deoptimize")
        assert counts(snapshot(jvm.pid)) == counts(heap)


@pytest.mark.root
def test_the_outermost_of_ten_thousand_frames_holds(scope, jdk):
    jvm = start(scope, jdk, "interpreter", "deep-parked", "deep-spinning", flags=("-Xint",))
    heap = snapshot(jvm.pid, "--class", "Locals$Live")

    assert_held(heap, "deep-parked", "Locals.descend")
    assert_held(heap, "deep-spinning", "Locals.descend")


@pytest.mark.root
@pytest.mark.parametrize("tier", ("c1", "c2"))
def test_a_busy_thread_is_named_with_the_method_that_has_the_list(scope, jdk, tier):
    heap = snapshot(start(scope, jdk, tier, "batch").pid)

    assert heap.holders[0]["path"] == ["local of thread batch-3 in Locals$Export.collect",
                                       "java.util.ArrayList.elementData"]


def test_a_core_file_has_the_locals_of_waiting_and_running_threads(scope, jdk, tmp_path):
    jvm = start(scope, jdk, "c2", *WAYS, flags=cores.SMALL, **cores.launch_options(scope, tmp_path))
    heap = snapshot(cores.by_kernel(jvm.pid), "--class", "Locals$Live")

    assert counts(heap) == expected_counts("c2", len(WAYS))
    assert_held(heap, "spinning", "Locals.hold")


@pytest.mark.root
@pytest.mark.parametrize("jdk, collector, tier", WITH_VIRTUAL_THREADS, ids=str)
def test_virtual_threads_hold_their_locals_before_and_after_a_collection(scope, jdk, collector,
                                                                         tier):
    words = ("virtual-parked", "virtual-sleeping", "virtual-blocked", "virtual-spinning")
    jvm = start(scope, jdk, tier, *words,
                flags=(*collector.flags, "-Djdk.virtualThreadScheduler.parallelism=4"))
    expected = expected_counts(tier, len(words))

    assert counts(snapshot(jvm.pid)) == expected == counts_by_jvm(jdk, jvm)
    jvm.add("gc")
    assert counts(snapshot(jvm.pid)) == expected
