# SPDX-License-Identifier: MIT
"""The daemon: which JVMs it finds, its metrics, its disk, its privilege."""
import re
import resource
import signal
import socket
import subprocess
import time
from contextlib import ExitStack

import pytest

import confine
import procfs
from daemon import Daemon
from jgctop import Jgctop, complaint, output, records
from jvm import TINY_COLLECTIONS
from paths import CLASSES, JGCTOP
from process import Process, until

pytestmark = pytest.mark.root

PAUSES = "jgctop_gc_pause_seconds_count"
LEAST = "-all,+bpf,+perfmon,+sys_ptrace,+dac_read_search,+checkpoint_restore"
LEAST_MASK = 1 << 39 | 1 << 38 | 1 << 19 | 1 << 2 | 1 << 40
SYS_ADMIN = 1 << 21


@pytest.fixture
def daemon(scope, tmp_path):
    return Daemon(scope, tmp_path)


def test_a_jvm_is_found_within_a_second_and_detached_from_at_its_end(daemon):
    jvm = daemon.start(TINY_COLLECTIONS)
    daemon.await_line(f"watching pid {jvm.pid} ")
    [history] = (daemon.folder / "history").iterdir()
    assert records("watch", history)[0]["uptime_ns"] < 1e9
    jvm.exit(7)
    daemon.await_line(f"detached from pid {jvm.pid}: the JVM exited with status 7")
    metrics = daemon.metrics()
    assert (metrics.sum("jgctop_jvm_up"), metrics.sum("jgctop_exits_total",
                                                      reason="error")) == (0, 1)
    assert daemon.get("/healthz") == "ok\n" and daemon.interrupt().wait() == 0


def test_a_restart_continues_a_series_and_twins_stay_apart(daemon):
    first, twin = (daemon.start_watched(TINY_COLLECTIONS) for _ in range(2))
    counts = [first.churn(5), twin.churn(30)]
    first.signal(signal.SIGKILL)
    daemon.await_line(f"detached from pid {first.pid}")
    again = daemon.start_watched(TINY_COLLECTIONS)
    counts[0] += again.churn(7)
    daemon.await_sum(PAUSES, sum(counts))
    metrics = daemon.metrics()
    assert [(labels.get("twin"), value) for labels, value in metrics.of(PAUSES)] == \
        [(None, counts[0]), ("2", counts[1])]
    assert [labels["pid"]
            for labels, _ in metrics.of("jgctop_jvm_info")] == [str(again.pid),
                                                                str(twin.pid)]
    assert {name for name, labels, _ in metrics if "pid" in labels} == {"jgctop_jvm_info"}


def test_the_rollout_can_be_staged(scope, tmp_path):
    daemon = Daemon(scope, tmp_path, "--exclude", "-Dleave=me", "--min-age", "2s", "--source",
                    "counters")
    left, chosen = daemon.start(["-Dleave=me"]), daemon.start(TINY_COLLECTIONS)
    assert output("serve", "--dry-run", "--match", daemon.mark, "--exclude", "leave=me") == \
        [f"would watch pid {chosen.pid} Workload"]
    daemon.await_line(f"watching pid {chosen.pid} ")
    [history] = (daemon.folder / "history").iterdir()
    first = records("watch", history)[0]
    assert first["source"] == "counters" and first["uptime_ns"] > 1.8e9
    assert not procfs.is_probed(chosen.pid) and not procfs.is_probed(left.pid)


def test_report_reads_the_history_of_a_pod_alive_or_dead(scope, tmp_path):
    pod = confine.Pod(scope, tmp_path, memory=500 << 20)
    daemon = Daemon(scope, tmp_path, before=pod.node)
    jvm = daemon.start_watched(TINY_COLLECTIONS, inside=confine.CONTAINER, preexec_fn=pod.join)
    count = jvm.churn(20)
    until(lambda: records("report", "--dir", daemon.folder, jvm.pid).summary["young"] == count,
          "it")
    assert records("report", "--dir", daemon.folder, jvm.pid).summary["ending"] == "running"
    assert daemon.metrics().sum("jgctop_memory_limit_bytes", namespace="shop", pod="cart-0",
                                container="app") == 500 << 20
    jvm.signal(signal.SIGKILL)
    daemon.await_line("detached from")
    assert records("report", "--dir", daemon.folder, "--pod", "shop/cart-0").summary["signal"] == 9
    assert [dump["pod"] for dump in records("dumps", daemon.folder)] == ["cart-0"]


def test_a_stopped_jvm_and_a_storm_hold_up_nobody_and_keep_to_the_budget(scope, tmp_path):
    daemon = Daemon(scope, tmp_path, "--max-size", "1M", "--long-pause", "1us")
    hung, storm, calm = (daemon.start_watched(TINY_COLLECTIONS) for _ in range(3))
    hung.signal(signal.SIGSTOP)
    storm.run("churn-every 1")
    count, largest = 0, 0
    for _ in range(30):
        count += calm.churn(1)
        time.sleep(0.1)
        largest = max(largest,
                      sum(procfs.size_or_zero(path) for path in daemon.folder.rglob("*.jgc")))
    daemon.await_sum(PAUSES, count, twin="3")
    assert 20_000 < largest <= 1 << 20


