# SPDX-License-Identifier: MIT
"""What `watch` prints, and where."""
import re
import stat

import pytest

import recipes
from jgctop import Jgctop, Records, watch
from jvm import TINY_COLLECTIONS, Jvm
from process import until

pytestmark = pytest.mark.root

COLOUR = re.compile("\x1b\\[[0-9;]*m")
TERMINAL = {"TERM": "xterm"}


def collection_lines(text):
    return [line for line in text if re.match(r"\d\d:\d\d:\d\d\S* +(young|full)\b", line)]


def test_colour_is_only_for_a_terminal_that_wants_it(scope, jdk):
    jvm = Jvm(scope, jdk, ["-XX:+UseSerialGC", *recipes.FAILURE_HEAP])
    coloured = watch(scope, jvm, terminal=True, env=TERMINAL)
    plain = [watch(scope, jvm, env=TERMINAL),
             watch(scope, jvm, terminal=True, env=TERMINAL | {"NO_COLOR": "1"}),
             watch(scope, jvm, "--json", terminal=True, env=TERMINAL)]
    recipes.fail_promotion(jvm)
    jvm.exit()
    assert any(COLOUR.search(line) for line in coloured.text() if "PROMOTION FAILED" in line)
    assert [line for line in coloured.text() if len(COLOUR.sub("", line)) > 100] == []
    assert [line for watcher in plain for line in watcher.text() if "\x1b" in line] == []


def test_text_has_a_line_a_collection_and_a_summary_on_ctrl_c(scope, jdk):
    jvm = Jvm(scope, jdk, TINY_COLLECTIONS)
    jgctop = watch(scope, jvm)
    collections = jvm.churn(10)
    text = jgctop.interrupt().text()
    assert str(jvm.pid) in text[0] and jdk.sources[0] in text[0]
    assert len(collection_lines(text)) == collections
    assert any("p99" in line for line in text)


def test_min_pause_hides_short_collections_but_still_counts_them(scope, jdk):
    jvm = Jvm(scope, jdk, TINY_COLLECTIONS)
    filtered, text = (watch(scope, jvm, *view, "--min-pause", "1ms") for view in (["--json"], []))
    collections = jvm.run("count")
    collections = jvm.run("churn 20", "keep live 16384", "gc") - collections
    records = filtered.interrupt().records()
    shown = records.collections()
    assert 0 < len(shown) < collections == records.summary["young"] + records.summary["full"]
    assert all(record["pause_ns"] >= 1_000_000 for record in shown)
    assert 0 < len(collection_lines(text.interrupt().text())) < collections


def test_summary_option_prints_no_collections(scope, jdk):
    jvm = Jvm(scope, jdk, TINY_COLLECTIONS, first=["churn-every 1"])
    text = Jgctop(scope, "watch", "--summary", "--count", 5, jvm.pid).text()
    assert collection_lines(text) == []
    assert any("p99" in line for line in text)


def test_output_file_is_private_and_written_as_events_happen(scope, jdk, tmp_path):
    path = tmp_path / "watch.jsonl"
    jvm = Jvm(scope, jdk, TINY_COLLECTIONS)
    jgctop = Jgctop(scope, "watch", "--json", "-o", path, jvm.pid)
    until(lambda: path.exists() and path.read_text(), "the first record")
    collections = jvm.churn(1)
    until(lambda: '"gc"' in path.read_text(), "a collection")
    assert jgctop.interrupt().text() == []
    assert Records(path.read_text().splitlines()).summary["young"] == collections
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
