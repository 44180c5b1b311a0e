# SPDX-License-Identifier: MIT
"""Long and rough use. STRESS_SCALE shortens or lengthens all of it."""
import json
import os
import random
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from statistics import median

import pytest

import jdks
import procfs
from daemon import Daemon
from jgctop import Jgctop, attach, records, watch
from jvm import Jvm
from paths import JGCTOP, ROOT
from process import until

SCALE = float(os.environ.get("STRESS_SCALE", 1))
STORM = ("-XX:+UseSerialGC", "-Xms32m", "-Xmx32m", "-Xmn2m")
COMMANDS = ("watch", "top --batch --interval 20ms", "alloc", "alloc --by stack", "promoted",
            "stacks", "stacks --duration 1m", "stat -gc {pid} 10ms", "info", "report",
            "record --alloc --promoted --stacks -o {file}", "tune")


@pytest.fixture
def scope():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def storm(scope):
    return Jvm(scope, jdks.default(), STORM, ["churn 2000"])


def rate_of(jvm, collections=2000):
    began = time.monotonic()
    return jvm.churn(collections) / (time.monotonic() - began)


def start(scope, command, jvm, file):
    words = command.format(pid=jvm.pid, file=file).split()
    return Jgctop(scope, *words, *(() if "{pid}" in command else [jvm.pid]))


def test_a_storm_loses_nothing(scope, storm):
    jgctop = watch(scope, storm, "--json", "--summary")
    began, before = time.monotonic(), storm.run("count")
    while time.monotonic() - began < 300 * SCALE:
        count = storm.run("churn 2000") - before
    assert count / (time.monotonic() - began) > 1000
    summary = jgctop.interrupt().records().summary
    assert (summary["young"] + summary["full"], summary["lost"]) == (count, 0)


@pytest.mark.parametrize("how", ("stopped", "unread"))
def test_a_stalled_jgctop_holds_nothing_up(scope, storm, how):
    jgctop = scope.enter_context(subprocess.Popen(
        [JGCTOP, "watch", "--json", str(storm.pid)], stdout=subprocess.PIPE))
    scope.callback(jgctop.kill)
    jgctop.stdout.readline()
    before = storm.run("count")
    if how == "stopped":
        jgctop.send_signal(signal.SIGSTOP)
    stalled = median(rate_of(storm) for _ in range(7))
    jgctop.send_signal(signal.SIGCONT)
    reader = scope.enter_context(subprocess.Popen(
        ["tail", "-n", "12"], stdin=jgctop.stdout, stdout=subprocess.PIPE))
    assert stalled > 0.7 * median(rate_of(storm) for _ in range(7))
    count = storm.run("count") - before
    jgctop.send_signal(signal.SIGINT)
    *last, summary = map(json.loads, reader.stdout)
    assert summary["lost_collections"] > 0
    assert summary["young"] + summary["full"] + summary["lost_collections"] == count
    assert {gc["promoted"] is None for gc in last if gc["type"] == "gc"} == {False}


def test_a_busy_jvm_never_notices_a_thousand_attaches(storm):
    storm.run("churn-every 1", "spin 1 spinner")
    dice = random.Random(1)
    for _ in range(int(1000 * SCALE)):
        with ExitStack() as scope:
            command = dice.choice(("watch", "watch", "alloc", "promoted"))
            if dice.random() < 0.3:
                Jgctop(scope, command, storm.pid)
                time.sleep(dice.random() * 0.05)
            else:
                assert attach(scope, command, storm, "--json").interrupt().records().summary
    until(lambda: not procfs.is_probed(storm.pid), "the probes to go")
    assert storm.churn(100) >= 100
    assert storm.exit() == 0


