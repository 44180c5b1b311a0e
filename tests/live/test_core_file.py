# SPDX-License-Identifier: MIT
"""A JVM in a core file, against what its JDK's tools said of it just before."""
import ctypes
import os
import platform
import shutil
import signal
import struct
import subprocess
import time
from datetime import datetime
from pathlib import Path

import pytest

import confine
import cores
import jdks
import procfs
from heaps import Holders, class_histogram, path_of, snapshot
from jgctop import Jgctop, Records, complaint, output, records
from jvm import Jvm
from process import Process, until
from test_stacks import by_name, jstack, plain
from test_stat import QUICK

# As JDK 8 leaves it: no page of a file that the process has not written to.
DEFAULT_FILTER = 0x33
SYS_TGKILL = {"x86_64": 234, "aarch64": 131}[platform.machine()]
NEWEST = max(jdks.find_all(), key=lambda jdk: jdk.version)
OLDEST = min(jdks.find_all(), key=lambda jdk: jdk.version)


def label(value):
    return getattr(value, "__name__", str(value))


def start(scope, jdk, tmp_path, flags=(), first=(), **options):
    jvm = Jvm(scope, jdk, (*cores.SMALL, *flags), first, **options,
              **cores.launch_options(scope, tmp_path))
    until(lambda: by_name(jvm.pid)["main"]["frames"][:1] == ["java.io.FileInputStream.readBytes"],
          "the JVM to wait for input")
    return jvm


def stop(jvm):
    jvm.signal(signal.SIGSTOP)
    until(lambda: all(procfs.status(task.name)["State"][0] == "T"
                      for task in Path(f"/proc/{jvm.pid}/task").iterdir()), "the JVM to stop")


def start_burner(jvm):
    jvm.run("burn")
    until(lambda: "Hot.burn" in by_name(jvm.pid)["burner"]["frames"], "the thread to run")


def assert_is_burning(stack):
    assert not stack["truncated"]
    assert "Hot.burn" in stack["frames"] and stack["frames"][-1] == "java.lang.Thread.run"


def frames_of(stacks, names):
    return {name: list(zip(map(plain, stacks[name]["frames"]), stacks[name]["lines"]))
            for name in names}


def timeless(all_records):
    return [{key: value for key, value in record.items() if key not in ("time", "uptime_ns")}
            for record in all_records]


@jdks.each_jdk
def test_stacks_stat_and_info_say_what_was_true_then(scope, jdk, tmp_path):
    jvm = start(scope, jdk, tmp_path, ("-XX:+UseG1GC", "-XX:ErrorFile=secret"),
                ["keep a 2000", "churn 2", "park 2 p-*", "contend"])
    cores.set_filter(jvm.pid, 0x3f)
    threads = jstack(jdk, jvm)
    stop(jvm)
    counters = jdk.run("jstat", *QUICK, "-gc", jvm.pid)
    identity, info, *flags = records("info", jvm.pid)
    core = (cores.by_gcore if jdk == OLDEST else cores.by_kernel)(jvm.pid)

    stacks = by_name(core)
    assert frames_of(stacks, threads) == threads
    assert {(stack["truncated"], stack["cpu"]) for stack in stacks.values()} == {(False, None)}
    assert (stacks["contender"]["state"], stacks["contender"]["owner"]) == ("blocked", "holder")
    assert "CPU" not in "".join(output("stacks", core))
    assert output("stat", "-gc", core) == counters
    dumped_identity, dumped_info, *dumped_flags = records("info", core)
    for field in ("pid", "version", "collector", "main"):
        assert dumped_identity[field] == identity[field]
    assert dumped_identity["source"] == "core"
    for field in ("command", "used", "capacity", "why_collector"):
        assert dumped_info[field] == info[field]
    assert len(flags) > 400 and timeless(dumped_flags) == timeless(flags)
    assert "secret" not in "".join(output("info", core))
    assert "secret" in "".join(output("info", "--reveal", core))


def start_holders(scope, jdk, tmp_path, flags):
    return Holders(scope, jdk, (*cores.SMALL, *flags), "map=3000", "cache=1000", "local=500",
                   "threadlocal=700", "chain=20000", **cores.launch_options(scope, tmp_path))


@pytest.mark.parametrize("jdk, collector, dump", [(OLDEST, jdks.PARALLEL, cores.by_gcore),
                                                  (NEWEST, jdks.G1, cores.by_kernel)], ids=label)
def test_heap_counts_as_jcmd_and_names_the_holders(scope, jdk, collector, dump, tmp_path):
    jvm = start_holders(scope, jdk, tmp_path, collector.flags)
    counted = cores.own_classes(class_histogram(jdk, jvm.pid))
    heap = snapshot(dump(jvm.pid))
    assert len(counted) > 2 and cores.own_classes(heap.histogram()) == counted
    assert heap.totals["exact"]
    assert path_of(heap.holders[0]).startswith("static Holders.byId")


@pytest.mark.parametrize("jdk, collector", [pair for pair in jdks.combinations(jdks.CONCURRENT)
                                            if pair[1].name == "zgc"][-1:], ids=str)
