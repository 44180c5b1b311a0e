# SPDX-License-Identifier: MIT
"""When jgctop looks at young gen between collections, at what cost, and in which process."""
import os
import signal
import time

import pytest
import yaml

import confine
import procfs
from daemon import Daemon
from jgctop import Jgctop, attach, complaint, records, watch
from jvm import Jvm, Workload, java_command
from looks import MOSTLY_YOUNG, ROOMY, TIGHT, await_looks, fill_slowly, looks, printed_looks
from paths import ROOT
from process import until
from procfs import children, has_ended

pytestmark = pytest.mark.root


def only_child(jgctop):
    until(lambda: children(jgctop.pid), "a child")
    [child] = children(jgctop.pid)
    return child


def test_there_is_no_child_until_old_cannot_take_all_of_young(scope, jdk):
    jvm = Jvm(scope, jdk, ROOMY)
    jgctop = watch(scope, jvm, "--json")
    jvm.churn(3)
    for _ in range(3):
        jgctop.expect_record("gc")
    assert not children(jgctop.pid) and not printed_looks(jgctop)
    jvm.run(f"keep ballast {82 << 10}", "gc")
    await_looks(jvm, jgctop)


def test_a_humongous_object_makes_looks_needed_without_a_collection(scope, jdk):
    jvm = Jvm(scope, jdk, ("-XX:+UseG1GC", "-Xms100m", "-Xmx100m", "-Xmn42m"))
    jgctop = watch(scope, jvm, "--json")
    time.sleep(0.3)
    assert not children(jgctop.pid)
    jvm.run(f"large {24 << 10}")
    only_child(jgctop)
    assert jvm.run("count") == 0


@pytest.mark.parametrize("command", [("watch", "--lookahead", "never"), ("alloc",)])
def test_no_child_where_no_look_is_wanted(scope, jdk, command):
    jvm = Jvm(scope, jdk, TIGHT, first=["churn-every 100"])
    jgctop = attach(scope, command[0], jvm, *command[1:], "--json")
    time.sleep(0.5)
    assert not children(jgctop.pid)
    assert not looks(jgctop.interrupt().records())


@pytest.mark.parametrize("source", ["uprobe", "counters"])
def test_a_look_comes_between_its_collections_and_takes_no_safepoint(scope, tmp_path, jdk, source):
    log = tmp_path / "safepoints"
    jvm = Jvm(scope, jdk, (*TIGHT, f"-Xlog:safepoint:file={log}"))
    jgctop = watch(scope, jvm, "--json", "--lookahead", "always", "--source", source)
    await_looks(jvm, jgctop, 6)
    jvm.churn(1)
    seen = jgctop.interrupt().records()
    for index, record in enumerate(seen):
        if looks([record]):
            earlier = [gc for gc in seen[:index] if gc["type"] == "gc"]
            later = [gc for gc in seen[index:] if gc["type"] == "gc"]
            assert record["after_seq"] == (earlier[-1]["seq"] if earlier else None)
            assert all(gc["time"] <= record["time"] for gc in earlier)
            assert later[0]["time"] >= record["time"]
    operations = {line.split('"')[1] for line in log.read_text().splitlines() if '"' in line}
    assert all("Collect" in name or name in ("Cleanup", "ICBufferFull") for name in operations)


def test_a_recording_replays_the_forecasts_of_the_looks(scope, tmp_path, jdk):
    path = tmp_path / "run.jgc"
    jgctop = Jgctop(scope, "record", "-o", path, "--", *java_command(jdk, TIGHT))
    jvm = Workload(jgctop, jgctop.stdout)
    jvm.run("keep burst 6000")
    fill_slowly(jvm, lambda: jvm.run("count") >= 3)
    assert jvm.exit() == 0
    replayed = looks(records("watch", path))
    assert replayed and all(look["promoted"] is not None for look in replayed[-1:])
    copy = tmp_path / "copy.jgc"
    Jgctop(scope, "record", "-o", copy, path).text()
    assert looks(records("watch", copy)) == replayed


def test_skipped_looks_are_counted_and_looks_follow_a_storm(scope, jdk):
    jvm = Jvm(scope, jdk, TIGHT)
    jgctop = watch(scope, jvm, "--json")
    await_looks(jvm, jgctop)
    jvm.churn(60)
    await_looks(jvm, jgctop, 2)
    seen = jgctop.interrupt().records()
    looked, waiting = 0, False
    for record in seen:
        looked += waiting and record["type"] == "gc"
        waiting = bool(looks([record])) or (waiting and record["type"] != "gc")
    summary = seen.summary
    skipped = sum(summary[f"looks_{why}"] for why in ("over_budget", "too_late", "without_process"))
    assert summary["looked_ahead"] == looked
    assert skipped == summary["young"] - looked


