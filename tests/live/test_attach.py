# SPDX-License-Identifier: MIT
"""Attaching to a running JVM and leaving it again."""
import signal

import pytest

import gclog
import jdks
import procfs
import recipes
from compare import assert_same_collections
from jgctop import Records, watch
from jvm import TINY_COLLECTIONS, Jvm
from process import until

pytestmark = pytest.mark.root

both_ways_to_attach = pytest.mark.parametrize("attach", [[], ["--attach", "perf"]],
                                              ids=["default", "perf"])


@pytest.mark.parametrize("jdk", jdks.find_all(), ids=str)
def test_late_attach_sees_exactly_the_collections_after_it(scope, jdk, tmp_path):
    log = tmp_path / "gc.log"
    jvm = Jvm(scope, jdk, [*TINY_COLLECTIONS, *gclog.flags(jdk, log)])
    missed = jvm.run("keep early 4096", "churn 20")
    jgctop = watch(scope, jvm, "--json")
    jvm.run("keep late 4096", "churn 20")
    jvm.exit()
    assert_same_collections(jgctop.records().collections(), gclog.Log(log).collections[missed:])


def test_attach_amid_collections_reports_only_whole_ones(scope, jdk):
    jvm = Jvm(scope, jdk, TINY_COLLECTIONS, first=["churn-every 1"])
    for source in jdk.sources * 5:
        records = watch(scope, jvm, "--json", "--count", 5, "--source", source).records()
        assert len(records.of("gc")) == records.summary["young"] == 5
        for record in records.collections():
            assert record["before"]["eden"] > record["capacity"]["eden"] * 0.9, record
            assert record["after"]["eden"] == 0, record
            assert record["before"]["old"] <= record["after"]["old"], record


@both_ways_to_attach
def test_ctrl_c_prints_the_summary_and_removes_the_probes(scope, jdk, attach):
    jvm = Jvm(scope, jdk, TINY_COLLECTIONS)
    jgctop = watch(scope, jvm, "--json", *attach)
    collections = jvm.churn(10)
    assert jgctop.interrupt().records().summary["young"] == collections
    until(lambda: not procfs.is_probed(jvm.pid), "the probes to go")
    jvm.run("churn 10")


@both_ways_to_attach
def test_kill_9_leaves_the_jvm_running_with_no_probe(scope, jdk, attach):
    jvm = Jvm(scope, jdk, TINY_COLLECTIONS, first=["churn-every 1"])
    assert not procfs.is_probed(jvm.pid)
    jgctop = watch(scope, jvm, "--json", *attach)
    jgctop.expect_record("gc")
    assert procfs.is_probed(jvm.pid)
    jgctop.signal(signal.SIGKILL)
    jgctop.wait()
    until(lambda: not procfs.is_probed(jvm.pid), "the probes to go")
    jvm.run("churn 100")
    assert jvm.exit() == 0


def test_duration_ends_the_watch_of_an_idle_jvm(scope, jdk):
    records = watch(scope, Jvm(scope, jdk), "--json", "--duration", "100ms").records()
    assert (records.summary["young"], records.summary["pause_p50_ns"]) == (0, None)


def test_killed_jvm_ends_the_watch_with_a_summary(scope, jdk):
    jvm = Jvm(scope, jdk, TINY_COLLECTIONS)
    jgctop = watch(scope, jvm, "--json")
    jvm.run("churn 3")
    jvm.signal(signal.SIGKILL)
    assert jgctop.records().summary["young"] >= 3


def test_stopped_jgctop_counts_its_loss_and_recovers(scope, jdk):
    jvm = Jvm(scope, jdk, TINY_COLLECTIONS)
    jgctop = watch(scope, jvm, "--json")
    start = jvm.run("count")
    jgctop.signal(signal.SIGSTOP)
    jvm.run("churn 5000")
    jgctop.signal(signal.SIGCONT)

    def recovered():
        types = [record["type"] for record in Records(jgctop.stdout.lines)]
        return "lost" in types and "gc" in types[types.index("lost"):]

    recipes.repeat_until(jvm, "churn 10", recovered)
    collections = jvm.run("count") - start
    records = jgctop.interrupt().records()
    summary = records.summary
    assert summary["lost"] == sum(lost["events"] for lost in records.of("lost"))
    assert 0 < summary["lost_collections"] == collections - summary["young"]
    assert [r for r in records.collections() if r["after"]["eden"] != 0] == []


def test_second_jgctop_keeps_watching_when_the_first_leaves(scope, jdk):
    jvm = Jvm(scope, jdk, TINY_COLLECTIONS)
    first, second = watch(scope, jvm, "--json"), watch(scope, jvm, "--json")
    start, middle = jvm.run("count"), jvm.run("churn 10")
    assert first.interrupt().records().summary["young"] == middle - start
    end = jvm.run("churn 10")
    assert second.interrupt().records().summary["young"] == end - start


@both_ways_to_attach
def test_another_jvm_on_the_same_libjvm_is_neither_seen_nor_probed(scope, jdk, attach):
    watched, other = Jvm(scope, jdk, TINY_COLLECTIONS), Jvm(scope, jdk, TINY_COLLECTIONS)
    jgctop = watch(scope, watched, "--json", *attach)
    assert not procfs.is_probed(other.pid)
    other.run("churn 50")
    collections = watched.churn(7)
    assert jgctop.interrupt().records().summary["young"] == collections
