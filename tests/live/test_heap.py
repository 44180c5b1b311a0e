# SPDX-License-Identifier: MIT
"""`jgctop heap` as a command: its outputs, growth, limits, errors and signals."""
import os
import re
import stat
from contextlib import ExitStack
from pathlib import Path

import pytest

import jdks
from confine import Cgroup, as_nobody
from heaps import Holders, Snapshot, path_of, snapshot
from jgctop import Jgctop, complaint, output
from process import until
from terminal import Terminal

pytestmark = pytest.mark.root

G1 = ("-XX:+UseG1GC", "-Xmx512m")
CACHE = "static Holders.cache"
LEAK = "static Holders.byId"


@pytest.fixture(scope="module")
def idle():
    with ExitStack() as scope:
        yield Holders(scope, jdks.default(), G1, "cache=20000", "map=8000", "soft=1000",
                      "chain=1000000", "gc")


def holder(seen, root):
    found, = (holder for holder in seen.holders if holder["path"][0] == root)
    return found


def figures(seen):
    return [(path_of(holder), holder["retained"], holder["objects"])
            for holder in seen.holders], seen.histogram()


def test_text_says_what_json_says(idle):
    seen, text = snapshot(idle.pid), "\n".join(output("heap", idle.pid))
    cache = holder(seen, CACHE)
    share = 100 * cache["retained"] / seen.totals["bytes"]
    assert (f"{share:.1f}%  {CACHE} -> HashMap.table: {cache['retained'] / 2**20:.1f}M in "
            f"{cache['objects']:,} objects") in text
    assert re.search(r"^Live +\S+M in 1\.1 million objects$", text, re.MULTILINE)
    assert re.search(r"^ +28,000 .* Holders\$Item$", text, re.MULTILINE)
    assert "Weakly held" in text and cache["growth"] is None
    assert seen.totals["bytes"] == sum(row["bytes"] for row in seen.classes.values())
    assert seen.totals["used"] == sum(seen.totals[part] for part in (
        "bytes", "weak_bytes", "finalizable_bytes", "unreachable_bytes"))


def test_the_page_draws_the_dominator_tree(idle, browser, tmp_path):
    seen, page = snapshot(idle.pid), tmp_path / "heap.html"
    output("heap", "-o", page, idle.pid)
    assert stat.S_IMODE(page.stat().st_mode) == 0o600
    browser.show(page)
    assert CACHE in browser.all(".holders dd")[0].text
    titles = browser.value("[...document.querySelectorAll('.flame title')].map(t => t.textContent)")
    sizes = {name: int(size.replace(",", "")) for name, size in
             (re.match(r"(.*): ([\d,]+) bytes?,", title).groups() for title in titles)}
    assert sizes["all"] == seen.totals["bytes"]
    assert [size for name, size in sizes.items() if "cache" in name] == [
        pytest.approx(holder(seen, CACHE)["retained"], abs=100)]
    browser.show(page, width=390)
    assert browser.value("document.documentElement.scrollWidth") <= 390


def test_growth_is_the_same_from_recordings_and_from_a_running_jvm(scope, jdk, tmp_path):
    jvm = Holders(scope, jdk, G1, "cache=20000", "map=1000")
    first, second = tmp_path / "first.jgc", tmp_path / "second.jgc"
    output("heap", "-o", first, jvm.pid)
    jvm.add("map=3000")
    output("heap", "-o", second, jvm.pid)
    output("heap", "-o", tmp_path / "both.jgc", first, second)
    assert figures(snapshot(second))[0] == figures(snapshot(jvm.pid))[0]
    for sources in ((first, second), (first, jvm.pid), (tmp_path / "both.jgc",)):
        seen = snapshot(*sources)
        assert seen.holders[0]["path"][0] == LEAK and seen.totals["interval_ns"] > 0
        assert seen.holders[0]["growth"] == pytest.approx(3000 * 1090, rel=0.02)
        assert holder(seen, CACHE)["growth"] == 0
        assert seen.classes["Holders$Item"]["growth"] == 3000 * 16
    assert snapshot(second, first).totals["growth"] == -seen.totals["growth"] < 0
    assert re.search(rf"^\+3\.1\dM  {LEAK}", "\n".join(output("heap", first, second)), re.MULTILINE)


