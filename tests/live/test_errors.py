# SPDX-License-Identifier: MIT
"""When jgctop cannot work, one line names the cause and the cure."""
import re
from pathlib import Path

import pytest

import confine
from jgctop import Jgctop, complaint
from jvm import Jvm
from process import Process


def test_no_privilege_says_to_use_sudo(scope, jdk, public_build):
    jgctop = Jgctop(scope, "watch", "--source", jdk.sources[0], Jvm(scope, jdk).pid,
                    program=public_build / "jgctop", **confine.as_nobody())
    assert "sudo" in complaint(jgctop)


def test_missing_process_is_named(scope):
    # The limit itself is never given out.
    pid = Path("/proc/sys/kernel/pid_max").read_text().strip()
    line = complaint(Jgctop(scope, "watch", pid))
    assert pid in line and re.search("no (such )?process", line, re.IGNORECASE)


def test_process_that_is_not_a_jvm_is_named(scope):
    cat = scope.enter_context(Process(["cat"]))
    line = complaint(Jgctop(scope, "watch", cat.pid))
    assert str(cat.pid) in line and re.search("not a (HotSpot )?JVM", line)


@pytest.mark.root
def test_command_that_cannot_start_is_named(scope, tmp_path):
    jgctop = Jgctop(scope, "watch", "--", tmp_path / "java")
    assert jgctop.wait() != 0
    assert any(str(tmp_path / "java") in line for line in jgctop.stderr.all())


@pytest.mark.parametrize("arguments", [
    "watch", "watch --", "watch --no-such-option PID", "watch --min-pause soon PID",
    "watch --count -1 PID", "watch --source magic PID", "no-such-command",
    "stat PID", "stat -gc", "stat -nothing PID", "stat -gc PID soon", "stat -gc PID 1s 0",
    "stat -gc -hx PID", "ps PID", "info", "top PID PID", "top --pod name"])
def test_wrong_usage_exits_with_2(scope, arguments):
    cat = scope.enter_context(Process(["cat"]))
    jgctop = Jgctop(scope, *arguments.replace("PID", str(cat.pid)).split())
    assert (jgctop.wait(), jgctop.stdout.all()) == (2, [])
    assert jgctop.stderr.all()
