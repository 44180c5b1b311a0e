# SPDX-License-Identifier: MIT
"""promoted against the collections' own figures, and a program that hoards one class."""
import signal
from collections import Counter

import pytest

import jdks
from jgctop import Jgctop, attach, complaint
from jvm import Jvm

pytestmark = pytest.mark.root

HEAP = ("-Xms256m", "-Xmx256m", "-Xmn32m", "-XX:SurvivorRatio=4", "-XX:MaxTenuringThreshold=1")
LAYOUTS = [("-XX:-UseCompressedOops", "-XX:-UseCompressedClassPointers"),
           ("-XX:+UseCompactObjectHeaders",), ("-XX:ObjectAlignmentInBytes=16",)]


def run(scope, jvm, *commands):
    """Lets each collection be read before the next."""
    promoted = attach(scope, "promoted", jvm, "--json")
    for command in commands:
        for _ in range(-jvm.run("count") + jvm.run(command)):
            promoted.expect_record("promotion")
    return promoted.interrupt().records()


def check_sums(seen, has_filler):
    classes = Counter()
    for record in seen.of("promotion_class"):
        classes[record["seq"]] += record["bytes"]
    read = [record for record in seen.of("promotion") if record["method"] == "read"]
    assert len(read) >= 3 and sum(record["promoted"] for record in read) > 500_000
    for record in seen.of("promotion"):
        if record["method"] in ("read", "sampled"):
            assert classes[record["seq"]] + record["filler"] == record["promoted"], record
            assert has_filler or not record["filler"]
    assert sum(row["bytes"] for row in seen.of("promoted")) + seen.summary["filler"] == \
        seen.summary["promoted"]


def check_hoard(scope, jdk, collector, flags=()):
    jvm = Jvm(scope, jdk, (*collector.flags, *HEAP, *flags), ["hoard 1 0", "gc", "churn 3"])
    seen = run(scope, jvm, *["hoard 6000 2400"] * 12, "churn 1", "churn 1")
    first, *rest = seen.of("promoted")
    assert (first["class"], first["objects"]) == ("Mix$Kept", pytest.approx(72000, rel=0.01))
    assert (first["alloc_percent"] or 0) < 4 and first["percent"] > 90
    assert not [row for row in rest if "Filler" in row["class"]
                or (row["class"] == "int[]" and row["percent"] > 1)]
    assert seen.summary["due_only"] == (collector.name == "cms")
    if collector.name != "cms":
        check_sums(seen, has_filler=collector.name != "serial")


@jdks.each_pair(jdks.STOPPING)
def test_a_rare_class_that_lives_comes_first(scope, jdk, collector):
    check_hoard(scope, jdk, collector)


@pytest.mark.parametrize("layout", LAYOUTS, ids=" ".join)
@pytest.mark.parametrize("collector", [jdks.SERIAL, jdks.PARALLEL, jdks.G1], ids=str)
def test_every_layout_of_objects(scope, collector, layout):
    newest = max(jdks.find_all(), key=lambda jdk: jdk.version)
    check_hoard(scope, newest, collector, ("-XX:+IgnoreUnrecognizedVMOptions", "-Xlog:disable",
                                           "-Xshare:off", *layout))


@jdks.each_pair((jdks.PARALLEL, jdks.G1))
def test_filler_is_told_from_objects_promoted_straight_from_eden(scope, jdk, collector):
    jvm = Jvm(scope, jdk, (*collector.flags, *HEAP, "-XX:MaxTenuringThreshold=0"),
              ["gc", "churn 2"])
    seen = run(scope, jvm, *["keep a 3000", "churn 1"] * 4)
    check_sums(seen, has_filler=True)
    assert seen.of("promoted")[0]["percent"] > 98


@jdks.each_pair(jdks.STOPPING)
def test_a_reading_that_was_overtaken_is_dropped_and_counted(scope, jdk, collector):
    jvm = Jvm(scope, jdk, (*collector.flags, *HEAP), ["gc"])
    promoted = attach(scope, "promoted", jvm, "--json")
    promoted.signal(signal.SIGSTOP)
    jvm.run("hoard 20000 0", "churn 3", "gc")
    promoted.signal(signal.SIGCONT)
    seen = promoted.interrupt().records()
    assert seen.summary["overtaken"] >= 3 and not seen.of("promoted")


@jdks.each_pair([jdks.G1])
def test_young_collections_do_not_overtake_each_other_on_g1(scope, jdk, collector):
    jvm = Jvm(scope, jdk, (*collector.flags, *HEAP), ["hoard 1 0", "gc", "churn 3"])
    promoted = attach(scope, "promoted", jvm, "--json")
    promoted.signal(signal.SIGSTOP)
    collections = -jvm.run("count") + jvm.run("hoard 72000 2400", "churn 2")
    promoted.signal(signal.SIGCONT)
    seen = promoted.interrupt().records()
    assert (seen.summary["sampled"], seen.summary["overtaken"]) == (collections, 0)
    assert [record["seq"] for record in seen.of("promotion")] == list(range(1, collections + 1))
    first = seen.of("promoted")[0]
    assert (first["class"], first["objects"]) == ("Mix$Kept", pytest.approx(72000, rel=0.01))


def test_lines_have_no_placeholder_and_no_wrong_plural(scope, jdk):
    jvm = Jvm(scope, jdk, ("-XX:+UseG1GC", *HEAP, "-XX:+ExplicitGCInvokesConcurrent",
                           "-XX:G1HeapWastePercent=0"),
              ["keep a 30000", "keep b 30000", "churn 3", "thin a", "thin b"])
    one, every = attach(scope, "promoted", jvm, "--count", 1), attach(scope, "promoted", jvm)
    jvm.run("churn 1")
    assert "promoted in 1 collection scanned" in " ".join(one.text())
    jvm.run("gc", "churn 6")
    mixed = [line for line in every.interrupt().text() if "(skipped)" in line]
    assert mixed and not [line for line in mixed if "- promoted" in line]


def test_heavy_promotion_is_sampled(scope, jdk):
    jvm = Jvm(scope, jdk, ("-XX:+UseSerialGC", "-Xms2g", "-Xmx2g", "-Xmn900m",
                           "-XX:SurvivorRatio=30", "-XX:MaxTenuringThreshold=0"))
    seen = run(scope, jvm, "hoard 30000000 0", "churn 1")
    assert seen.summary["sampled"] == 1
    assert seen.of("promoted")[0]["objects"] == pytest.approx(30_000_000, rel=0.01)


def test_no_command_causes_a_safepoint(scope, jdk, tmp_path):
    log = tmp_path / "safepoints.log"
    jvm = Jvm(scope, jdk, ("-XX:+UseSerialGC", *HEAP, f"-Xlog:safepoint:file={log}", "-Xint",
                           "-XX:+UnlockDiagnosticVMOptions", "-XX:GuaranteedSafepointInterval=0"))
    before = len(log.read_text().splitlines())
    watchers = [attach(scope, command, jvm, "--json") for command in ("alloc", "promoted", "top")]
    collections = jvm.churn(3)
    for watcher in watchers:
        watcher.interrupt().text()
    assert len(log.read_text().splitlines()) - before == collections


def test_a_collector_that_it_cannot_read_is_refused(scope):
    jdk, collector = jdks.combinations(jdks.CONCURRENT)[0]
    assert "Serial" in complaint(Jgctop(scope, "promoted", Jvm(scope, jdk, collector.flags).pid))
