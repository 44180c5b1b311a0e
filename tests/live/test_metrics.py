# SPDX-License-Identifier: MIT
"""The daemon's metrics and dumps, against `watch`, the JVM's beans and the JVM's log."""
import json
import signal
import subprocess
from collections import Counter

import pytest

import confine
import jdks
from alarms import Alarms
from daemon import Daemon
from jgctop import records, watch
from process import until

pytestmark = pytest.mark.root

TIMERS = ("jvm_gc_pause_seconds", "jvm_gc_concurrent_phase_time_seconds")
# A summary's fields, and their metrics.
COUNTS = dict(failures="gc_failures", refusals="gc_refusals", stalls="gc_allocation_stalls",
              out_of_memory="out_of_memory_errors", lost="lost_events",
              allocated="gc_memory_allocated_bytes", promoted="gc_memory_promoted_bytes")


def by_bean(metrics):
    counts = Counter()
    for timer in TIMERS:
        for labels, count in metrics.of(f"{timer}_count"):
            counts[labels["gc"], labels["action"]] += count
    return counts


@jdks.each_pair(jdks.STOPPING + jdks.CONCURRENT)
def test_names_and_labels_are_micrometers(scope, tmp_path, jdk, collector):
    daemon = Daemon(scope, tmp_path, "--micrometer", "--interval", "1s")
    jvm = daemon.start((*collector.flags, "-Xmx64m"), [f"record-beans {tmp_path}/beans"], jdk=jdk)
    daemon.await_line(f"watching pid {jvm.pid} ")
    pools, managers = (set(jvm.ask(question).split(",")) for question in ("pools", "managers"))

    def announced():
        lines = (tmp_path / "beans").read_text().split("\n")[:-1]
        return Counter((bean["manager"], bean["action"]) for bean in map(json.loads, lines))

    before = announced()
    jvm.run("garbage 300000", "gc")
    until(lambda: announced() - before, "the notifications")
    until(lambda: set(announced() - before) <= set(by_bean(daemon.metrics())), "every bean")
    metrics = daemon.metrics()
    # No bean reports these pauses of G1 and CMS.
    assert {gc for gc, action in by_bean(metrics) if "concurrent" not in action} <= managers
    assert {labels["id"] for labels, _ in metrics.of("jvm_memory_used_bytes", area="heap")} == pools
    for timer in TIMERS:
        for labels, count in metrics.of(f"{timer}_count"):
            total = metrics.sum(f"{timer}_sum", **labels)
            assert total / count - 1e-9 <= metrics.sum(f"{timer}_max", **labels) <= total
    assert not metrics.of("jgctop_memory_used_bytes") and metrics.of("jgctop_gc_failures_total")
    assert not metrics.of("jvm_memory_max_bytes", id="Metaspace")
    subprocess.run(["promtool", "check", "metrics"], input=daemon.get(), text=True, check=True)


@pytest.mark.parametrize("source", ("probes", "stripped", "counters"))
def test_metrics_agree_with_the_summary_and_what_is_unseen_is_absent(scope, jdk, tmp_path, source):
    options = ("--source", "counters") if source == "counters" else ()
    daemon = Daemon(scope, tmp_path, *options)
    jvm = daemon.start_watched(
        ("-XX:+UseG1GC", "-Xms64m", "-Xmx64m", "-Xmn24m", f"-Xlog:gc:file={tmp_path}/gc.log"),
        inside=confine.stripped_copy(jdk, tmp_path) if source == "stripped" else ())
    beside = watch(scope, jvm, "--json", *options)
    jvm.run("churn 3")
    jvm.send("keep all 99000")
    daemon.await_line("detached from")
    metrics = daemon.metrics()
    [history] = (daemon.folder / "history").iterdir()
    # Two that poll the counters catch different collections.
    summary = (records("watch", history) if options else beside.records()).summary
    for field, name in COUNTS.items():
        values = [value for _, value in metrics.of(f"jgctop_{name}_total")]
        assert values == ([] if summary[field] is None else [summary[field]]), field
    assert metrics.sum("jgctop_gc_pause_seconds_count") == \
        sum(summary[kind] for kind in ("young", "mixed", "full", "pauses"))
    recorded = records("watch", history).summary
    assert metrics.sum("jgctop_stopped_seconds_total") * 1e9 == \
        pytest.approx(recorded["pause_total_ns"] + (recorded["other_stop_ns"] or 0), rel=1e-3)
    assert "To-space exhausted" in (tmp_path / "gc.log").read_text() or jdk.version > 17
    for name in ("gc_failures", "out_of_memory_errors"):
        assert all(value > 0 for _, value in metrics.of(f"jgctop_{name}_total"))
    assert bool(metrics.of("jgctop_out_of_memory_errors_total")) == (source == "probes")