@pytest.mark.parametrize("command", COMMANDS)
def test_a_jvm_may_be_killed_at_any_moment(tmp_path, command):
    dice = random.Random(command)
    for turn in range(max(int(20 * SCALE), 2)):
        with ExitStack() as scope:
            collector = dice.choice([one for one in jdks.STOPPING if jdks.default().has(one)])
            jvm = Jvm(scope, jdks.default(), (*collector.flags, "-Xmx64m", "-Xmn4m"),
                      ["park 200 idle-*", "hoard 50000 0"])
            jvm.send("churn 100000000")
            jgctop = start(scope, command, jvm, tmp_path / f"{turn}.jgc")
            time.sleep(dice.random() ** 3 * 0.5)
            jvm.signal(signal.SIGKILL)
            status, said = jgctop.wait(), jgctop.stderr.all()
            assert status == 0 or status == 1 and said[-1].startswith("jgctop: "), (status, said)


def test_the_daemon_stays_sound_under_asan(scope, tmp_path):
    daemon = Daemon(scope, tmp_path, "--max-size", "8M", program=ROOT / "build/sanitize/jgctop")
    dice, deadline, seen = random.Random(2), time.monotonic() + 1800 * SCALE, 0
    while time.monotonic() < deadline:
        with ExitStack() as batch:
            for _ in range(3):
                jdk, collector = dice.choice(jdks.combinations(jdks.STOPPING + jdks.CONCURRENT))
                jvm = Jvm(batch, jdk, (daemon.mark, *collector.flags, "-Xmx64m"), ["churn-every 5"])
            daemon.await_line(f"watching pid {jvm.pid} ")
            time.sleep(dice.random())
            seen += len(daemon.metrics().of("jgctop_jvm_up")) > 0
            if dice.random() < 0.5:
                jvm.exit(dice.choice((0, 3)))
    daemon.await_sum("jgctop_watched_jvms", 0)
    assert seen and (daemon.interrupt().wait(), daemon.stderr.all()) == (0, [])
    assert records("dumps", daemon.folder)


@pytest.mark.parametrize("route", ("link", "perf"))
def test_the_daemon_holds_200_jvms_and_ends_within_two_seconds(scope, tmp_path, route):
    daemon = Daemon(scope, tmp_path, "--attach", route)
    jvms = []
    for _ in range(20):
        with ThreadPoolExecutor(10) as starting:
            jvms += starting.map(daemon.start, [("-XX:+UseG1GC", "-Xmx16m", "-Xint")] * 10)
        assert daemon.get("/healthz") == "ok\n"
        daemon.await_sum("jgctop_watched_jvms", len(jvms))
    daemon.await_sum("jgctop_gc_pause_seconds_count",
                     sum(jvm.run("gc") - before for jvm in jvms for before in [jvm.run("count")]))
    assert daemon.metrics().sum("jgctop_watch_errors_total") == 0
    print(len(procfs.descriptors(daemon.pid)), "descriptors,", procfs.status(daemon.pid)["VmRSS"])

    began = time.monotonic()
    daemon.signal(signal.SIGTERM)
    daemon.text()
    print(f"ended after {time.monotonic() - began:.2f} s")
    assert time.monotonic() - began < 2
    assert daemon.endings() == ["running"] * 200
    for jvm in jvms:
        while procfs.is_probed(jvm.pid):
            assert time.monotonic() - began < 900
            time.sleep(1)
    print(f"no probes after {time.monotonic() - began:.0f} s")


@pytest.mark.parametrize("command, content, words", [
    ("simulate", "jdk 17\n" + "repeat 2\n" * 40 + "gc\n" + "end\n" * 40, "32"),
    ("simulate", "jdk 17\nflags -Xmx99T\n", "16T"),
    ("simulate", "jdk 17\n" + "repeat 1000000\n" * 3 + "garbage 1G\n" + "end\n" * 3, ""),
    ("simulate", "jdk 17\nkeep " + "a" * 50_000_000 + " 1K\n", ""),
    ("watch", "x" * 200_000_000, "GC log"),
    ("report", "\0" * 200_000_000, "")], ids=lambda value: repr(value[:24]))
def test_a_limit_is_a_quick_refusal(tmp_path, command, content, words):
    (tmp_path / "input").write_text(content)
    done = subprocess.run(["prlimit", f"--as={128 << 20}", JGCTOP, command, tmp_path / "input"],
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, timeout=5)
    assert done.returncode == 1 and words in done.stderr and "memory" not in done.stderr