def test_a_core_without_zgcs_heap_says_so(scope, jdk, collector, tmp_path):
    jvm = start_holders(scope, jdk, tmp_path, collector.flags)
    cores.set_filter(jvm.pid, 0x35)
    core = cores.by_kernel(jvm.pid)
    assert "leaves out the Java heap" in complaint(Jgctop(scope, "heap", core))
    assert records("info", core)[0]["collector"] == "zgc"


def test_the_core_of_an_out_of_memory_error_shows_what_filled_the_heap(scope, jdk, tmp_path):
    jvm = start_holders(scope, jdk, tmp_path, ("-XX:+CrashOnOutOfMemoryError", "-XX:+UseG1GC",
                                               *cores.crash_flags()))
    folder = cores.folder_of(jvm.pid)
    cores.allow(jvm.pid)
    jvm.process.write("listeners=100000")
    core = cores.left_in(folder, jvm.pid)
    first = snapshot(core).holders[0]
    assert "listeners" in path_of(first) and first["retained"] > 30 << 20
    assert "Holders.main" in by_name(core)["main"]["frames"]


@pytest.mark.root
@pytest.mark.parametrize("dump", (cores.by_gcore, cores.by_kernel))
def test_a_running_thread_in_a_container_unwinds_from_its_registers(scope, jdk, dump, tmp_path):
    # The first process of a container ignores SIGABRT.
    jvm = start(scope, jdk, tmp_path, inside=(*confine.CONTAINER, "sh", "-c", '"$@"; :', "sh"))
    start_burner(jvm)
    tid = by_name(jvm.pid)["burner"]["tid"]
    inner_tid = int(procfs.status(tid)["NSpid"][-1])
    core = dump(jvm.pid)
    for wanted in (inner_tid, by_name(core)["burner"]["tid"]):
        [stack] = records("stacks", "--tid", wanted, core)
        assert_is_burning(stack)
        assert stack["tid"] in (tid, inner_tid)


@pytest.mark.root
@pytest.mark.parametrize("jdk", (OLDEST, NEWEST), ids=str)
def test_a_thread_that_crashed_in_java_code_shows_where(scope, jdk, tmp_path):
    jvm = start(scope, jdk, tmp_path, cores.crash_flags())
    start_burner(jvm)
    folder = cores.folder_of(jvm.pid)
    cores.allow(jvm.pid)
    ctypes.CDLL(None).syscall(SYS_TGKILL, jvm.pid, by_name(jvm.pid)["burner"]["tid"], signal.SIGILL)
    assert_is_burning(by_name(cores.left_in(folder, jvm.pid))["burner"])


@pytest.mark.parametrize("jdk", (OLDEST, jdks.default()), ids=str)
def test_what_the_filter_leaves_out_comes_from_the_jdk_or_is_unknown(scope, jdk, tmp_path):
    archive = tmp_path / "own.jsa"
    shared = ("-XX:+UnlockDiagnosticVMOptions", f"-XX:SharedArchiveFile={archive}",
              "-XX:+UseSerialGC")
    (tmp_path / "list").write_text("java/lang/Object\njava/lang/Thread\n")
    jdk.run("java", *shared, f"-XX:SharedClassListFile={tmp_path / 'list'}", "-Xshare:dump")
    unmoved = ("-XX:ArchiveRelocationMode=0",) if jdk.version >= 17 else ()
    jvm = start(scope, jdk, tmp_path, (*shared, *unmoved, "-Xshare:on"), ["keep a 2000", "gc"])
    cores.set_filter(jvm.pid, DEFAULT_FILTER)
    live, [counters] = by_name(jvm.pid), records("stat", "-gc", jvm.pid)
    core = cores.by_kernel(jvm.pid)

    assert frames_of(by_name(core), ["main", "Finalizer"]) == frames_of(live, ["main", "Finalizer"])
    stat = Jgctop(scope, "stat", "--json", "-gc", core)
    [row] = stat.records()
    assert (row["OU"], row["OC"]) == (counters["OU"], counters["OC"])
    assert (row["YGC"], row["GCT"]) == (None, None)
    assert "lacks the JVM's counters" in stat.stderr.all()[0]

    archive.chmod(0o600)
    with archive.open("r+b") as changed:
        changed.write(archive.read_bytes()[:4] + b"else")
    stacks = Jgctop(scope, "stacks", core)
    assert "Workload.main" not in "".join(stacks.text())
    assert f"{archive}; this machine has another archive" in stacks.stderr.all()[0]


