# SPDX-License-Identifier: MIT
"""stat against each JDK's own jstat."""
import csv
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import confine
import jdks
import procfs
from jgctop import Jgctop, complaint, output, records
from jvm import Jvm
from paths import JGCTOP
from process import until

BUSY = ("keep a 3000", "churn 3", "gc", "churn 2")
QUICK = ("-J-Xshare:auto", "-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC")


def stopped(jvm):
    jvm.signal(signal.SIGSTOP)
    until(lambda: procfs.status(jvm.pid)["State"][0] == "T", "the JVM to stop")
    return jvm


def counters_file(jvm):
    maps = Path(f"/proc/{jvm.pid}/maps").read_text().split()
    return Path(next(word for word in maps if "/hsperfdata_" in word))


def young_count(pid, **options):
    return records("stat", "-gc", pid, **options)[0]["YGC"]


@jdks.each_pair(jdks.STOPPING + jdks.CONCURRENT)
def test_every_option_prints_what_jstat_prints(scope, jdk, collector):
    first = BUSY if collector in jdks.STOPPING else ("keep a 3000", "gc")
    jvm = stopped(Jvm(scope, jdk, (*collector.flags, "-Xmx64m"), first))
    options = output("stat", "-options")
    assert len(options) == 12
    # Only on a running JDK 25 do we know better than the counters.
    ours = jvm.pid if jdk.version < 25 or collector.name not in ("serial", "parallel") \
        else f"file:{counters_file(jvm)}"
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        theirs = pool.map(lambda option: jdk.run("jstat", *QUICK, option, jvm.pid), options)
        for option, expected in zip(options, theirs):
            assert output("stat", option, ours) == expected, option


@jdks.each_jdk
def test_linked_as_jstat_it_takes_the_whole_command_line(scope, jdk, tmp_path):
    jvm = stopped(Jvm(scope, jdk, ("-XX:+UseG1GC", "-Xmx64m"), BUSY))
    link = tmp_path / "jstat"
    link.symlink_to(JGCTOP)
    for line in ("-options", "-gcutil -h2 PID 20 5", "-gc -h 3 PID 10ms 4", "-class PID 1s 1",
                 "-gcnew -h0 PID 10 2", f"-gcold file://{counters_file(jvm)}"):
        arguments = line.replace("PID", str(jvm.pid)).split()
        assert output(*arguments, program=link) == jdk.run("jstat", *arguments), line
    ours, theirs = output("-gc", "-t", jvm.pid,
                          program=link), jdk.run("jstat", "-gc", "-t", jvm.pid)
    assert (ours[0], ours[1][15:]) == (theirs[0], theirs[1][15:])
    assert 0 <= float(theirs[1][:15]) - float(ours[1][:15]) < (5 if jdk.version >= 25 else 0.01)


@jdks.each_pair([collector for collector in jdks.STOPPING if collector.name != "cms"])
def test_eden_moves_between_collections(scope, jdk, collector):
    jvm = Jvm(scope, jdk, (*collector.flags, "-Xms256m", "-Xmn128m"))
    before = records("stat", "-gc", jvm.pid)[0]
    jvm.run("garbage 50000")
    until(lambda: records("stat", "-gc", jvm.pid)[0]["EU"] - before["EU"] > 25 << 20, "eden")
    assert young_count(jvm.pid) == before["YGC"]


def test_json_and_csv_hold_the_tables_figures(scope, jdk):
    jvm = stopped(Jvm(scope, jdk, ("-XX:+UseSerialGC", "-Xmx64m"), BUSY))
    table = dict(zip(*(line.split() for line in output("stat", "-gc", jvm.pid))))
    [row] = csv.DictReader(output("stat", "--csv", "-gc", jvm.pid))
    [record] = records("stat", "-gc", jvm.pid)
    assert row == {name: "" if value == "-" else value for name, value in table.items()}
    assert (f"{record['OU'] / 1024:.1f}", record["CGC"]) == (table["OU"], None)
    assert next(csv.DictReader(output("stat", "-gccause", "--csv", jvm.pid)))["GCC"] == "No GC"


@jdks.each_jdk
def test_counters_without_a_file_are_read_from_memory(scope, jdk):
    hidden = Jvm(scope, jdk, ("-XX:+UseSerialGC", "-Xmn2m", "-XX:+PerfDisableSharedMem"))
    cleaned = Jvm(scope, jdk, ("-XX:+UseSerialGC", "-Xmn2m"))
    counters_file(cleaned).unlink()
    assert hidden.run("churn 7") == young_count(hidden.pid)
    assert cleaned.run("churn 4") == young_count(cleaned.pid)


@pytest.mark.root
def test_twins_that_share_a_temporary_folder_and_a_pid_stay_apart(scope, jdk):
    twins = [Jvm(scope, jdk, ("-XX:+UseSerialGC", "-Xmn2m", "-Xlog:disable"),
                 inside=confine.CONTAINER) for _ in range(2)]
    assert [twin.inner_pid for twin in twins] == [1, 1]
    counts = [twins[0].run("churn 3"), twins[1].run("churn 9")]
    assert [young_count(twin.pid) for twin in twins] == counts


@pytest.mark.root
def test_a_user_reads_their_own_jvm_and_root_reads_anyones(scope, jdk, public_build):
    nobody = dict(program=public_build / "jgctop", **confine.as_nobody())
    jvm = Jvm(scope, jdk, ("-XX:+UseSerialGC", "-Xmn2m"), classes=public_build / "java",
              **confine.as_nobody())
    count = jvm.run("churn 5")
    assert young_count(jvm.pid) == young_count(jvm.pid, **nobody) == count
    assert young_count(jvm.pid, preexec_fn=confine.deny_memory, **nobody) == count
    counters_file(jvm).unlink()
    assert young_count(jvm.pid, **nobody) == count
    assert "CAP_SYS_PTRACE" in complaint(Jgctop(scope, "stat", "-gc",
                                                Jvm(scope, jdk).pid, **nobody))


def test_the_end_of_the_jvm_ends_it_at_once(scope, jdk):
    jvm = Jvm(scope, jdk)
    stat = Jgctop(scope, "stat", "-gc", jvm.pid, "20s")
    stat.expect(stat.stdout)
    jvm.exit()
    began = time.monotonic()
    assert len(stat.text()) == 2 and time.monotonic() - began < 15


def test_what_holds_no_counters_is_refused(scope, jdk, tmp_path):
    jvm = Jvm(scope, jdk, ("-XX:-UsePerfData",))
    assert "UsePerfData" in complaint(Jgctop(scope, "stat", "-gc", jvm.pid))
    (tmp_path / "cut").write_bytes(counters_file(Jvm(scope, jdk)).read_bytes()[:500])
    os.mkfifo(tmp_path / "fifo")
    for name in ("cut", "fifo", "missing"):
        assert name in complaint(Jgctop(scope, "stat", "-gc", f"file:{tmp_path / name}"))