def test_a_crash_and_an_exit_on_out_of_memory_leave_dumps_and_a_deploy_none(scope, jdk, tmp_path):
    daemon = Daemon(scope, tmp_path, preexec_fn=confine.deny_pidfd_info)
    flags = (daemon.mark, "-Xmx16m", "-XX:+ExitOnOutOfMemoryError", "-XX:-CreateCoredumpOnCrash",
             f"-XX:ErrorFile={tmp_path}/hs_err.log")
    crashing, full, replaced = (Alarms(scope, jdk, flags) for _ in range(3))
    daemon.await_sum("jgctop_watched_jvms", 3)
    crashing.send("crash")
    full.send("exhaust 1")
    replaced.signal(signal.SIGTERM)
    daemon.await_sum("jgctop_watched_jvms", 0)
    metrics = daemon.metrics()
    assert [metrics.sum("jgctop_exits_total", reason=reason)
            for reason in ("exit", "error", "gone")] == [1, 2, 0]
    assert [metrics.sum(f"jgctop_{name}_total") for name in
            ("crashes", "out_of_memory_exits", "out_of_memory_errors")] == [1, 1, 1]
    assert {(dump["pid"], dump["trigger"], dump["crashed"])
            for dump in records("dumps", daemon.folder) if dump["trigger"] != "promotion_failure"
            } == {(crashing.pid, "death", True), (full.pid, "out_of_memory", False),
                  (full.pid, "death", False)}


def test_a_direct_buffer_that_cannot_be_had_is_counted_and_dumped(scope, jdk, tmp_path):
    daemon = Daemon(scope, tmp_path)
    jvm = Alarms(scope, jdk, (daemon.mark, "-XX:MaxDirectMemorySize=8m"))
    daemon.await_line("watching")
    assert jvm.run("direct 9") == 1
    daemon.await_sum("jgctop_out_of_memory_errors_total", 1)
    until(lambda: "out_of_memory" in [dump["trigger"] for dump in records("dumps", daemon.folder)],
          "the dump")


def test_pinned_regions_are_no_failure_and_leave_no_dump(scope, tmp_path):
    daemon = Daemon(scope, tmp_path)
    log = tmp_path / "gc.log"
    jdk = max(jdks.find_all(), key=lambda jdk: jdk.version)
    jvm = Alarms(scope, jdk, (daemon.mark, "-XX:+UseG1GC", "-Xms256m", "-Xmx256m", "-Xmn16m",
                              f"-Xlog:gc:file={log}"))
    daemon.await_line("watching")
    jvm.run("deflate", "churn 20")
    jvm.send("exit 0")
    daemon.await_line("detached from")
    metrics = daemon.metrics()
    assert metrics.sum("jgctop_gc_pinned_total") == log.read_text().count("Failure: Pinned")
    assert metrics.sum("jgctop_gc_pinned_total") or jdk.version < 22
    assert [value for _, value in metrics.of("jgctop_gc_failures_total")] == [0]
    assert not records("dumps", daemon.folder)