@pytest.mark.parametrize("jdk", (OLDEST, NEWEST), ids=str)
def test_on_another_machine_only_the_same_build_will_do(scope, jdk, tmp_path):
    home, moved = tmp_path / "root/opt/jdk", tmp_path / "moved"
    scope.callback(shutil.rmtree, tmp_path / "root")
    # The launcher and libjvm find the JDK by their own paths, so they must be copies.
    shutil.copytree(jdk.home, home, ignore_dangling_symlinks=True, copy_function=lambda old, new: (
        shutil.copy if Path(old).name in ("java", "libjli.so", "libjvm.so") else os.symlink)(
            old, new))
    copy = jdks.Jdk(home / "bin/java", jdk.version, jdk.has_usdt, jdk.is_stripped)
    library = copy.libjvm
    jvm = start(scope, copy, tmp_path)
    version = records("info", jvm.pid)[0]["version"]
    core = cores.by_kernel(jvm.pid)
    expected = output("stacks", core)

    container = tmp_path / "root/container"
    (container / home.relative_to("/")).parent.mkdir(parents=True)
    home.rename(container / home.relative_to("/"))
    moved.symlink_to(container / home.relative_to("/"))
    assert f"JDK {version}" in complaint(Jgctop(scope, "stacks", core))
    for folder in (moved, container, jdk.home, jdk.libjvm.parent):
        assert output("stacks", "--jdk", folder, core) == expected

    # The same code, under another build id.
    changed = moved / library.relative_to(home)
    changed.chmod(0o600)
    with changed.open("r+b") as file:
        file.seek(0x400)
        file.write(b"another")
    refusal = complaint(Jgctop(scope, "info", "--jdk", moved, core))
    assert f"JDK {version}" in refusal and "another build" in refusal
    assert "No such file" in complaint(Jgctop(scope, "info", "--jdk", tmp_path / "none", core))


def test_without_libjvms_first_page_another_jdk_is_still_refused(scope, tmp_path):
    jvm = start(scope, NEWEST, tmp_path)
    cores.set_filter(jvm.pid, 0x03)
    core = cores.by_kernel(jvm.pid)
    assert "main" in by_name(core)
    other = tmp_path / "other"
    other.mkdir()
    (other / "libjvm.so").symlink_to(next(NEWEST.home.glob("**/libjava.so")))
    assert "another build" in complaint(Jgctop(scope, "stacks", "--jdk", other, core))


def test_its_time_is_that_of_the_dump_and_it_has_no_other(scope, tmp_path):
    before = time.time()
    jvm = start(scope, OLDEST, tmp_path)
    cores.set_filter(jvm.pid, 0x3f)
    core = cores.by_kernel(jvm.pid)
    after = time.time()
    os.utime(core, (after + 3600, after + 3600) if OLDEST.version < 25 else None)
    for command in (["info"], ["stacks"], ["stat", "-gc"]):
        record = records(*command, core)[0]
        assert before <= datetime.fromisoformat(record["time"]).timestamp() <= after + 1
    for line in (["stat", "-gc", core, "1s"], ["stacks", "--duration", "1s", core],
                 ["info", "--from", "1s", core], ["info", core, core]):
        assert "one moment" in complaint(Jgctop(scope, *line), 2)


@pytest.mark.parametrize("dump", (cores.by_gcore, cores.by_kernel))
def test_a_cut_core_gives_an_error_or_says_that_it_is_partial(scope, dump, tmp_path):
    core = dump(start(scope, OLDEST, tmp_path).pid)
    whole, objects, size = by_name(core), snapshot(core).totals["objects"], core.stat().st_size
    # gcore ends with section headers, which nothing needs.
    size = struct.unpack_from("<Q", core.open("rb").read(64), 40)[0] - 4096 \
        if core.name.startswith("gcore") else size
    for left in (size - 4096, size - 300_000, size * 9 // 10, size // 2, 5000, 100, 30):
        os.truncate(core, left)
        stacks = Jgctop(scope, "stacks", "--json", core)
        assert stacks.wait() in (0, 1) and "cut short" in stacks.stderr.all()[0]
        for stack in Records(stacks.stdout.all()):
            assert stack["truncated"] or stack["frames"] == whole[stack["name"]]["frames"]
        heap = Jgctop(scope, "heap", "--json", core)
        if heap.wait():
            assert "cut short" in heap.stderr.all()[-1]
        else:
            [totals] = Records(heap.stdout.all()).of("heap")
            assert not totals["exact"] or totals["objects"] == objects


def test_what_cannot_be_read_says_why(scope, tmp_path):
    other = scope.enter_context(Process(["cat"], **cores.launch_options(scope, tmp_path)))
    other.write("running")
    other.expect(other.stdout)
    core = cores.by_kernel(other.pid)
    assert "a core of cat, not of a JVM" in complaint(Jgctop(scope, "stacks", core))

    for tool, command in (("gzip", ["info"]), ("xz", ["stacks"]), ("zstd", ["stat", "-gc"])):
        packed = tmp_path / tool
        packed.write_bytes(subprocess.check_output([tool, "-1c", core]))
        assert f"unpack it first: {tool} -d" in complaint(Jgctop(scope, *command, packed))
    report = tmp_path / "java.crash"
    report.write_text("ProblemType: Crash\nArchitecture: amd64\n" + "CoreDump: base64\n H4sI\n" * 3)
    assert "apport-unpack" in complaint(Jgctop(scope, "info", report))

    with core.open("r+b") as changed:
        changed.seek(18)
        changed.write(struct.pack("<H", 243))
    assert "another processor" in complaint(Jgctop(scope, "info", core))
