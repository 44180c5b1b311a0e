# SPDX-License-Identifier: MIT
"""`watch -- java ...`: jgctop starts the JVM and then keeps out of its way."""
import pwd
import signal

import pytest

import gclog
import jdks
import procfs
from compare import assert_same_collections
from jgctop import Jgctop, Records
from jvm import TINY_COLLECTIONS, Workload, java_command
from process import until

pytestmark = pytest.mark.root


def launch(scope, command, *arguments):
    jgctop = Jgctop(scope, "watch", "--json", *arguments, "--", *command)
    return jgctop, Workload(jgctop, jgctop.stderr)


@pytest.mark.parametrize("jdk, source", ids=str, argvalues=[
    (jdk, source) for jdk in jdks.find_all() for source in jdk.sources])
def test_no_collection_is_missed_from_the_start(scope, jdk, source, tmp_path):
    log = tmp_path / "gc.log"
    command = java_command(jdk, [*TINY_COLLECTIONS, *gclog.flags(jdk, log)], first=["churn 50"])
    jgctop, jvm = launch(scope, command, "--source", source)
    jvm.exit()
    records = jgctop.records()
    assert (records[0]["type"], records[0]["pid"]) == ("jvm", jvm.pid)
    assert_same_collections(records.collections(), gclog.Log(log).collections)


def test_exit_status_is_passed_on_after_the_summary(scope, jdk):
    jgctop, jvm = launch(scope, java_command(jdk))
    assert jvm.exit(7) == 7
    assert Records(jgctop.stdout.all()).summary


def test_jvm_that_refuses_its_flags_passes_on_its_status_and_complaint(scope, jdk):
    jgctop = Jgctop(scope, "watch", "--", jdk.java, "-XX:+NoSuchFlag")
    assert jgctop.wait() == 1
    assert any("NoSuchFlag" in line for line in jgctop.stderr.all())


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP],
                         ids=lambda number: number.name)
def test_signal_is_passed_on(scope, jdk, number):
    jgctop, _ = launch(scope, java_command(jdk))
    jgctop.signal(number)
    assert jgctop.wait() == 128 + number
    assert Records(jgctop.stdout.all()).summary


def test_killed_child_gives_the_status_that_a_shell_would(scope, jdk):
    jgctop, jvm = launch(scope, java_command(jdk))
    jvm.signal(signal.SIGKILL)
    assert jgctop.wait() == 128 + signal.SIGKILL


def test_child_keeps_standard_output_without_json(scope, jdk):
    jgctop = Jgctop(scope, "watch", "--", *java_command(jdk))
    assert Workload(jgctop, jgctop.stdout).exit() == 0


def test_child_outlives_jgctop(scope, jdk):
    jgctop, jvm = launch(scope, java_command(jdk, TINY_COLLECTIONS))
    jgctop.signal(signal.SIGKILL)
    jgctop.wait()
    until(lambda: not procfs.is_probed(jvm.pid), "the probes to go")
    assert jvm.churn(10) >= 10


def test_child_under_sudo_is_lent_no_privilege_or_descriptor(scope, jdk, public_build):
    user = pwd.getpwnam("nobody")
    command = java_command(jdk, TINY_COLLECTIONS, classes=public_build / "java")
    jgctop = Jgctop(scope, "watch", "--json", "-o", public_build / "watch.jsonl", "--", *command,
                    env={"SUDO_UID": str(user.pw_uid), "SUDO_GID": str(user.pw_gid)},
                    cwd=public_build, extra_groups=[0])
    jvm = Workload(jgctop, jgctop.stderr)
    status = procfs.status(jvm.pid)
    assert (status["Uid"], status["Gid"]) == ([str(user.pw_uid)] * 4, [str(user.pw_gid)] * 4)
    assert "0" not in status["Groups"]
    assert [int(status[name][0], 16) for name in ("CapPrm", "CapEff", "CapAmb")] == [0, 0, 0]
    assert [name for name in procfs.descriptors(jvm.pid)
            if name.startswith(("anon_inode:", "pipe:", "socket:", "watch.jsonl", "mem"))] == []
    jvm.run("churn 5")
    assert jvm.exit() == 0
    assert Records((public_build / "watch.jsonl").read_text().splitlines()).summary["young"] >= 5
