# SPDX-License-Identifier: MIT
"""Recordings against the live view of the same run, and what they survive."""
import gzip
import resource
import shutil
import signal
import stat
import subprocess
import time
from pathlib import Path

import pytest

import jdks
from jgctop import Jgctop, Records, complaint, output, records
from jvm import TINY_COLLECTIONS, Jvm, Workload, java_command
from paths import CLASSES, JGCTOP, ROOT
from process import until

DATA = Path(__file__).resolve().parents[1] / "data"
HEAP = ("-Xms48m", "-Xmx48m", "-Xmn6m")
root = pytest.mark.root


def record(scope, jvm, path, *arguments, **options):
    recorder = Jgctop(scope, "record", "-o", path, *arguments, jvm.pid, **options)
    until(lambda: path.exists() and path.stat().st_size > 8, "the recording to start")
    return recorder


def leaker(jdk, flags, shape, seconds):
    return ["--", jdk.java, *flags, "-cp", CLASSES, "Leaker", shape, seconds]


@root
@jdks.each_pair(jdks.STOPPING)
def test_a_recording_is_a_tenth_of_the_log_and_replays_what_was_seen(jdk, collector, tmp_path):
    log, path = tmp_path / "gc.log", tmp_path / "run.jgc"
    logging = [f"-Xlog:gc*,gc+age=trace:file={log}"] if jdk.version > 8 else \
        [f"-Xloggc:{log}", "-XX:+PrintGCDetails", "-XX:+PrintTenuringDistribution"]
    output("record", "-o", path, *leaker(jdk, (*collector.flags, *HEAP, *logging), "waves", 1.2))
    # JDK 8 has no such log, and its own is terser.
    assert path.stat().st_size < log.stat().st_size / (10 if jdk.version > 8 else 3)
    output("record", "-o", tmp_path / "log.jgc", log)
    assert records("watch", tmp_path / "log.jgc") == records("watch", log)
    assert len(records("watch", path).collections()) == len(records("watch", log).collections())


@root
@jdks.each_pair([jdks.SERIAL, jdks.G1])
def test_replay_equals_the_live_view(scope, jdk, collector, tmp_path):
    jvm = Jvm(scope, jdk, (*collector.flags, *HEAP))
    recorder = record(scope, jvm, tmp_path / "run.jgc")
    live = Jgctop(scope, "watch", "--json", jvm.pid)
    live.expect(live.stdout)
    jvm.run(*["keep a 700", "churn 2", "drop a", "keep b 300", "churn 1"] * 8, "gc")
    jvm.exit(3)
    recorder.text()
    replay = records("watch", tmp_path / "run.jgc")

    def figures(seen):
        """Each probe reads the clock for itself."""
        return [{key: value for key, value in item.items()
                 if not key.endswith(("_ns", "_s")) and key not in ("time", "live_growth")}
                for item in seen if item["type"] in ("gc", "forecast")]

    assert len(replay.of("forecast")) > 20 and figures(replay) == figures(live.records())
    assert (replay.summary["ending"], replay.summary["exit_status"]) == ("exit", 3)


def test_version_1_still_opens_whole():
    expected = Records(gzip.decompress((DATA / "version-1.jsonl.gz").read_bytes()).splitlines())
    seen = records("top", DATA / "version-1.jgc")
    # Conclusions may improve.
    facts = dict(jvm=None, sample=None, thread=None, out_of_memory=None,
                 gc=("time", "kind", "cause", "pause_ns", "before", "after", "capacity", "promoted",
                     "outcome", "threshold", "ages", "failed_bytes"))
    for type, keys in facts.items():
        assert len(seen.of(type)) == len(expected.of(type)) > 0
        for ours, theirs in zip(seen.of(type), expected.of(type)):
            assert all(ours[key] == theirs[key] for key in keys or theirs), theirs
    assert records("promoted", DATA / "version-1.jgc").of("promoted")[0]["class"] == "byte[]"
    assert records("alloc", DATA / "version-1.jgc").of("alloc")[0]["class"] == "byte[]"
    assert "MaxHeapSize" in "".join(output("info", DATA / "version-1.jgc"))


def test_a_window_shows_the_same_collections_and_forecasts(scope):
    path = DATA / "version-1.jgc"
    whole = records("watch", path)
    collections = whole.of("gc")
    part = records("watch", "--from", collections[30]["time"], "--to", collections[60]["time"],
                   path)
    assert part.of("gc") == collections[30:len(part.of("gc")) + 30] and len(
        part.of("gc")) in (30, 31)
    assert all(forecast in whole for forecast in part.of("forecast"))
    assert part.summary["young"] + part.summary["full"] == len(part.of("gc"))
    assert records("watch", "--from", "-1s",
                   path).summary["elapsed_ns"] == pytest.approx(1e9, rel=0.01)
    assert "covers" in complaint(Jgctop(scope, "watch", "--to", "2001-01-01", path))
    assert "not a time" in complaint(Jgctop(scope, "report", "--from", "dawn", path), status=2)