def test_the_child_holds_nothing_of_its_parent_and_is_replaced_if_killed(scope, jdk):
    jvm = Jvm(scope, jdk, TIGHT)
    jgctop = watch(scope, jvm, "--json")
    await_looks(jvm, jgctop)
    child = only_child(jgctop)
    assert any("bpf" in name for name in procfs.descriptors(jgctop.pid))
    assert not any("bpf" in name or "perf_event" in name for name in procfs.descriptors(child))
    assert open(f"/proc/{child}/oom_score_adj").read() == "1000\n"
    os.kill(child, signal.SIGKILL)
    until(lambda: child not in children(jgctop.pid), "the child to be reaped")
    await_looks(jvm, jgctop)
    child = only_child(jgctop)
    assert not jgctop.interrupt().records().of("lost")
    assert has_ended(child)


def test_a_child_that_keeps_ending_is_reported_once(scope, jdk):
    jgctop = watch(scope, Jvm(scope, jdk, TIGHT), "--json", "--lookahead", "always")
    for _ in range(4):
        child = only_child(jgctop)
        os.kill(child, signal.SIGKILL)
        until(lambda: child not in children(jgctop.pid), "the child to be reaped")
    [lost] = jgctop.interrupt().records().of("lost")
    assert lost["why"].startswith("no look-ahead")


def test_a_stopped_child_holds_up_nothing_and_ends_with_its_parent(scope, jdk):
    jvm = Jvm(scope, jdk, TIGHT)
    jgctop = watch(scope, jvm, "--json")
    await_looks(jvm, jgctop)
    child = only_child(jgctop)
    os.kill(child, signal.SIGSTOP)
    goal = jvm.run("churn 2")
    until(lambda: sum('"type":"gc"' in line for line in jgctop.stdout.lines) >= goal, "collections")
    jgctop.signal(signal.SIGKILL)
    until(lambda: has_ended(child), "the child to end")


def test_a_jvm_whose_memory_may_not_be_read_is_said_to_have_no_looks(scope, jdk):
    jvm = Jvm(scope, jdk, TIGHT)
    arguments = ("--json", "--source", "counters")
    seen = watch(scope, jvm, *arguments, preexec_fn=confine.deny_memory).interrupt().records()
    assert "No look-ahead: no permission" in seen[0]["remark"]
    assert "no permission" in complaint(Jgctop(
        scope, "watch", *arguments, "--lookahead", "always", jvm.pid,
        preexec_fn=confine.deny_memory))


def test_a_user_looks_at_their_own_jvm_without_probes(scope, jdk, public_build):
    jvm = Jvm(scope, jdk, TIGHT, classes=public_build / "java", **confine.as_nobody())
    jgctop = watch(scope, jvm, "--json", program=public_build / "jgctop", **confine.as_nobody())
    await_looks(jvm, jgctop)
    assert jgctop.interrupt().records()[0]["source"] == "counters"


def test_serve_looks_only_where_trouble_is_near_with_the_daemonsets_rights(
        scope, tmp_path, public_build):
    pod = yaml.safe_load((ROOT / "deploy/daemonset.yaml").read_text())["spec"]["template"]["spec"]
    rights = ",+".join(["-all", *pod["containers"][0]["securityContext"]["capabilities"]["add"]])
    daemon = Daemon(scope, tmp_path,
                    before=("setpriv", "--no-new-privs", f"--bounding-set={rights.lower()}"))
    healthy = daemon.start_watched(MOSTLY_YOUNG)
    fill_slowly(healthy, lambda: daemon.metrics().sum("jgctop_gc_pause_seconds_count") >= 2)
    assert not children(daemon.pid)
    assert not daemon.metrics().sum("jgctop_lookahead_skipped_total")
    as_nobody = ("setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups",
                 "--pdeathsig=keep")
    full = daemon.start_watched(TIGHT, ["keep ballast 6000", "gc"], classes=public_build / "java",
                                inside=(*confine.CONTAINER, *as_nobody))
    fill_slowly(full, lambda: daemon.metrics().sum("jgctop_lookahead_collections_total"))
    child = only_child(daemon)
    daemon.interrupt().wait()
    assert has_ended(child)
    [history] = (daemon.folder / "history").glob(f"*{full.pid}*")
    assert looks(records("watch", history))
