# SPDX-License-Identifier: MIT
"""promoted --by holder on tests/java/Turnover.java: a leak beside a larger cache."""
import pytest

import jdks
from jgctop import Jgctop, attach, complaint
from jvm import Jvm
from paths import CLASSES
from process import Process

pytestmark = pytest.mark.root

HEAP = ("-Xms400m", "-Xmx400m", "-Xmn24m", "-XX:MaxTenuringThreshold=0")
ENTRIES = 20_000
REQUESTS = 100_000
# With its key and its node, an entry of the cache takes 1080 bytes.
CACHE_BYTES, CACHED_BYTES, LEAKED_BYTES = ENTRIES * 1080, REQUESTS * 1080, REQUESTS // 10 * 1016


class Turnover:
    def __init__(self, scope, collector):
        jdk = max(jdks.find_all(), key=lambda jdk: jdk.version)
        self._process = scope.enter_context(Process(
            [jdk.java, *collector.flags, *HEAP, "-cp", CLASSES, "Turnover", ENTRIES, 4]))
        self.pid = self._process.pid
        self.run(2 * ENTRIES)

    def run(self, command):
        self._process.write(str(command))
        self._process.expect(self._process.stdout, lambda line: line == "done")


def rows_after(scope, collector, *commands):
    program = Turnover(scope, collector)
    promoted = attach(scope, "promoted", program, "--by", "holder", "--json")
    promoted.expect_record("promotion_snapshot")
    for command in commands:
        program.run(command)
    seen = promoted.interrupt().records()
    rows = seen.of("promoted")
    assert sum(row["bytes"] for row in rows) + seen.summary["unattributed"] == \
        seen.summary["promoted"]
    by_root = {row["holder"][0]: row for row in reversed(rows)}
    return by_root["static Turnover.cache"], by_root["static Turnover.audit"], seen.summary


def check_leak(leak):
    assert leak["bytes"] == pytest.approx(LEAKED_BYTES, rel=0.1)
    assert leak["growth"] == pytest.approx(LEAKED_BYTES, rel=0.1)
    assert leak["held_percent"] > 95


@pytest.mark.parametrize("collector", [jdks.G1, jdks.SERIAL, jdks.PARALLEL], ids=str)
def test_a_leak_is_told_from_a_larger_cache_that_turns_over(scope, collector):
    cache, leak, _ = rows_after(scope, collector, REQUESTS)
    check_leak(leak)
    assert cache["bytes"] == pytest.approx(CACHED_BYTES, rel=0.15)
    assert cache["held"] == pytest.approx(CACHE_BYTES, rel=0.25)
    assert abs(cache["growth"]) < LEAKED_BYTES / 4


def test_a_leak_is_still_held_after_a_full_collection_has_moved_it(scope):
    cache, leak, summary = rows_after(scope, jdks.G1, REQUESTS // 2, "gc", REQUESTS // 2)
    check_leak(leak)
    assert summary["moving_collections"] >= 1 and cache["held_percent"] < 35


def test_a_collector_without_promotion_is_refused(scope):
    jdk, collector = jdks.combinations(jdks.CONCURRENT)[0]
    jvm = Jvm(scope, jdk, collector.flags)
    assert "heap --duration" in complaint(Jgctop(scope, "promoted", "--by", "holder", jvm.pid))
