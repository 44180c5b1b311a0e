# SPDX-License-Identifier: MIT
"""Failures and OutOfMemoryErrors: each real one is seen, and nothing else is taken for one."""
import re
import subprocess

import pytest

import confine
import jdks
from alarms import Alarms
from daemon import Daemon
from jgctop import records, watch
from process import until

pytestmark = pytest.mark.root

G1 = ("-XX:+UseG1GC", "-Xms64m", "-Xmx64m")
DIRECT = "-XX:MaxDirectMemorySize=8m"


def messages(seen):
    return [record["message"] for record in seen.of("out_of_memory")]


def exceptions_are_probed(jdk, pid):
    """Whether the first byte of JVM_FillInStackTrace in memory differs from the file's."""
    symbols = subprocess.run(["nm", "-D", jdk.libjvm], capture_output=True, text=True).stdout
    offset = int(re.search(r"^(\w+) T JVM_FillInStackTrace\b", symbols, re.MULTILINE)[1], 16)
    with open(f"/proc/{pid}/maps") as maps:
        start = next(int(line.split("-")[0], 16) for line in maps if "/libjvm.so" in line)
    with open(f"/proc/{pid}/mem", "rb", 0) as memory, open(jdk.libjvm, "rb") as file:
        memory.seek(start + offset)
        file.seek(offset)
        return memory.read(1) != file.read(1)


@jdks.each_jdk
def test_errors_of_direct_buffers_and_native_threads_are_seen(scope, jdk):
    jvm = Alarms(scope, jdk, (*G1, DIRECT))
    # Closing perf probes takes seconds, so one JDK stands for all on that route.
    ways = [("--source", source) for source in jdk.sources]
    ways += [("--attach", "perf")] * (jdk == jdks.default())
    watchers = [watch(scope, jvm, "--json", *way) for way in ways]
    jvm.run("threads 20", "exceptions 1000")
    assert not exceptions_are_probed(jdk, jvm.pid)
    # The second buffer only fits after a collection, and is no error.
    thrown = [jvm.run(command) for command in (
        "direct-garbage 6", "direct-garbage 6", "exceptions 20000", "direct 9", "huge-stack")]
    assert thrown == [0, 0, 0, 1, 1]
    jvm.exit()
    for watcher in watchers:
        seen = watcher.records()
        assert messages(seen) == ["Direct buffer memory", "unable to create native thread"]
        assert (seen.summary["out_of_memory"], seen.summary["lost"]) == (2, 0)


@pytest.mark.parametrize("flags", [
    ("-XX:+UseZGC",), ("-XX:-UseCompressedClassPointers",), ("-XX:+UseCompactObjectHeaders",),
], ids=lambda flags: flags[0][5:])
def test_a_direct_buffers_error_is_seen_with_any_object_header(scope, flags):
    jvm = Alarms(scope, max(jdks.find_all(), key=lambda jdk: jdk.version), (
        "-Xmx64m", "-XX:+IgnoreUnrecognizedVMOptions", "-XX:+DisableExplicitGC", DIRECT, *flags))
    watcher = watch(scope, jvm, "--json")
    assert jvm.run("direct 9") == 1
    assert messages(watcher.interrupt().records()) == ["Direct buffer memory"]


def test_serve_dumps_at_a_direct_buffers_error_and_then_leaves_exceptions_alone(
        scope, jdk, tmp_path):
    daemon = Daemon(scope, tmp_path)
    jvm = Alarms(scope, jdk, (*G1, DIRECT, daemon.mark))
    daemon.await_line(f"watching pid {jvm.pid} ")
    assert jvm.run("direct 9") == 1
    daemon.await_sum("jgctop_out_of_memory_errors_total", 1)
    until(lambda: not exceptions_are_probed(jdk, jvm.pid), "the probe to go")
    daemon.interrupt().wait()
    assert "out_of_memory" in [
        dump["trigger"] for dump in records("dumps", daemon.folder)]


@pytest.mark.parametrize("jdk", [jdk for jdk in jdks.find_all() if jdk.version >= 22], ids=str)
def test_pinned_regions_are_no_failure(scope, jdk, tmp_path):
    log = tmp_path / "gc.log"
    jvm = Alarms(scope, jdk, (*G1, "-Xmn16m", f"-Xlog:gc:file={log}"))
    watchers = [watch(scope, jvm, "--json", "--source", source) for source in jdk.sources]
    jvm.run("deflate", "churn 20", "exhaust 1", "exhaust 1")
    jvm.exit()
    logged = re.findall(r"Pause Young .*?(?:\(Evacuation Failure: (.*?)\))? \d+M->",
                        log.read_text())
    assert {"Pinned", "Allocation / Pinned"} <= set(logged)
    for watcher in watchers:
        assert [(gc["outcome"], gc["pinned"])
                for gc in watcher.records().collections("young", "mixed")] == [
            ("failed" if "Allocation" in why else "ok", why == "Pinned") for why in logged]


@pytest.mark.parametrize("source", ["usdt", "counters"])
def test_what_cannot_be_seen_is_named_and_not_counted(scope, jdk, tmp_path, source):
    jvm = Alarms(scope, jdk, G1, inside=confine.stripped_copy(jdk, tmp_path))
    watcher = watch(scope, jvm, "--json", "--source", source)
    assert jvm.run("exhaust 1") == 1
    seen = watcher.interrupt().records()
    assert seen[0]["blind_to"].startswith("evacuation failures, OutOfMemoryErrors")
    assert (seen.summary["failures"], seen.summary["out_of_memory"]) == (None, None)


@jdks.each_jdk
def test_loaded_classes_are_counted(scope, jdk):
    jvm = Alarms(scope, jdk)
    loaded = jvm.run("classes", "classes")
    [sample] = records("top", "--count", 1, "--interval", "20ms", jvm.pid).of("sample")
    assert sample["classes"] == loaded
