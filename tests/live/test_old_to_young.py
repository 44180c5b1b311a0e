# SPDX-License-Identifier: MIT
"""Old gen's references into young, against a walk of all of old and the program's own count."""
import statistics

import pytest

import jdks
from process import until
from young_gen import YOUNG, Reader, start

# Dead objects that a full collection leaves in place have stale references, and no card.
HEAP = ("-Xms160m", "-Xmx160m", "-Xmn16m", "-XX:MarkSweepDeadRatio=0")
NODES = 100_000  # which makes an array humongous


def finds_all(reader, held):
    """The JVM's own threads may store a reference, or refine a card, between two readings."""
    def agree():
        cards, scan = reader.cards(), reader.scan()
        return (sorted(cards["references"]) == sorted(scan["references"])
                and cards["weights"][YOUNG] == held and not cards["is_partial"])
    until(agree, f"the cards to have all {held} references")


def check_every_stage(jvm, reader):
    """All of old is read only where the cards cannot be."""
    def check(held, most_share):
        finds_all(reader, held)
        until(lambda: reader.cards()["bytes_read"] < most_share * reader.state()["old"],
              "a reading of the cards alone")
    check(jvm.run("store 10"), 0.1)
    held = jvm.run("store 200")
    jvm.run("churn 1")
    check(held, 0.2)
    # G1 refines these, from the card table into its remembered sets.
    check(jvm.run("store 2500"), 0.8)


def eager_refinement(jdk):
    if jdk.version >= 20:
        return ["-XX:G1RSetUpdatingPauseTimePercent=0"]
    return ["-XX:-G1UseAdaptiveConcRefinement", "-XX:G1ConcRefinementGreenZone=1",
            "-XX:G1ConcRefinementYellowZone=2", "-XX:G1ConcRefinementRedZone=3"]


@jdks.each_pair(jdks.STOPPING)
def test_cards_have_every_reference(scope, jdk, collector):
    refinement = eager_refinement(jdk) if collector is jdks.G1 else []
    jvm = start(scope, jdk, [*collector.flags, *HEAP, *refinement], NODES)
    check_every_stage(jvm, Reader(scope, jvm))


@pytest.mark.parametrize("flag", ["-XX:-UseCompressedOops", "-XX:ObjectAlignmentInBytes=32"])
def test_other_object_layouts(scope, jdk, flag):
    jvm = start(scope, jdk, [*jdks.G1.flags, *HEAP, flag], NODES)
    check_every_stage(jvm, Reader(scope, jvm))


def test_a_sample_weighs_as_much_as_the_whole(scope, jdk):
    jvm = start(scope, jdk, [*jdks.G1.flags, *HEAP], NODES)
    reader = Reader(scope, jvm)
    held = jvm.run("store 15000")
    budget_us = reader.cards()["cpu_ns"] // 4000
    samples = [reader.cards(budget_us) for _ in range(9)]
    assert statistics.median(len(sample["references"]) for sample in samples) < 0.6 * held
    weights = [sample["weights"].get(YOUNG, 0) for sample in samples]
    assert statistics.median(weights) == pytest.approx(held, rel=0.2)


def test_all_of_old_is_searched_on_an_unknown_release(scope, jdk):
    jvm = start(scope, jdk, [*jdks.G1.flags, *HEAP], NODES)
    reader = Reader(scope, jvm, 99)
    held = jvm.run("store 10")
    assert reader.cards(1000)["is_partial"]
    finds_all(reader, held)


@jdks.each_jdk
def test_garbage_takes_bounded_time_and_spoils_no_later_reading(scope, jdk):
    jvm = start(scope, jdk, [*jdks.G1.flags, *HEAP, *eager_refinement(jdk)], NODES)
    reader = Reader(scope, jvm)
    held = jvm.run("store 300")
    jvm.run("churn 1")
    finds_all(reader, held)
    for one_in in (20, 200, 2000):
        reader.garble(one_in)
        for _ in range(3):
            assert reader.cards(5000)["cpu_ns"] < 1e9
            assert reader.state()["eden_limit"] <= 160 << 20
    reader.garble(0)
    finds_all(reader, held)
