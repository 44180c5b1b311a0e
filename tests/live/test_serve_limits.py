# SPDX-License-Identifier: MIT
"""The daemon when descriptors run out, and when it has to end."""
import os
import re
import resource
import signal

import pytest

import procfs
from daemon import Daemon
from jgctop import records
from jvm import TINY_COLLECTIONS
from process import until

pytestmark = pytest.mark.root


def logged_pids(daemon, start):
    return {int(found[1]) for line in daemon.stdout.lines
            if (found := re.match(rf"{start} pid (\d+)", line))}


def test_sigterm_leaves_whole_histories_while_perf_probes_are_still_closing(scope, tmp_path):
    daemon = Daemon(scope, tmp_path, "--attach", "perf")
    jvms = daemon.start_idlers(7)
    daemon.await_sum("jgctop_watched_jvms", len(jvms))
    assert not daemon.metrics().of("jgctop_jvm_info", source="counters")
    daemon.signal(signal.SIGTERM)
    daemon.text()
    assert daemon.endings() == ["running"] * len(jvms)
    # Whoever closes the probes holds neither the port nor the folder.
    (daemon.folder / "history/.1-1.jgc.draft").touch()
    Daemon(scope, tmp_path, "--listen", daemon.address)
    assert len(list((daemon.folder / "history").iterdir())) == len(jvms)
    for jvm in jvms:
        until(lambda: not procfs.is_probed(jvm.pid), "the probes to go")


@pytest.mark.parametrize("limit, method, count", ((64, "link", 5), (68, "perf", 3)))
def test_jvms_beyond_the_limit_on_files_are_named_and_wait_their_turn(scope, tmp_path, limit,
                                                                      method, count):
    daemon = Daemon(scope, tmp_path, *(["--attach", method] if method == "perf" else []),
                    before=("prlimit", f"--nofile={limit}"))
    jvms = {jvm.pid for jvm in daemon.start_idlers(count)}
    until(lambda: logged_pids(daemon, "(?:not )?watching") == jvms, "a line for each JVM")
    refused = logged_pids(daemon, "not watching")
    metrics = daemon.metrics()
    assert refused and metrics.sum("jgctop_unwatched_jvms_total") == len(refused)
    assert 0 < metrics.sum("jgctop_waiting_jvms") <= len(refused)
    while jvms:
        until(lambda: jvms & logged_pids(daemon, "watching"), "another JVM's turn")
        for pid in jvms & logged_pids(daemon, "watching"):
            os.kill(pid, signal.SIGKILL)
            jvms.remove(pid)
    daemon.await_sum("jgctop_exits_total", count, reason="signal")
    metrics = daemon.metrics()
    assert metrics.sum("jgctop_waiting_jvms") == 0
    assert [line for line in daemon.stdout.lines if re.search("No probes|not recorded", line)] == []
    assert len(records("dumps", daemon.folder)) == count


def test_it_outlasts_a_time_without_any_descriptor(scope, tmp_path):
    daemon = Daemon(scope, tmp_path)
    limits = resource.prlimit(daemon.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(daemon.pid, resource.RLIMIT_NOFILE, (3, limits[1]))
    daemon.await_line("not finding new JVMs")
    jvm = daemon.start(TINY_COLLECTIONS)
    resource.prlimit(daemon.pid, resource.RLIMIT_NOFILE, limits)
    daemon.await_line(f"watching pid {jvm.pid} ")
    daemon.await_sum("jgctop_gc_pause_seconds_count", jvm.churn(3))
    assert daemon.metrics().sum("jgctop_scan_errors_total") > 0
    assert records("report", "--dir", daemon.folder, jvm.pid).summary["ending"] == "running"