@root
def test_a_killed_recorder_loses_at_most_a_second(scope, jdk, tmp_path):
    jvm = Jvm(scope, jdk, TINY_COLLECTIONS)
    recorder = record(scope, jvm, tmp_path / "run.jgc")
    count = jvm.churn(25)
    time.sleep(1)
    recorder.signal(signal.SIGKILL)
    recorder.wait()
    summary = records("watch", tmp_path / "run.jgc").summary
    assert (summary["young"], summary["ending"]) == (count, "cut_off")
    assert "nothing to fix" not in "".join(output("report", tmp_path / "run.jgc"))


@root
def test_a_full_disk_is_an_error_and_leaves_the_rest_readable(scope, jdk, tmp_path):
    jvm = Jvm(scope, jdk, TINY_COLLECTIONS, ["churn-every 1"])
    script = ('mount -t tmpfs -o size=16k none "$0"; "$@"; status=$?; '
              'cp "$0/run.jgc" "$0.jgc"; exit $status')
    (tmp_path / "disk").mkdir()
    recorder = Jgctop(scope, "--mount", "sh", "-c", script, tmp_path / "disk", JGCTOP, "record",
                      "-o", tmp_path / "disk/run.jgc", jvm.pid, program="unshare")
    assert "No space left" in complaint(recorder)
    assert records("watch", tmp_path / "disk.jgc").summary["young"] > 100


@root
def test_files_are_private_and_hold_no_secret(scope, jdk, tmp_path):
    path = tmp_path / "run.jgc"
    jvm = Jvm(scope, jdk, ("-Dpassword=hunter2", "-XX:OnError=hunter2"), ["keep hunter2 1"])
    record(scope, jvm, path, "--duration", "100ms", umask=0).text()
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert "hunter2" not in "".join(output("info", "--reveal", path))
    before = path.read_bytes()
    assert "exists" in complaint(Jgctop(scope, "record", "-o", path, jvm.pid))
    assert "also to be read" in complaint(Jgctop(scope, "record", "--force", "-o", path, path))
    assert path.read_bytes() == before


@pytest.mark.parametrize("command", ("record", "watch", "report"))
def test_a_command_that_is_refused_loses_and_leaves_nothing(scope, tmp_path, command):
    old, new, text = tmp_path / "old", tmp_path / "new", tmp_path / "notes.txt"
    old.write_bytes(b"precious" * 9999)
    text.write_text("no log")
    for path in (old, new):
        assert "not a GC log" in complaint(Jgctop(scope, command, "--force", "-o", path, text))
    assert old.read_bytes() == b"precious" * 9999 and not new.exists()
    output(command, "--force", "-o", old, ROOT / "tests/data/version-1.jgc")
    assert old.stat().st_size and b"precious" not in old.read_bytes()


@root
def test_dumps_are_set_aside_for_each_trigger(scope, jdk, tmp_path):
    path = tmp_path / "flight.jgc"
    recorder = Jgctop(
        scope, "record", "-o", path, "--max-size", "32K", "--long-pause", "50ms", "--",
        *java_command(jdk, ("-XX:+UseSerialGC", "-Xms64m", "-Xmx64m", "-Xmn32m",
                            "-XX:-TieredCompilation", "-Xbatch", "-XX:-UseCountedLoopSafepoints")))
    jvm = Workload(recorder, recorder.stdout)
    jvm.run("churn 60")
    recorder.signal(signal.SIGUSR1)
    until(lambda: records("dumps", tmp_path), "the dump")
    jvm.run("counted-loop 2", "keep a 20000", "gc", "churn 1", "keep b 20000", "churn 1")
    recorder.write("keep c 99000")
    assert recorder.wait() == 1
    dumps = {dump["trigger"]: dump for dump in records("dumps", tmp_path)}
    assert set(dumps) == {"signal", "long_pause", "promotion_failure", "out_of_memory", "death"}
    assert (dumps["signal"]["ending"], dumps["death"]["ending"]) == ("running", "exit")
    assert {dump["application"] for dump in dumps.values()} == {"Workload"}
    seen = records("watch", dumps["promotion_failure"]["file"])
    kinds = [gc["outcome"] for gc in seen.of("gc")]
    assert 60 < kinds.index("failed") < len(kinds) - 1 and not seen.of("lost")
    assert all(Path(dump["file"]).stat().st_mode & 0o77 == 0 for dump in dumps.values())


def test_a_file_that_grows_past_its_limit_is_an_error(scope, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))

    copy = Jgctop(scope, "record", "-o", tmp_path / "copy.jgc", DATA / "version-1.jgc",
                  preexec_fn=limit)
    assert "copy.jgc" in complaint(copy)


def test_a_recording_reads_from_standard_input_and_under_any_name(tmp_path):
    shutil.copy(DATA / "version-1.jgc", tmp_path / "gc.log")
    with open(tmp_path / "gc.log", "rb") as file:
        piped = subprocess.run([JGCTOP, "watch", "--json", "-"], stdin=file, capture_output=True)
    assert Records(piped.stdout.splitlines()) == records("watch", tmp_path / "gc.log")
