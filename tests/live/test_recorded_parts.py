# SPDX-License-Identifier: MIT
"""The parts of resident memory in top, recordings, the metrics and the report's page."""
import re

import pytest

import confine
from alarms import Alarms
from daemon import Daemon
from jgctop import output, records
from paths import ROOT
from process import until
from terminal import Terminal

pytestmark = pytest.mark.root

MB = 1 << 20
FLAGS = ("-XX:+UseG1GC", "-Xmx256m", "-Xint", "-XX:MaxDirectMemorySize=200m")
NAMES = ["heap", "meta", "code", "gc", "stacks", "malloc", "files", "other"]


def start(scope, jdk, *flags, **popen):
    jvm = Alarms(scope, jdk, (*FLAGS, *flags), **popen)
    jvm.run("direct 96")
    return jvm


def assert_like_memory(parts, jvm):
    """The cheap depth counts what malloc keeps free as in use."""
    [whole] = records("memory", "--holders", "never", jvm.pid).of("memory")
    expected = whole["parts"]
    expected["malloc_used"] += expected.pop("malloc_free")
    assert parts == pytest.approx(expected, abs=3 * MB) and parts["malloc_used"] > 96 * MB


def test_a_recording_has_them_for_top_and_the_page(scope, jdk, browser, tmp_path):
    jvm = start(scope, jdk)
    path = tmp_path / "run.jgc"
    output("record", "-o", path, "--interval", "50ms", "--duration", "400ms", jvm.pid)
    seen = records("top", path)
    memory, sample = seen.of("memory")[-1], seen.of("sample")[-1]
    assert memory["parts"].pop("malloc_free") is None
    assert sum(memory["parts"].values()) == memory["resident"] == sample["resident"]
    assert memory["direct_buffers"] == pytest.approx(96 * MB, abs=MB)
    assert_like_memory(memory["parts"], jvm)

    line = next(line for line in output("top", "--batch", path) if line.startswith("Resident"))
    assert re.findall(r"(\w+) \S+ [+=]", line) == NAMES and line.endswith("direct 96.0M of 200M")

    output("report", "-o", tmp_path / "page.html", path)
    browser.show(tmp_path / "page.html")
    figures = {figure.text.splitlines()[0]: figure.text for figure in browser.all("figure")}
    assert "thread stacks" in figures["Resident memory outside the heap"]
    assert "limit" in figures["Direct buffers"]


def test_a_recording_without_them_shows_what_its_samples_have():
    old = ROOT / "tests/data/version-1.jgc"
    line = next(line for line in output("top", "--batch", old) if line.startswith("Resident"))
    assert re.findall(r"(\w+) \S+ [+=]", line) == ["heap", "meta", "other"]
    assert records("top", old).of("memory") == []


def test_the_screen_breaks_lines_between_parts(scope, jdk):
    group = confine.Cgroup(scope, memory=512 * MB)
    jvm = start(scope, jdk, preexec_fn=group.join)
    text = "\n".join(Terminal(scope, "--interval", "100ms", jvm.pid).expect("of 200M"))
    for term in (*(rf"{name} [\d.]+[KM]" for name in NAMES), r"M of limit 512M \(\d+%\)"):
        assert re.search(term, text)


def test_the_metrics_have_them_and_leave_out_what_is_unknown(scope, jdk, tmp_path):
    group = confine.Cgroup(scope, memory=512 * MB)
    daemon = Daemon(scope, tmp_path, "--interval", "100ms")
    start(scope, jdk, daemon.mark, preexec_fn=group.join)
    metrics = until(lambda: (now := daemon.metrics()).sum("jgctop_direct_buffers_bytes") >= 96 * MB
                    and now.sum("jgctop_memory_parts_bytes", part="malloc_used") > 96 * MB and now,
                    "the buffers")
    parts = {labels["part"]: value for labels, value in metrics.of("jgctop_memory_parts_bytes")}
    assert "malloc_free" not in parts and metrics.of("jgctop_netty_direct_bytes") == []
    assert metrics.sum("jgctop_direct_limit_bytes") == 200 * MB
    assert 96 * MB < metrics.sum("jgctop_container_charged_bytes") < 512 * MB
    assert sum(parts.values()) == pytest.approx(metrics.sum("jgctop_resident_memory_bytes"), abs=MB)
