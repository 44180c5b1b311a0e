# SPDX-License-Identifier: MIT
"""ps against what was started, and info against jcmd."""
import re

import pytest

import confine
import jdks
from jgctop import Jgctop, Records, complaint, output, records
from jvm import Jvm
from paths import JGCTOP

SECRET = ("-XX:OnError=echo hunter2", "-Dpassword=hunter2")


def listed(jvm, **options):
    [row] = [row for row in records("ps", **options) if row["pid"] == jvm.pid]
    return row


@jdks.each_pair(jdks.STOPPING + jdks.CONCURRENT)
def test_ps_tells_the_same_with_counters_and_without(scope, jdk, collector):
    rows = [listed(Jvm(scope, jdk, (*collector.flags, "-Xmx128m", flag), ["keep a 20000"]))
            for flag in ("-XX:+UsePerfData", "-XX:+PerfDisableSharedMem", "-XX:-UsePerfData")]
    for row in rows:
        assert (row["jdk"], row["collector"], row["main"], row["max_heap"]) == \
            (jdk.version, collector.name, "Workload", 128 << 20)
        assert row["version"] == rows[0]["version"]
    assert 15 << 20 < rows[1]["heap_used"] < 128 << 20 or collector.name == "cms"
    assert rows[2]["gc_ns"] is None


def test_time_in_gc_is_jstats(scope, jdk):
    jvm = Jvm(scope, jdk, ("-XX:+UseSerialGC", "-Xmx64m"), ["keep a 20000", "gc", "churn 5"])
    seconds = float(jdk.run("jstat", "-gcutil", jvm.pid)[1].split()[-1])
    assert listed(jvm)["gc_ns"] / 1e9 == pytest.approx(seconds, abs=0.001)


def test_secrets_are_masked_unless_asked_for(scope, jdk):
    jvm = Jvm(scope, jdk, SECRET, ["keep hunter2 1"])
    for command in (["ps"], ["info", jvm.pid]):
        for form in ([], ["--json"]):
            assert "hunter2" not in "".join(output(*command, *form))
            assert "hunter2" in "".join(output(*command, *form, "--reveal"))


@pytest.mark.root
def test_a_pod_is_named_and_can_stand_for_its_pid(scope, jdk, tmp_path):
    pod = confine.Pod(scope, tmp_path, memory=300 << 20)
    jvm = Jvm(scope, jdk, inside=confine.CONTAINER, preexec_fn=pod.join)

    def on_node(*arguments):
        return Jgctop(scope, *pod.node[1:], JGCTOP, *arguments, program=pod.node[0])

    [row] = [row for row in on_node("ps", "--json").records() if row["pid"] == jvm.pid]
    assert (row["namespace"], row["pod"], row["container"]) == ("shop", "cart-0", "app")
    for name in ("shop/cart-0", "shop/cart-0/app"):
        found = on_node("info", "--json", "--pod", name).records()
        assert (found[0]["pid"], found[1]["memory_limit"]) == (jvm.pid, 300 << 20)
    assert "shop/cart" in complaint(on_node("info", "--pod", "shop/cart"))


@pytest.mark.root
def test_another_users_jvm_is_listed_with_what_is_missing(scope, jdk, public_build):
    jvm = Jvm(scope, jdk)
    nobody = dict(program=public_build / "jgctop", **confine.as_nobody())
    row = listed(jvm, **nobody)
    assert (row["user"], row["heap_used"], row["jdk"]) == ("root", None, None)
    assert any(str(jvm.pid) in line and "needs root" in line for line in output("ps", **nobody))


@jdks.each_jdk
def test_flags_are_jcmds(scope, jdk):
    jvm = Jvm(scope, jdk, ("-XX:MaxTenuringThreshold=7", "-XX:+UseSerialGC"),
              env={"JAVA_TOOL_OPTIONS": "-XX:SurvivorRatio=5"})
    flags = records("info", "--reveal", jvm.pid).of("flag")
    ours = {flag["name"]: flag for flag in flags}
    theirs = re.findall(r"^\s*(bool|u?intx?|size_t|uint64_t) (\w+)\s+:?= (\S+)",
                        "\n".join(jdk.run("jcmd", jvm.pid, "VM.flags", "-all")), re.MULTILINE)
    assert len(theirs) > 400
    assert {name: ours[name]["value"] for _, name, _ in theirs} == \
        {name: value for _, name, value in theirs}
    names = ("MaxTenuringThreshold", "SurvivorRatio", "NewRatio")
    assert [ours[name]["origin"] for name in names] == ["command line", "environment", "default"]
    changed = [flag["origin"] != "default" for flag in flags]
    assert changed == sorted(changed, reverse=True)
    assert "-XX:+UseSerialGC" in records("info", jvm.pid)[1]["why_collector"]


def test_serial_by_accident_is_explained(scope, jdk):
    jvm, info, *_ = records("info", Jvm(scope, jdk, ("-XX:ActiveProcessorCount=1",)).pid)
    assert jvm["collector"] == "serial" and "1 CPU and" in info["why_collector"]


@pytest.mark.root
def test_info_names_the_way_in_and_what_unlocks_the_rest(scope, jdk, public_build):
    jvm = Jvm(scope, jdk, classes=public_build / "java", **confine.as_nobody())
    as_root = records("info", jvm.pid)
    assert (as_root[0]["source"], as_root[1]["to_unlock"]) == (jdk.sources[0], None)
    for denial, cure in ((None, "CAP_BPF"), (confine.deny_memory, "CAP_SYS_PTRACE")):
        seen = Records(output("info", "--json", jvm.pid, program=public_build / "jgctop",
                              preexec_fn=denial, **confine.as_nobody()))
        assert seen[0]["source"] == "counters" and cure in seen[1]["to_unlock"]
        assert seen[1]["capacity"]["heap"] == as_root[1]["capacity"]["heap"]
