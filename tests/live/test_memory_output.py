# SPDX-License-Identifier: MIT
"""What `jgctop memory` prints, in each of its forms."""
import re
from contextlib import ExitStack
from pathlib import Path

import pytest

import jdks
import native_leaks
from confine import Cgroup, as_nobody
from jgctop import Jgctop, Records, complaint, output, records
from jvm import Jvm
from terminal import Terminal

pytestmark = pytest.mark.root

MB = 1 << 20
PARTS = ["heap", "metaspace", "code", "gc", "stacks", "malloc_used", "malloc_free", "files",
         "other"]
METHOD = "NativeLeaks.leakUnsafe"


@pytest.fixture(scope="module")
def idle():
    """Its heap is as large as its container."""
    with ExitStack() as scope:
        group = Cgroup(scope, memory=512 * MB)
        yield Jvm(scope, jdks.default(), ["-Xmx512m", "-XX:NativeMemoryTracking=summary"],
                  preexec_fn=group.join)


@pytest.fixture(scope="module")
def leak(tmp_path_factory):
    """Each form, of one leak, at the same time."""
    folder = tmp_path_factory.mktemp("leak")
    forms = dict(text=[], json=["--json"], folded=["--folded"],
                 page=["-o", folder / "page.html"])
    with ExitStack() as scope:
        jvm = native_leaks.start(scope, jdks.default(), native_leaks.build_library(folder),
                                 "unsafe")
        runs = {name: Jgctop(scope, "memory", "--duration", "5s", *arguments, jvm.pid)
                for name, arguments in forms.items()}
        return {name: run.text() for name, run in runs.items()} | dict(page=folder / "page.html")


def test_the_table_adds_up_and_the_text_ends_with_what_to_do(idle):
    lines = output("memory", idle.pid)
    rows = [re.match(r"(\D+?) +([\d.]+)([KM]?) +([\d.]+)", line) for line in lines[3:13]]
    sizes = [float(row[2]) * {"": 1, "K": 1024, "M": MB}[row[3]] for row in rows]
    assert rows[-1][1] == "total" and sum(sizes[:-1]) == pytest.approx(sizes[-1], rel=0.01)
    text = " ".join(" ".join(lines).split())
    for words in ("Allocator glibc", "of a limit of 512M", "Java Heap",
                  "Answer The heap's limit does not fit the container", "What to do Set -Xmx"):
        assert words in text
    assert max(map(len, lines)) <= 100


def test_json_has_one_reading_and_an_answer(idle):
    seen = records("memory", idle.pid)
    memory, = seen.of("memory")
    assert list(memory["parts"]) == PARTS and sum(memory["parts"].values()) == memory["resident"]
    assert memory["malloc_allocated"] > 0 and memory["direct_limit"] <= 512 * MB
    assert memory["container"]["limit"] == 512 * MB
    assert memory["growth"]["resident"] is None and not seen.of("memory_growth")
    assert "Java Heap" in [category["name"] for category in seen.of("nmt_category")]
    assert seen.of("native_owners") and seen[-1]["id"] == "heap_over_limit"
    assert not records("memory", "--holders", "never", idle.pid).of("native_owners")


def test_a_recording_shows_its_last_parts_and_their_growth(idle, tmp_path):
    output("record", "--duration", "1s", "--interval", "200ms", "-o", tmp_path / "a.jgc", idle.pid)
    memory, = records("memory", tmp_path / "a.jgc").of("memory")
    assert memory["pid"] == idle.pid and memory["parts"]["heap"] > 0
    assert memory["growth"]["heap"] is not None


def test_a_terminal_shows_progress_and_a_result_at_ctrl_c(scope, idle):
    terminal = Terminal(scope, "memory", "--duration", "1h", idle.pid, columns=100, rows=80)
    terminal.expect("Ctrl-C ends early")
    terminal.press("C-c")
    screen = "\n".join(terminal.expect("status 0"))
    assert "GROWTH" in screen and "Answer" in screen and "Ctrl-C" not in screen


def test_a_jvm_that_ends_leaves_its_last_reading(scope, jdk):
    jvm = Jvm(scope, jdk)
    terminal = Terminal(scope, "memory", "--duration", "1h", jvm.pid, columns=100, rows=80)
    terminal.expect("Ctrl-C ends early")
    jvm.exit()
    screen = "\n".join(terminal.expect("restored, status 0"))
    assert "Ended" in screen and "malloc in use" in screen


def test_text_names_the_leak_with_its_stack(leak):
    assert any(line.startswith(f"    at {METHOD}(NativeLeaks.java:") for line in leak["text"])
    assert f"Answer       A leak of native memory, in {METHOD}" in leak["text"]


def test_json_lists_growth_largest_first_with_frames_only_at_sites(leak):
    growth = Records(leak["json"]).of("memory_growth")
    sizes = [record["bytes"] for record in growth]
    assert sizes == sorted(sizes, reverse=True)
    site = next(record for record in growth if "frames" in record)
    assert (site["part"], site["method"]) == ("malloc_used", METHOD) and site["native"]
    assert any("frames" not in record for record in growth)


def test_folded_stacks_start_at_their_part(leak):
    stack, size = leak["folded"][0].rsplit(" ", 1)
    assert stack.startswith("[malloc_used];") and f";{METHOD};" in stack and int(size) > MB


def test_the_page_has_the_answer_and_a_flame_graph(leak, browser):
    browser.show(leak["page"])
    assert METHOD in browser.all("h2")[0].text
    assert METHOD in browser.all(".flame svg")[0].text
    assert len(browser.all(".parts tbody tr")) == len(PARTS) + 1


def test_without_root_it_says_what_it_cannot_see(scope, jdk, public_build):
    jvm = Jvm(scope, jdk, classes=public_build / "java", **as_nobody())
    seen = Records(Jgctop(scope, "memory", "--json", "--duration", "1s", jvm.pid,
                          program=public_build / "jgctop", **as_nobody()).text())
    assert seen.of("memory")[0]["resident"] > MB
    sampling, = seen.of("memory_sampling")
    assert "root" in sampling["lacks"] and sampling["calls"] is None


def test_bad_operands_are_refused(scope, idle):
    old = Path(__file__).parents[1] / "data/version-1.jgc"
    for arguments, status, words in (
            ((), 2, "give a pid or a recording"),
            (("--folded", idle.pid), 2, "--duration"),
            (("--duration", "1s", old), 2, "needs a running JVM"),
            (("--from", "-1m", idle.pid), 2, "need a recording"),
            ((old,), 1, "holds no parts of resident memory")):
        assert words in complaint(Jgctop(scope, "memory", *arguments), status)