def test_slow_and_oversized_requests_cost_no_events(scope, daemon):
    jvm = daemon.start_watched(TINY_COLLECTIONS)
    host, port = daemon.address.split(":")
    clients = [scope.enter_context(socket.create_connection((host, port))) for _ in range(100)]
    for client in clients:
        client.sendall(b"GET /metrics HTTP/1.1\r\nX-Slow: ")
    count = jvm.churn(20)
    with pytest.raises(OSError):
        for _ in range(10000):
            clients[0].sendall(b"a" * 65536)
    count += jvm.churn(20)
    daemon.await_sum(PAUSES, count)
    assert daemon.metrics().sum("jgctop_lost_events_total") == 0


def test_500_jvms_leave_nothing_behind(daemon):
    def come_and_go(count):
        ended = daemon.metrics().sum("jgctop_exits_total")
        with ExitStack() as jvms:
            daemon.start_idlers(count, jvms)
            daemon.await_sum("jgctop_watched_jvms", count)
        daemon.await_sum("jgctop_exits_total", ended + count)

    def holdings():
        until(lambda: procfs.status(daemon.pid)["Threads"] == ["1"], "the watchers to end")
        time.sleep(1.2)
        return sorted(procfs.descriptors(daemon.pid)), int(procfs.status(daemon.pid)["VmRSS"][0])

    come_and_go(50)
    descriptors, resident_kb = holdings()
    for _ in range(10):
        come_and_go(50)
    after, after_kb = holdings()
    assert after == descriptors and not any("bpf" in name for name in after)
    assert after_kb < resident_kb + 1024


def test_it_drops_all_but_the_capabilities_that_are_documented(scope, jdk, tmp_path, public_build):
    for number, before in enumerate(((), ("setpriv", f"--bounding-set={LEAST},+sys_admin"))):
        (tmp_path / str(number)).mkdir()
        daemon = Daemon(scope, tmp_path / str(number), before=before)
        jvm = daemon.start_watched(TINY_COLLECTIONS, classes=public_build / "java",
                                   **confine.as_nobody())
        daemon.await_sum(PAUSES, jvm.churn(3))
        has_link = records("info", jvm.pid)[0]["attach"] == "link"
        assert int(procfs.status(daemon.pid)["CapPrm"][0],
                   16) == LEAST_MASK | (0 if has_link else SYS_ADMIN)
        assert daemon.metrics().of("jgctop_jvm_info", source=jdk.sources[0])


def test_a_jvms_text_stays_a_label(scope, jdk, daemon, tmp_path):
    jar = tmp_path / 'a"b\\c\n\x1b.jar'
    jdk.run("jar", "cfe", jar, "Idler", "-C", CLASSES, "Idler.class")
    scope.enter_context(Process([jdk.java, daemon.mark, "-jar", jar]))
    daemon.await_line("watching")
    assert daemon.metrics().of("jgctop_jvm_up", application='a\\"b\\\\c??.jar')
    subprocess.run(["promtool", "check", "metrics"], input=daemon.get(), text=True, check=True)


def test_what_is_taken_or_wrong_is_refused(scope, daemon, tmp_path):
    def refusal(address, folder, status=1):
        return complaint(
            Jgctop(scope, "serve", "--match", daemon.mark, "--listen", address, "--dir", folder),
            status)

    (tmp_path / "link").symlink_to(tmp_path)
    assert "--listen" in refusal(daemon.address, tmp_path / "other")
    assert "another jgctop" in refusal("127.0.0.1:0", daemon.folder)
    assert "link" in refusal("127.0.0.1:0", tmp_path / "link")
    assert "ADDR:PORT" in refusal("9477", tmp_path / "other", 2)
    assert daemon.folder.stat().st_mode & 0o77 == 0


def test_in_a_pid_namespace_of_its_own_it_needs_no_match(scope, jdk, tmp_path):
    script = f'"$0" -cp {CLASSES} Idler <&0 & exec "$1" serve --listen 127.0.0.1:0 --dir "$2"'
    daemon = scope.enter_context(
        Process([*confine.CONTAINER, "bash", "-c", script, jdk.java, JGCTOP, tmp_path / "d"]))
    assert re.match(r"watching pid \d Idler: .* source u",
                    daemon.expect(daemon.stdout, lambda line: "Idler" in line))


def test_recording_resumes_when_there_is_room_again(scope, tmp_path):
    daemon = Daemon(scope, tmp_path)
    jvm = daemon.start_watched(("-XX:+UseSerialGC", "-Xmn2m"), ["churn-every 20"])
    limits = resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (0, limits[1]))
    daemon.await_line(f"pid {jvm.pid} is not recorded")
    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, limits)
    daemon.await_line(f"pid {jvm.pid} is recorded again")
    jvm.run("churn 5")
    daemon.interrupt().text()
    _, resumed = sorted((daemon.folder / "history").iterdir())
    assert records("watch", resumed).summary["young"] >= 5
    assert any("UseSerialGC" in line for line in output("info", resumed))
