# SPDX-License-Identifier: MIT
"""How a JVM ended, against what its parent was told."""
import os
import signal
import time

import pytest

import confine
import jdks
from alarms import Alarms
from daemon import Daemon
from jgctop import Jgctop, records, watch
from process import until
from procfs import size_or_zero

pytestmark = pytest.mark.root

SMALL = ("-XX:+UseSerialGC", "-Xmx32m")


def ending(summary):
    return summary["ending"], summary["exit_status"], summary["signal"]


def end_unseen(jvm, how, *watchers):
    """The watchers only run again once the JVM has been reaped."""
    for watcher in watchers:
        watcher.signal(signal.SIGSTOP)
    jvm.send(how) if isinstance(how, str) else jvm.signal(how)
    status = jvm.wait()
    for watcher in watchers:
        watcher.signal(signal.SIGCONT)
    return status


@pytest.mark.parametrize("how, flags, status, expected", [
    ("exit 7", (), 7, ("exit", 7, None)),
    (signal.SIGTERM, (), 143, ("exit", 143, None)),
    (signal.SIGTERM, ("-Xrs",), 143, ("signal", None, 15)),
    (signal.SIGKILL, (), 137, ("signal", None, 9)),
], ids=["exit", "shutdown", "sigterm", "sigkill"])
def test_an_old_kernel_tells_how_a_reaped_jvm_ended(scope, jdk, how, flags, status, expected):
    jvm = Alarms(scope, jdk, (*SMALL, *flags), inside=confine.CONTAINER)
    watchers = [watch(scope, jvm, "--json", "--attach", route, preexec_fn=confine.deny_pidfd_info)
                for route in ("link", "perf")]
    assert end_unseen(jvm, how, *watchers) == status
    assert [ending(watcher.records().summary) for watcher in watchers] == [expected] * 2


def test_on_an_old_kernel_a_shutdown_is_no_death_and_a_kill_is(scope, jdk, tmp_path):
    daemon = Daemon(scope, tmp_path, preexec_fn=confine.deny_pidfd_info)
    jvms = {how: Alarms(scope, jdk, (*SMALL, daemon.mark))
            for how in (signal.SIGTERM, signal.SIGKILL)}
    for jvm in jvms.values():
        daemon.await_line(f"watching pid {jvm.pid} ")
    for how, jvm in jvms.items():
        end_unseen(jvm, how, daemon)
    until(lambda: daemon.metrics().sum("jgctop_exits_total") == 2, "both ends")
    daemon.interrupt().wait()
    assert [(dump["pid"], dump["ending"])
            for dump in records("dumps", daemon.folder)] == [
        (jvms[signal.SIGKILL].pid, "signal")]


def test_only_the_oom_killers_own_victim_is_oom_killed(scope, jdk, tmp_path):
    group = confine.Cgroup(scope, memory=200 << 20)
    neighbour = Alarms(scope, jdk, SMALL, preexec_fn=group.join)
    victim = Alarms(scope, jdk, ("-XX:+UseSerialGC", "-Xms1g"), preexec_fn=group.join)
    path = tmp_path / "neighbour.jgc"
    recorder = Jgctop(scope, "record", "-o", path, neighbour.pid,
                      preexec_fn=confine.deny_pidfd_info)
    watcher = watch(scope, victim, "--json", preexec_fn=confine.deny_pidfd_info)
    until(lambda: size_or_zero(path) > 100, "the recording to begin")
    recorder.signal(signal.SIGSTOP)
    assert end_unseen(victim, "exhaust 600", watcher) == 137
    assert end_unseen(neighbour, signal.SIGKILL, recorder) == 137
    assert watcher.records().summary["ending"] == "oom_killed"
    assert recorder.wait() == 0
    assert ending(records("watch", path).summary) == ("signal", None, 9)


@jdks.each_jdk
def test_a_crash_names_its_error_file(scope, jdk, tmp_path):
    jvm = Alarms(scope, jdk, SMALL, cwd=tmp_path)
    watcher = watch(scope, jvm, "--json")
    assert end_unseen(jvm, "crash") == 134
    summary = watcher.records().summary
    assert ending(summary) == ("signal", None, 6)
    assert (summary["crashed"], summary["ended_out_of_memory"]) == (True, False)
    assert [summary["error_file"]] == [str(path) for path in tmp_path.glob("hs_err_pid*.log")]


def test_a_crash_in_a_container_without_a_core_dump_is_a_crash(scope, jdk, tmp_path):
    jvm = Alarms(scope, jdk, (*SMALL, "-XX:-CreateCoredumpOnCrash",
                              f"-XX:ErrorFile={tmp_path}/shop-%p.txt"), inside=confine.CONTAINER)
    watcher = watch(scope, jvm, "--json", "--attach", "perf")
    assert end_unseen(jvm, "crash") == 1
    summary = watcher.records().summary
    assert (ending(summary), summary["crashed"]) == (("exit", 1, None), True)
    assert summary["error_file"] == f"{tmp_path}/shop-{jvm.inner_pid}.txt"
    assert os.path.getsize(summary["error_file"])


@pytest.mark.parametrize("source, flags, name", [
    ("usdt", (), "hs_err_pid{}.log"), ("counters", ("-XX:ErrorFile=100%%-%p",), "100%-{}")])
def test_without_symbols_the_error_file_tells_of_a_crash(scope, jdk, tmp_path, source, flags, name):
    jvm = Alarms(scope, jdk, (*SMALL, *flags), cwd=tmp_path,
                 inside=confine.stripped_copy(jdk, tmp_path))
    watcher = watch(scope, jvm, "--json", "--source", source)
    assert end_unseen(jvm, "crash") == 134
    summary = watcher.records().summary
    assert (summary["crashed"], summary["error_file"]) == (
        True, str(tmp_path / name.format(jvm.pid)))


def test_an_earlier_jvms_error_file_is_no_crash(scope, jdk, tmp_path):
    (tmp_path / "error.log").touch()
    os.utime(tmp_path / "error.log", (0, time.time() - 5))
    jvm = Alarms(scope, jdk, (*SMALL, "-XX:ErrorFile=error.log"), cwd=tmp_path)
    watcher = watch(scope, jvm, "--json", "--source", "counters")
    assert end_unseen(jvm, "exit 1") == 1
    assert watcher.records().summary["crashed"] is False


@pytest.mark.parametrize("flag, status", [("Exit", 3), ("Crash", 134)])
def test_an_end_on_an_out_of_memory_error_says_so(scope, jdk, tmp_path, flag, status):
    jvm = Alarms(scope, jdk, (*SMALL, f"-XX:+{flag}OnOutOfMemoryError"), cwd=tmp_path)
    watcher = watch(scope, jvm, "--json")
    assert end_unseen(jvm, "exhaust 600") == status
    seen = watcher.records()
    assert [error["message"] for error in seen.of("out_of_memory")] == ["Java heap space"]
    assert (seen.summary["ended_out_of_memory"], seen.summary["crashed"]) == (True, flag == "Crash")


def test_an_exit_with_the_same_status_is_only_an_exit(scope, jdk):
    jvm = Alarms(scope, jdk, (*SMALL, "-XX:+ExitOnOutOfMemoryError"))
    watcher = watch(scope, jvm, "--json")
    assert end_unseen(jvm, "exit 3") == 3
    summary = watcher.records().summary
    assert (summary["ended_out_of_memory"], summary["crashed"]) == (False, False)
