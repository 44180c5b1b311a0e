# SPDX-License-Identifier: MIT
"""Long stops that a collection's own pause does not show."""
import pytest

import gclog
import jdks
import recipes
from jgctop import watch
from jvm import Jvm

pytestmark = [pytest.mark.root, pytest.mark.parametrize("jdk", jdks.find_all(), ids=str)]

FLAGS = ("-XX:+UseSerialGC", "-Xms256m", "-Xmx256m")
UNPOLLED_LOOPS = ("-Xbatch", "-XX:-TieredCompilation", "-XX:-UseCountedLoopSafepoints")
LONG_NS = 10_000_000


def watch_every_way(scope, jvm, jdk):
    return ([watch(scope, jvm, "--json", "--source", source) for source in jdk.sources],
            watch(scope, jvm))


def test_short_collection_after_a_long_wait_stands_out(scope, jdk, tmp_path):
    log = tmp_path / "gc.log"
    jvm = Jvm(scope, jdk, [*FLAGS, *UNPOLLED_LOOPS, *gclog.flags(jdk, log)])
    watchers, text = watch_every_way(scope, jvm, jdk)

    def longest_wait_ns():
        return max(gclog.Log(log).times_to_safepoint_ns())

    recipes.repeat_until(jvm, "counted-loop 2", lambda: longest_wait_ns() > 5 * LONG_NS)
    jvm.exit()
    for watcher in watchers:
        stops = watcher.records().of("safepoint")
        assert max(stop["reach_ns"] for stop in stops) == pytest.approx(longest_wait_ns(), rel=0.3)
        assert any("CollectForAllocation" in stop["operation"] for stop in stops), stops
        assert all(stop["stopped_ns"] > LONG_NS for stop in stops), stops
    assert any("STOPPED" in line for line in text.text())


def test_long_stop_outside_gc_names_its_operation(scope, jdk):
    jvm = Jvm(scope, jdk, FLAGS)
    watchers, text = watch_every_way(scope, jvm, jdk)
    jvm.run("dump-threads")
    jvm.exit()
    for watcher in watchers:
        stops = watcher.records().of("safepoint")
        dumps = [stop for stop in stops if stop["operation"] == "ThreadDump"]
        assert len(dumps) == 1, stops
        assert dumps[0]["stopped_ns"] > max(LONG_NS, dumps[0]["reach_ns"])
    assert any("STOPPED" in line and "ThreadDump" in line for line in text.text())
