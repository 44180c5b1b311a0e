# SPDX-License-Identifier: MIT
"""top's screen, as a person uses it."""
import os
import re
import signal
import time
from urllib.parse import quote

import pytest

from jvm import Jvm
from terminal import Terminal

FAST = ("--interval", "100ms")
COLOUR = re.compile(r"\x1b\[(\d+;)*3[0-8][;m]")


@pytest.fixture
def jvm(scope, jdk):
    return Jvm(scope, jdk, ("-XX:+UseSerialGC", "-Xmx64m", "-Xmn16m"),
               ["park 60 pool-1-thread-*", f"park 1 {quote('線程' + chr(27) + '[31m')}",
                "spin 30 hottest", "allocate 40 maker"])


def rows_below(lines, title):
    return lines[next(i for i, line in enumerate(lines) if title in line) + 1:-1]


def test_everything_fits_80_by_24(scope, jvm):
    lines = Terminal(scope, *FAST, jvm.pid).expect(
        lambda text: "Forecast  promotion" in text
        and "hottest" in "".join(text.split("NAME")[1:])[:90])
    starts = [line.split()[0] for line in lines if line.strip()]
    for label in ("CPU", "Resident", "Eden", "Survivor", "Old", "history", "Metaspace", "Ages",
                  "Forecast", "TIME", "TID"):
        assert label in starts
    assert any(line.endswith("ROOM") and "PRED" in line for line in lines)
    assert len(rows_below(lines, "TID")) >= 6 and "q quit" in lines[23]


def test_bars_move_between_collections(scope, jdk):
    jvm = Jvm(scope, jdk, ("-XX:+UseSerialGC", "-Xms200m", "-Xmn100m"))
    terminal = Terminal(scope, *FAST, jvm.pid)

    def filled(text):
        return "".join(re.findall("^Eden.*", text, re.MULTILINE)).count("■")

    before = filled("\n".join(terminal.expect("Eden")))
    jvm.run("garbage 40000")
    assert "No collection yet." in terminal.expect(lambda text: filled(text) > before + 15)


def test_the_hosts_list_opens_a_jvm_by_enter_or_pid(scope, jvm):
    terminal = Terminal(scope, *FAST)
    terminal.expect(str(jvm.pid))
    terminal.press("/", str(jvm.pid), "Enter")
    terminal.expect("1 row")
    terminal.press("Enter")
    terminal.expect(f"pid {jvm.pid} Workload")
    terminal.press("Left")
    terminal.expect("on this host")
    terminal.press(str(os.getpid()), "Enter")
    terminal.expect("not a JVM")
    terminal.press(str(jvm.pid), "Enter")
    terminal.expect("Metaspace")
    jvm.exit()
    terminal.expect("has ended")


def test_sort_filter_fold_pause_and_help(scope, jvm):
    terminal = Terminal(scope, *FAST, jvm.pid)
    terminal.expect("hottest")
    terminal.press("M")
    terminal.expect(lambda text: "maker" in rows_below(text.splitlines(), "TID")[0])
    terminal.press("/", "線", "Enter")
    assert rows_below(terminal.expect("1 row "), "TID")[0].endswith("線程?[31m")
    terminal.press("/", "BSpace", "POOL", "Enter", "f")
    terminal.expect("pool-1-thread-* (60)")
    terminal.press("Space")
    paused = terminal.expect("PAUSED")
    time.sleep(0.5)
    terminal.press("?")
    terminal.expect("Keys")
    terminal.press("x")
    assert terminal.expect("PAUSED") == paused
    terminal.press("Space")
    terminal.expect(lambda text: text.splitlines()[:12] != paused[:12])


def test_it_uses_more_room_and_survives_none(scope, jvm):
    terminal = Terminal(scope, *FAST, jvm.pid)
    assert "SURVIVOR" not in "".join(terminal.expect("ROOM"))
    terminal.resize(5, 2)
    terminal.expect(lambda text: len(text.splitlines()) == 2)
    terminal.resize(130, 50)
    lines = terminal.expect(lambda text: "SURVIVOR" in text and "q quit" in text.splitlines()[-1])
    assert len(rows_below(lines, "TID")) > 20


@pytest.mark.parametrize("plain", [False, True])
def test_no_color_is_honoured(scope, jvm, plain):
    terminal = Terminal(scope, *FAST, jvm.pid, env={"NO_COLOR": "1"} if plain else {})
    terminal.expect("q quit")
    assert bool(COLOUR.search(terminal.text("-e"))) != plain


@pytest.mark.parametrize("ending, status", [
    ("q", 0), ("C-c", 0), (signal.SIGTERM, 0), (signal.SIGABRT, 134), (signal.SIGUSR1, 138)])
def test_the_terminal_is_always_restored(scope, jvm, ending, status):
    terminal = Terminal(scope, jvm.pid)
    terminal.expect("q quit")
    if isinstance(ending, str):
        terminal.press(ending)
    else:
        os.kill(terminal.pid, ending)
    terminal.expect(f"restored, status {status}")
    assert (terminal.ask("alternate_on"), terminal.ask("cursor_flag")) == ("0", "1")
