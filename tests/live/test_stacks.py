# SPDX-License-Identifier: MIT
"""Stacks against jstack's, and profiles against programs whose shares are known."""
import re
from collections import Counter

import pytest

import confine
import jdks
from jgctop import Jgctop, attach, complaint, output, records
from jvm import Jvm
from paths import CLASSES, ROOT
from process import Process, until
from terminal import Terminal

root = pytest.mark.root
MODES = {"interpreted": ["-Xint"], "c1": ["-XX:TieredStopAtLevel=1", "-Xbatch"],
         "c2": ["-XX:-TieredCompilation", "-Xbatch"]}
each_mode = pytest.mark.parametrize("mode", MODES)


def plain(method):
    """A hidden class's name ends in an address, or in a number that only jstack makes up."""
    return re.sub(r"/(0x)?[0-9a-f]+", "", method)


def jstack(jdk, jvm):
    threads = {}
    for block in "\n".join(jdk.run("jstack", jvm.pid)).split("\n\n"):
        if "Thread.State" in block:
            threads[block.split('"')[1]] = [
                (plain(method), int(line) if line else None) for method, line in re.findall(
                    r"^\tat (.*?)\(.*?(?::(\d+))?\)$", block, re.MULTILINE)]
    return threads


def by_name(*arguments, **options):
    return {stack["name"]: stack for stack in records("stacks", *arguments, **options)}


@each_mode
@jdks.each_jdk
def test_waiting_threads_equal_jstacks(scope, jdk, mode):
    jvm = Jvm(scope, jdk, MODES[mode], ["park 2 p-*", "contend", "park-compiled"])
    theirs, ours = jstack(jdk, jvm), by_name(jvm.pid)
    assert len(theirs["compiled"]) > 8
    assert {
        name: list(zip(map(plain, ours[name]["frames"]), ours[name]["lines"]))
        for name in theirs} == theirs
    assert not any(stack["truncated"] for stack in ours.values())
    blocked = ours["contender"]
    assert (blocked["monitor"], blocked["owner"], blocked["owner_tid"]) == \
        ("java.lang.StringBuilder", "holder", ours["holder"]["tid"])


@root
@each_mode
@jdks.each_jdk
def test_a_profile_has_the_programs_shares(scope, jdk, mode):
    jvm = Jvm(scope, jdk,
              (*MODES[mode], "-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,Hot::mix"),
              ["burn"])
    seen = records("stacks", "--duration", "1s", "--hertz", 999, jvm.pid)
    callers = Counter()
    for stack in seen.of("stack"):
        if stack["name"] == "burner":
            callers[tuple(stack["frames"][:3]), "".join(stack["frames"][-1:]),
                    stack["truncated"]] += stack["samples"]
    shares = [
        callers[("Hot.mix", caller, "Hot.burn"), "java.lang.Thread.run", False] / callers.total()
        for caller in ("Hot.three", "Hot.one")]
    assert shares == pytest.approx([0.75, 0.25], abs=0.1) and sum(shares) > 0.95


@root
def test_the_busiest_comes_first_and_like_stacks_are_grouped(scope, jdk):
    jvm = Jvm(scope, jdk, first=["park 50 p-*", "burn"], inside=confine.CONTAINER)
    text = output("stacks", jvm.pid)
    assert text[0].startswith('"burner"')
    assert any("at Hot.burn(Hot.java:" in line for line in text[:5])
    assert len([line for line in text if '"p-' in line]) == 1 and " and 47 more" in "".join(text)
    [thread] = [
        thread
        for thread in records("top", "--count", 1, "--interval", "20ms", jvm.pid).of("thread")
        if thread["name"] == "burner"]
    for tid in (thread["tid"], hex(thread["tid"]), f"{thread['tid']:#X}", thread["nid"]):
        assert list(by_name("--tid", tid, jvm.pid)) == ["burner"]
    assert "no thread" in complaint(Jgctop(scope, "stacks", "--tid", 4000000, jvm.pid))


def test_without_privilege_a_running_thread_is_cut_short_and_never_guessed(
        scope, jdk, public_build):
    jvm = Jvm(scope, jdk, ("-Xint",), ["park 1 p", "burn"], classes=public_build / "java",
              **confine.as_nobody())
    stacks = by_name(jvm.pid, program=public_build / "jgctop", **confine.as_nobody())
    assert stacks["burner"]["truncated"] and not stacks["p"]["truncated"]


@root
@pytest.mark.parametrize("jdk", [jdk for jdk in jdks.find_all() if jdk.version >= 21], ids=str)
def test_a_carrier_shows_its_virtual_thread(scope, jdk):
    jvm = Jvm(scope, jdk, first=["virtual light", "churn 1"])
    [carrier] = [stack for stack in by_name(jvm.pid).values() if stack["virtual_thread"]]
    assert carrier["virtual_thread"].endswith(" light") and "Hot.burn" in carrier["frames"]
    assert carrier["frames"][-1].endswith("ForkJoinWorkerThread.run")


