# SPDX-License-Identifier: MIT
"""ZGC and Shenandoah: occupancy, cycles, pauses and stalls, and no forecast."""
from collections import Counter
from statistics import median

import pytest

import jdks
import recipes
from observed import observe, setups

pytestmark = pytest.mark.root

# The collector may be in a cycle of its own as the JVM exits.
CYCLES_AT_EXIT = 1
PAUSES_AT_EXIT = 4

SETUPS = [setup for pair in jdks.combinations(jdks.CONCURRENT) for setup in setups(*pair)]


@pytest.fixture(ids=str, params=SETUPS)
def run(request):
    return observe(request.param, recipes.CONCURRENT_HEAP, recipes.outrun_concurrent_collector)


def cycles(run):
    """Returns jgctop's cycles and the beans'."""
    # Shenandoah's beans call a degenerated pause a cycle too, with this cause.
    return run.records.collections("cycle"), [
        bean for bean in run.beans if bean.kind == "cycle" and bean.cause != "Allocation Failure"]


def heap_spaces(run):
    return ("eden", "old") if run.setup.collector.generational else ("old",)


def test_collector_is_named(run):
    assert run.records[0]["collector"] == run.setup.collector.name


def test_each_cycle_is_seen_once_and_is_no_pause(run):
    seen, notified = cycles(run)
    assert 0 < len(notified) <= len(seen) <= len(notified) + CYCLES_AT_EXIT
    assert all(cycle["pause_ns"] is None and cycle["duration_ns"] > 0 for cycle in seen)
    assert run.records.summary["cycles"] == len(seen)


def test_cycles_have_the_beans_causes(run):
    seen, notified = cycles(run)
    assert Counter(bean.cause for bean in notified) <= Counter(cycle["cause"] for cycle in seen)


def test_each_pause_is_seen_once(run):
    seen = run.records.collections("pause", "full")
    assert abs(len(seen) - len(run.log.pauses)) <= PAUSES_AT_EXIT
    assert abs(median(pause["pause_ns"] for pause in seen)
               - median(pause.pause_ns for pause in run.log.pauses)) < 1e6
    assert all(pause["phase"] for pause in run.records.collections("pause"))


def test_occupancy_equals_the_beans(run):
    seen, notified = cycles(run)
    for when in ("before", "after"):
        for space in heap_spaces(run):
            ours = [cycle[when][space] for cycle in seen]
            theirs = [getattr(bean, when)[space] for bean in notified]
            if run.setup.source == "usdt":
                assert Counter(theirs) <= Counter(ours), (when, space)
            else:
                # The application allocates between the probe's reading and the JVM's.
                assert median(abs(a - b) for a, b in zip(ours, theirs)) <= 2 << 20, (when, space)


def test_what_the_collector_lacks_is_null_and_never_zero(run):
    absent = {"eden", "survivor"} - set(heap_spaces(run))
    for record in run.records.of("gc"):
        assert [record[key] for key in ("promoted", "predicted", "threshold", "ages")] == [None] * 4
        for when in ("before", "after", "capacity"):
            assert all(record[when][space] is None for space in absent), record
            assert record[when]["heap"] != 0, record


def test_stalls_are_counted_as_the_log_counts_them(run):
    stalls = run.records.summary["stalls"]
    assert stalls == len(run.records.of("stall"))
    if run.setup.collector.name == "zgc":
        assert stalls == run.log.stalls > 0
    else:
        # Shenandoah logs only the first of the threads that wait together.
        assert stalls >= run.log.stalls > 0


def test_nothing_is_forecast_or_lost(run):
    assert run.records.of("forecast") + run.records.of("lost") == []


def test_text_fits_100_columns(run):
    assert [line for line in run.text if len(line) > 100] == []
