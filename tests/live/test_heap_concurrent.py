# SPDX-License-Identifier: MIT
"""`jgctop heap` on ZGC and Shenandoah, which move objects while the application runs."""
import pytest

import confine
import cores
import jdks
from heaps import Holders, class_histogram, path_of, snapshot
from jgctop import records
from process import until

KEPT = 64_000
LOCALS = 4_000
EXPECTED = {"Scattered$Kept": KEPT, "Scattered$Leaf": KEPT, "Scattered$Local": 2 * LOCALS,
            "Scattered$Kept[]": 1}
SLEEPER = "a sleeper among garbage"

FIRST_ZGC = jdks.Collector("zgc", "zgc", ("-XX:+UnlockExperimentalVMOptions", "-XX:+UseZGC"),
                           range(11, 15), generational=False, optional=True)
PAIRS = jdks.combinations((FIRST_ZGC, *jdks.CONCURRENT))
# The newest JDK for each collector.
NEWEST = list({collector.id: (jdk, collector) for jdk, collector in
               sorted(PAIRS, key=lambda pair: pair[0].version)}.values())


def each(pairs):
    return pytest.mark.parametrize("jdk, collector", pairs, ids=str)


def start(scope, jdk, collector, *flags, **options):
    """Its last cycle relocates what is kept, and nothing follows the references afterwards."""
    # With a smaller heap, ZGC would run further cycles to warm up.
    return Holders(scope, jdk, ("-Xmx1g", "-XX:TieredStopAtLevel=1", *collector.flags, *flags),
                   f"sleeper={LOCALS}", f"virtual={LOCALS}", f"keep={KEPT}", "gc", "drop", "gc",
                   main="Scattered", **options)


def counts(taken):
    return {name: taken.objects(name) for name in EXPECTED}


def leading_size(taken):
    assert "static Scattered.kept" in path_of(taken.holders[0])
    return taken.holders[0]["retained"]


@each(PAIRS)
def test_an_idle_jvm_has_the_objects_of_its_own_histogram(scope, jdk, collector):
    compact = ["-XX:+UseCompactObjectHeaders"] * (jdk.version >= 25 and collector.generational)
    jvm = start(scope, jdk, collector, *compact)
    taken = snapshot(jvm.pid)
    assert counts(taken) == EXPECTED
    assert taken.totals["exact"]
    assert SLEEPER in [thread["name"] for thread in records("stacks", jvm.pid)]

    # The first one starts the attach listener.
    class_histogram(jdk, jvm.pid)
    jvm.add("gc", "gc")
    theirs = class_histogram(jdk, jvm.pid)
    ours = snapshot(jvm.pid).histogram()
    assert {name: (ours.get(name), size) for name, size in theirs.items()
            if ours.get(name) != size} == {}


@each(PAIRS)
def test_cycles_during_the_read_leave_untouched_classes_exact(scope, jdk, collector, tmp_path):
    log = tmp_path / "gc.log"
    jvm = start(scope, jdk, collector, f"-Xlog:gc:file={log}")
    idle = leading_size(snapshot(jvm.pid))
    jvm.add("churn=100000", "cycles=50")
    lines = len(log.read_text().splitlines())
    until(lambda: len(log.read_text().splitlines()) > lines + 2, "the cycles to start")
    for _ in range(2):
        taken = snapshot(jvm.pid)
        assert counts(taken) == EXPECTED
        assert leading_size(taken) == pytest.approx(idle, rel=0.02)


@each(NEWEST)
def test_a_core_file_has_what_the_jvm_had(scope, jdk, collector, tmp_path):
    jvm = start(scope, jdk, collector, *cores.SMALL, **cores.launch_options(scope, tmp_path))
    assert counts(snapshot(cores.by_kernel(jvm.pid))) == EXPECTED


@pytest.mark.root
@each(NEWEST)
def test_it_needs_no_symbol_and_no_counter(scope, jdk, collector, tmp_path):
    jvm = start(scope, jdk, collector, "-XX:-UsePerfData",
                inside=confine.stripped_copy(jdk, tmp_path))
    assert counts(snapshot(jvm.pid)) == EXPECTED
