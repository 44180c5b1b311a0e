# SPDX-License-Identifier: MIT
"""alloc on programs that mislead a sampler at TLAB refills, and the agreement of its figures."""
import re
from collections import Counter

import pytest

import jdks
from jgctop import attach, output, records
from jvm import Jvm, Workload
from paths import CLASSES
from process import Process

pytestmark = pytest.mark.root

# Such a TLAB holds an even number of 24-byte objects, so only every other one of a loop ends one.
FIXED_TLABS = ("-XX:+UseSerialGC", "-XX:TLABSize=262152", "-XX:-ResizeTLAB")
SHENANDOAH = [collector for collector in jdks.CONCURRENT if collector.name == "shenandoah"]


def start(scope, jdk, flags, *arguments):
    process = scope.enter_context(Process([jdk.java, "-Xms256m", "-Xmx256m", *flags, "-cp", CLASSES,
                                           "Patterns", *arguments]))
    return Workload(process, process.stdout)


def shares(seen, key):
    percent = Counter()
    for record in seen.of("alloc"):
        percent[key(record)] += 100 * record["bytes"] / seen.summary["allocated"]
    return percent


def check_sites(jvm):
    seen = records("alloc", "--by", "stack", "--duration", "2s", jvm.pid)
    sites = shares(seen, lambda site: (site["stack"] or [None])[0])
    assert (sites["Patterns.most"], sites["Patterns.rest"]) == pytest.approx((75, 25), abs=3)


@pytest.mark.parametrize("pattern", ["sizes", "classes"])
def test_sites_in_a_fixed_order_have_their_shares(scope, jdk, pattern):
    check_sites(start(scope, jdk, jdks.G1.flags, pattern))


@jdks.each_jdk
def test_sites_of_one_class_and_size_too(scope, jdk):
    check_sites(start(scope, jdk, FIXED_TLABS, "alike"))


def test_sites_on_shenandoah_too(scope):
    jdk, collector = jdks.combinations(SHENANDOAH)[0]
    check_sites(start(scope, jdk, collector.flags, "sizes"))


@pytest.mark.parametrize("tlabs", ["-XX:+UseTLAB", "-XX:-UseTLAB"])
def test_bytes_have_their_classes_while_the_probes_are_out(scope, jdk, tlabs):
    jvm = start(scope, jdk, (*jdks.G1.flags, "-Xmn24m", tlabs), "classes", "with workers")
    seen = records("alloc", "--duration", "2s", jvm.pid)
    classes = shares(seen, lambda record: record["class"])
    first, second = classes["Patterns$First"], classes["Patterns$Second"]
    assert seen.summary["throttled"]
    assert first + second + classes["int[]"] > 98
    assert first / (first + second) == pytest.approx(0.75, abs=0.05)


def test_a_thread_that_never_fills_its_tlab_has_its_classes(scope, jdk):
    jvm = Jvm(scope, jdk, ("-XX:+UseSerialGC", "-Xmn200m", "-XX:TLABSize=20m", "-XX:-ResizeTLAB"),
              ["hoard 1 0", "gc", "hoard 1 0"])
    alloc = attach(scope, "alloc", jvm, "--json")
    jvm.run("hoard 50000 0")
    seen = alloc.interrupt().records()
    assert shares(seen, lambda record: record["class"])["Mix$Kept"] > 90


def test_every_view_of_one_run_adds_up_to_the_same_total(scope, jdk, tmp_path):
    run = tmp_path / "run.jgc"
    jvm = start(scope, jdk, (*jdks.G1.flags, "-Xmn24m"), "classes", "with workers")
    output("record", "-o", run, "--alloc", "--stacks", "--duration", "1500ms", jvm.pid)
    summary = records("alloc", run).summary
    seconds = summary["elapsed_ns"] / 1e9
    assert summary["alloc_rate"] == pytest.approx(summary["allocated"] / seconds, abs=1)
    for view in ("class", "thread", "stack"):
        rows = records("alloc", "--by", view, run).of("alloc")
        assert sum(row["bytes"] for row in rows) == summary["allocated"] > 0, view
        for row in rows if view != "stack" else ():
            assert row["rate"] == pytest.approx(row["bytes"] / seconds, abs=1)
            assert row["percent"] == pytest.approx(100 * row["bytes"] / summary["allocated"],
                                                   abs=0.06)

    text = output("alloc", "--by", "thread", run)
    more, rest = next(found.groups() for line in text
                      if (found := re.fullmatch(r"and ([\d,]+) more, with (\S+)", line)))
    threads = records("alloc", "--by", "thread", run).of("alloc")
    hidden = threads[-int(more.replace(",", "")):]
    assert float(rest[:-1]) * 1024 ** " KMG".index(rest[-1]) == \
        pytest.approx(sum(row["bytes"] for row in hidden), rel=0.01)