@root
@jdks.each_jdk
def test_unloaded_code_lends_its_name_to_no_successor(scope, jdk):
    jvm = Jvm(scope, jdk, ("-XX:+UseSerialGC", "-Xmx32m"))
    profile = attach(scope, "stacks", jvm, "--json", "--duration", "1m", "--hertz", 999)
    jvm.run("reload 14")
    classes = Counter()
    for stack in profile.interrupt().records().of("stack"):
        for frame in stack["frames"]:
            if stack["name"] in ("Left", "Right") and frame.endswith(("Left.run", "Right.run")):
                classes[stack["name"], frame] += stack["samples"]
    assert set(classes) == {("Left", "Hot$Left.run"),
                            ("Right", "Hot$Right.run")} and classes.total() > 100


@root
@jdks.each_jdk
def test_a_thread_that_takes_the_place_of_another_is_met(scope, jdk):
    jvm = Jvm(scope, jdk, ("-XX:+UseSerialGC", "-Xint"))
    profile = attach(scope, "stacks", jvm, "--json", "--duration", "1m", "--hertz", 999)
    jvm.run("relay 12")
    names = {stack["name"] for stack in profile.interrupt().records().of("stack")}
    # On a crowded host, one may be gone before we get to run.
    assert len([name for name in names if str(name).startswith("leg")]) >= 10


@root
@jdks.each_jdk
def test_allocation_sites_have_their_classes_and_lines(scope, jdk):
    jvm = Jvm(scope, jdk, ("-XX:+UseSerialGC", "-Xms64m", "-Xmn16m"), ["mix warm 100"])
    alloc = attach(scope, "alloc", jvm, "--json", "--by", "stack")
    total = jvm.run("mix maker 1000")
    sites = Counter()
    for site in alloc.interrupt().records().of("alloc"):
        if site["stack"][:2] == ["Mix.make", "Mix.allocate"] and not site["truncated"]:
            sites[site["class"], site["lines"][0]] += site["bytes"]
    source = (ROOT / "tests/java/Mix.java").read_text().splitlines()
    for name, new, share in (("Mix$Small", "return new Small", 0.4), ("byte[]", "return new byte",
                                                                      0.2)):
        line = next(number for number, text in enumerate(source, 1) if new in text)
        assert sites[name, line] / total == pytest.approx(share, abs=0.05)


@root
def test_no_safepoint_is_ours(scope, jdk, tmp_path):
    log = tmp_path / "safepoints.log"
    jvm = Jvm(scope, jdk, ("-Xint", f"-Xlog:safepoint:file={log}", "-XX:+UnlockDiagnosticVMOptions",
                           "-XX:GuaranteedSafepointInterval=0"), ["burn", "contend"])
    before = log.read_text()
    for command in ("stacks", "stacks --duration 300ms", "alloc --by stack --duration 100ms"):
        output(*command.split(), jvm.pid)
    assert log.read_text() == before


@root
def test_folded_stacks_flame_graphs_and_recordings(scope, jdk, browser, tmp_path):
    jvm = Jvm(scope, jdk, ("-Xint",), ["burn", "allocate 100 maker"])
    output("record", "-o", tmp_path / "run.jgc", "--stacks", "--alloc", "--duration", "1500ms",
           jvm.pid)
    folded = output("stacks", "--folded", tmp_path / "run.jgc")
    assert re.fullmatch(r"java.lang.Thread.run;.*;Hot.burn;Hot.three;Hot.mix \d+", folded[0])
    assert re.search(r";byte\[\] \d+$",
                     output("alloc", "--by", "stack", "--folded", tmp_path / "run.jgc")[0])
    output("report", "-o", tmp_path / "report.html", tmp_path / "run.jgc")
    browser.show(tmp_path / "report.html")
    assert len(browser.all(".flame svg")) == 2

    output("stacks", "-o", tmp_path / "cpu.html", tmp_path / "run.jgc")
    browser.show(tmp_path / "cpu.html")
    browser.all(".flame input")[0].send_keys("hot.THREE")
    assert 40 < float(browser.all(".flame p span")[0].text.split("%")[0]) < 90
    box = "document.querySelector('g[name=\"Hot.one\"]')"
    browser.value(f"{box}.dispatchEvent(new MouseEvent('click'))")
    until(lambda: browser.value(f"{box}.getBoundingClientRect().width") > 1000, "the zoom")
    browser.settle()


@root
def test_enter_on_a_thread_in_top_shows_its_stack(scope, jdk):
    terminal = Terminal(scope, "--interval", "100ms", Jvm(scope, jdk, first=["burn"]).pid)
    terminal.expect(lambda text: "burner" in "".join(text.split("NAME")[1:])[:90])
    terminal.press("Enter")
    terminal.expect("at Hot.burn(Hot.java:")
    terminal.press("Left")
    terminal.expect("ALLOC/s")


@root
@jdks.each_jdk
def test_frames_name_their_source_file(scope, jdk, tmp_path):
    jvm = scope.enter_context(Process([jdk.java, "-Xint", "-cp", CLASSES, "TwoClasses"]))
    jvm.expect(jvm.stdout, "ready".__eq__)
    output("record", "-o", tmp_path / "run.jgc", "--stacks", "--duration", "300ms", jvm.pid)
    for source, file in (([jvm.pid], "TwoClasses"),
                         (["--duration", "300ms", jvm.pid], "TwoClasses"),
                         ([tmp_path / "run.jgc"], "SecondClass")):
        assert re.search(rf"at SecondClass\$Nested.spin\({file}.java:2[01]\)\n"
                         r"    at TwoClasses.main\(TwoClasses.java:8\)",
                         "\n".join(output("stacks", *source)))
