# SPDX-License-Identifier: MIT
"""Every command, in each situation in which monitors are known to break."""
import re
import shutil
import signal
import subprocess
import time

import pytest

import confine
import jdks
from daemon import Daemon
from jgctop import Jgctop, attach, complaint, output, records, watch
from jvm import Jvm, Workload, java_command
from paths import CLASSES, JGCTOP, TOOLS
from process import Process, until

pytestmark = pytest.mark.root

HEAP = ("-XX:+UseSerialGC", "-Xms64m", "-Xmx64m", "-Xmn8m", "-XX:MaxTenuringThreshold=0")


def with_flags(*more):
    return lambda scope, jdk, flags, folder: Jvm(scope, jdk, (*flags, *more))


def in_container(scope, jdk, flags, folder):
    """Pid 1 of a user namespace, with a private /tmp, on a JDK at a path that the host lacks."""
    other = jdks.find_all()[-1]
    script = (
        'mount -t tmpfs none /mnt && mkdir /mnt/jdk /mnt/app && mount --rbind "$0" /mnt/jdk && '
        f'cp {CLASSES}/* /mnt/app && mount -t tmpfs none /tmp && shift && '
        'exec /mnt/jdk/bin/java "$@"'
    )
    return Jvm(
        scope, other, flags, classes="/mnt/app",
        inside=(*confine.CONTAINER, "--user", "--map-root-user", "sh", "-c", script, other.home))


def upgraded(scope, jdk, flags, folder):
    shutil.copytree(jdk.libjvm.parent, folder / "server")
    jvm = Jvm(scope, jdk, flags, inside=confine.with_folder(folder / "server", jdk.libjvm.parent))
    (folder / "server/libjvm.so").unlink()
    shutil.copy(jdks.find_all()[-1].libjvm, folder / "server")
    return jvm


def linked_and_renamed(scope, jdk, flags, folder):
    jdk.run("jlink", "--add-modules", "jdk.management", "--output", folder / "runtime")
    launcher = (folder / "runtime/bin/java").rename(folder / "runtime/bin/shop")
    process = scope.enter_context(Process([launcher, *java_command(jdk, flags)[1:]]))
    return Workload(process, process.stdout)


def embedded(scope, jdk, flags, folder, how="wait"):
    process = scope.enter_context(
        Process([TOOLS / "embed", how, jdk.libjvm, f"-Djava.class.path={CLASSES}", *flags]))
    return Workload(process, process.stdout)


SITUATIONS = {
    "no shared counters": with_flags("-XX:+PerfDisableSharedMem"),
    "no counters": with_flags("-XX:-UsePerfData"),
    "no attach": with_flags("-XX:+DisableAttachMechanism", "-Xrs"),
    "container": in_container,
    "upgraded": upgraded,
    "jlink": linked_and_renamed,
    "embedded": embedded,
}


@pytest.mark.parametrize("situation", SITUATIONS)
def test_every_command_works(scope, jdk, tmp_path, situation):
    daemon = Daemon(scope, tmp_path)
    jvm = SITUATIONS[situation](scope, jdk, (*HEAP, daemon.mark), tmp_path)
    daemon.await_line(f"watching pid {jvm.pid} ")
    assert [row["max_heap"] for row in records("ps") if row["pid"] == jvm.pid] == [64 << 20]
    assert records("info", jvm.pid)[0]["collector"] == "serial"
    running = {
        command: attach(scope, command, jvm, "--json")
        for command in ("watch", "alloc", "promoted")}
    before = jvm.run("count")
    count = jvm.run("park 1 a-thread-with-a-long-name", "hoard 40000 0", "churn 4") - before
    if situation != "no counters":
        assert records("stat", "-gc", jvm.pid)[0]["YGC"] == before + count
    assert "a-thread-with-a-long-name" in "".join(
        output("top", "--count", 1, "--interval", "20ms", jvm.pid))
    assert any("Crew.lambda" in line for line in output("stacks", jvm.pid))
    seen = {command: process.interrupt().records() for command, process in running.items()}
    assert seen["watch"].summary["young"] == count
    assert seen["alloc"].of("alloc")[0]["class"] == "byte[]"
    assert seen["promoted"].of("promoted")[0]["class"] == "Mix$Kept"
    daemon.await_sum("jgctop_gc_pause_seconds_count", count)
    assert records("report", "--dir", daemon.folder, jvm.pid)[0]["pid"] == jvm.pid


