# SPDX-License-Identifier: MIT
"""`jgctop heap` on ZGC and Shenandoah, which move objects while the application runs."""
import re

import pytest

import confine
import cores
import jdks
import procfs
from heaps import Holders, Snapshot, class_histogram, path_of, snapshot
from jgctop import Jgctop, complaint, records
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
    assert not taken.totals["partial"]
    assert SLEEPER in [thread["name"] for thread in records("stacks", jvm.pid)]

    # The first one starts the attach listener.
    class_histogram(jdk, jvm.pid)
    jvm.add("gc", "gc")
    # JDK 11's histogram adds an address to the name of a lambda's class.
    theirs = class_histogram(
        jdk, jvm.pid, lambda name: re.sub("/0x.*", "", name) if jdk.version < 15 else name)
    ours = snapshot(jvm.pid).histogram()
    assert {name: (ours.get(name), size) for name, size in theirs.items()
            if ours.get(name) != size} == {}


def read_unless_starved(scope, jvm):
    """On a loaded machine the cycles may leave it no time. It must then say so."""
    jgctop = Jgctop(scope, "heap", "--json", jvm.pid)
    if jgctop.wait():
        assert "collects too often" in complaint(jgctop)
        return None
    taken = Snapshot(jgctop.records())
    return None if taken.totals["partial"] else taken


@pytest.mark.root
@each(PAIRS)
def test_under_cycles_and_without_symbols_untouched_classes_are_exact(scope, jdk, collector,
                                                                      tmp_path):
    log = tmp_path / "gc.log"
    jvm = start(scope, jdk, collector, f"-Xlog:gc:file={log}", "-XX:-UsePerfData",
                inside=confine.stripped_copy(jdk, tmp_path))
    idle = leading_size(snapshot(jvm.pid))
    logged = log.stat().st_size
    jvm.add("churn=50000")
    for pause_ms in (80, 400, 2000, 10_000):
        jvm.add(f"cycles={pause_ms}")
        until(lambda: log.stat().st_size > logged, "the cycles to start")
        if taken := read_unless_starved(scope, jvm):
            break
    assert counts(taken) == EXPECTED
    assert leading_size(taken) == pytest.approx(idle, rel=0.02)


@each(NEWEST)
def test_a_core_file_has_what_the_jvm_had(scope, jdk, collector, tmp_path):
    jvm = start(scope, jdk, collector, *cores.SMALL, **cores.launch_options(scope, tmp_path))
    assert counts(snapshot(cores.by_kernel(jvm.pid))) == EXPECTED


@each([pair for pair in NEWEST if pair[1].id == "zgc"])
def test_a_heap_that_is_mapped_three_times_gets_no_more_resident(scope, jdk, collector):
    def resident_kb():
        return int(procfs.status(jvm.pid)["RssShmem"][0])

    # What is allocated during marking is touched through other views than the rest.
    jvm = Holders(scope, jdk, ("-Xmx2g", *collector.flags), "cycles=1", "keep=300000",
                  "cycles=1000000", "gc", "gc", main="Scattered")
    before = resident_kb()
    assert snapshot(jvm.pid).objects("Scattered$Kept") == 300_000
    assert resident_kb() <= before * 1.02