def waiting_for_second_snapshot(scope, jvm):
    jgctop = Jgctop(scope, "heap", "--json", "--duration", "10m", jvm.pid)
    until(lambda: Path(f"/proc/{jgctop.pid}/wchan").read_text().startswith(("do_sys_poll", "poll")),
          "the first snapshot")
    return jgctop


def test_it_yields_to_the_jvm_and_ctrl_c_takes_the_second_snapshot(scope, jdk):
    jvm = Holders(scope, jdk, G1, "cache=5000")
    jgctop = waiting_for_second_snapshot(scope, jvm)
    assert os.getpriority(os.PRIO_PROCESS, jgctop.pid) >= 10
    assert Path(f"/proc/{jgctop.pid}/oom_score_adj").read_text() == "1000\n"
    jvm.add("map=1000")
    assert Snapshot(jgctop.interrupt().records()).holders[0]["path"][0] == LEAK


def test_the_first_snapshot_is_shown_if_the_jvm_ends_before_the_second(scope, jdk):
    jvm = Holders(scope, jdk, G1, "cache=5000")
    jgctop = waiting_for_second_snapshot(scope, jvm)
    jvm.process.signal(9)
    assert Snapshot(jgctop.records()).holders[0]["path"][0] == CACHE
    assert jgctop.stderr.all() == [
        f"jgctop: only the first snapshot is shown: JVM {jvm.pid} has ended"]


def test_temporary_files_give_the_same_answer(idle):
    spilled = snapshot("--max-memory", "1M", "--tmpdir", "/var/tmp", idle.pid)
    assert figures(spilled) == figures(snapshot(idle.pid))


@pytest.mark.parametrize("folder, why", [("/dev/shm", "it is in memory too"),
                                         ("/absent", "No such file")])
def test_what_fits_nowhere_is_refused(scope, idle, folder, why):
    said = complaint(Jgctop(scope, "heap", "--max-memory", "1M", "--tmpdir", folder, idle.pid))
    assert re.search(rf"needs about \S+M of memory.*{folder}.*{why}.*--tmpdir", said)


def test_in_a_tight_cgroup_it_is_not_killed(scope, idle):
    group = Cgroup(scope, memory=40 << 20)
    assert figures(snapshot(idle.pid, preexec_fn=group.join)) == figures(snapshot(idle.pid))


def test_a_terminal_shows_progress_and_ctrl_c_stops_it(scope, idle):
    terminal = Terminal(scope, "heap", idle.pid, inside=Cgroup(scope, cpus=0.02).command())
    terminal.expect("%")
    terminal.press("C-c")
    assert terminal.expect("restored, status 1")[0] == "jgctop: interrupted"


def test_errors_name_their_cause(scope, idle, tmp_path, public_build):
    text = tmp_path / "notes.txt"
    text.write_text("no heap\n")
    for arguments, status, words in (
            ((), 2, "give a pid"), ((1, 2, 3), 2, "give a pid"),
            ((text,), 1, "is no core file, HPROF file or recording"),
            ((tmp_path,), 1, "is no core file"), ((tmp_path / "absent",), 1, "No such file"),
            ((os.getpid(),), 1, "is not a JVM"),
            (("--duration", "1s", text), 2, "--duration needs one running JVM"),
            (("--reveal", idle.pid), 2, "--reveal is for"),
            (("--class", "Item", idle.pid), 1, "did you mean Holders$Item?"),
            ((Path(__file__).parents[1] / "data/version-1.jgc",), 1, "holds no heap snapshot")):
        assert words in complaint(Jgctop(scope, "heap", *arguments), status)
    assert "run as root" in complaint(
        Jgctop(scope, "heap", idle.pid, program=public_build / "jgctop", **as_nobody()))