def test_a_stopped_jvm_can_be_looked_at(scope, jdk):
    jvm = Jvm(scope, jdk, HEAP)
    jvm.signal(signal.SIGSTOP)
    for command in ("info", "stat -gc", "top --count 1 --interval 20ms", "watch --duration 20ms",
                    "alloc --duration 20ms", "promoted --duration 20ms", "report --duration 20ms"):
        assert output(*command.split(), jvm.pid)


def test_jgctop_in_a_pid_namespace_sees_the_jvms_there(scope, jdk):
    jvm = Jvm(scope, jdk, HEAP, inside=confine.CONTAINER)
    inside = Jgctop(scope, "--target", jvm.pid, "--pid", "--mount", JGCTOP, "watch", "--json",
                    "--count", 3, 1, program="nsenter")
    inside.expect(inside.stdout)
    jvm.run("churn 3")
    assert inside.records().summary["young"] == 3


def test_a_jvm_whose_first_thread_has_exited_is_never_met_with_silence(scope, jdk, tmp_path):
    jvm = embedded(scope, jdk, HEAP, tmp_path, "leave")
    assert "first thread" in complaint(Jgctop(scope, "watch", jvm.pid))


def test_a_first_thread_that_exits_later_ends_the_watch_with_a_message(scope, jdk, tmp_path):
    jvm = embedded(scope, jdk, HEAP, tmp_path)
    jgctop = watch(scope, jvm)
    jvm.signal(signal.SIGUSR1)
    assert jgctop.wait() == 1 and "first thread" in jgctop.stderr.all()[0]


def test_a_jvm_that_is_still_starting_is_waited_for(scope, jdk):
    process = scope.enter_context(Process(java_command(jdk, HEAP)))
    assert records("info", process.pid)[0]["collector"] == "serial"


def test_a_heap_over_32_gb_and_a_pause_over_4_seconds_have_their_figures(scope, jdk):
    jvm = Jvm(scope, jdk, ("-XX:+UseSerialGC", "-Xms200m", "-Xmx40g"), ["hoard 3000000 0"])
    jgctop = watch(scope, jvm, "--json")
    jvm.send("gc")
    until(lambda: records("stat", "-gccause", jvm.pid)[0]["GCC"] == "System.gc()", "the collection")
    jvm.signal(signal.SIGSTOP)
    time.sleep(4.4)
    jvm.signal(signal.SIGCONT)
    full = jgctop.expect_record("gc")
    assert full["pause_ns"] > 4.4e9 and full["headroom"] > 26 << 30
    assert "main" in [
        thread["name"]
        for thread in records("top", "--count", 1, "--interval", "20ms", jvm.pid).of("thread")]


def test_a_locale_with_decimal_commas_changes_no_number(scope, jdk, tmp_path):
    subprocess.run(["localedef", "-i", "de_DE", "-f", "UTF-8", tmp_path / "de_DE.UTF-8"],
                   check=True)
    german = dict(LOCPATH=str(tmp_path), LC_ALL="de_DE.UTF-8")
    log = tmp_path / "gc.log"
    jvm = Jvm(scope, jdk, (*HEAP, f"-Xlog:gc*:file={log}"), ["churn 3"], env=german)
    assert re.search(r"\d,\d+ms", log.read_text())
    assert output("stat", "-gcold", jvm.pid, env=german) == output("stat", "-gcold", jvm.pid)
    assert output("watch", log, env=german) == output("watch", log)
    assert 0 < records("watch", log).of("gc")[0]["pause_ns"] < 1e9
