# SPDX-License-Identifier: MIT
"""ZGC and Shenandoah: occupancy, cycles, pauses and stalls, and the forecast of stalls."""
import re
from collections import Counter
from statistics import median

import pytest

import jdks
import printed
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
    # Shenandoah's beans call a degenerated pause a cycle too, with such a cause.
    return run.records.collections("cycle"), [
        bean for bean in run.beans
        if bean.kind == "cycle" and "Allocation Failure" not in bean.cause]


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


def test_stalls_have_their_threads_and_their_time(run):
    stalls = run.records.of("stall")
    assert run.records.summary["stalled_ns"] == sum(stall["stalled_ns"] for stall in stalls) > 0
    assert "main" in {stall["thread"] for stall in stalls}
    assert None not in {stall["tid"] for stall in stalls}
    logged = re.findall(r"Allocation Stall \((.*)\) ([\d.]+)ms", run.log.text)
    if logged:
        ours, theirs = (sorted(stall["stalled_ns"] / 1e6 for stall in stalls),
                        sorted(float(ms) for _, ms in logged))
        assert ours == pytest.approx(theirs, abs=0.002)
    else:
        # Shenandoah's threads wait for the pause that frees memory.
        assert run.records.summary["stall_max_ns"] >= min(
            pause["pause_ns"] for pause in run.records.collections("pause", "full")
            if pause["kind"] == "full" or pause["phase"] == "Degenerated GC")


def test_cycles_have_the_generations_of_the_log(run):
    seen = Counter(cycle["generation"] for cycle in run.records.collections("cycle"))
    young = set(re.findall(r"GC\((\d+)\) (?:Minor Collection .*->|Concurrent reset \(Young)",
                           run.log.text))
    assert None not in seen and seen["all"] + seen["old"] > 0
    assert abs(seen["young"] - len(young)) <= CYCLES_AT_EXIT
    assert run.records.summary["young_cycles"] == seen["young"]
    assert run.setup.collector.generational or set(seen) == {"all"}


def test_a_cycle_peaks_between_its_own_sizes_and_the_limit(run):
    peaks = [(max(cycle["before"]["heap"], cycle["after"]["heap"]), cycle["peak"])
             for cycle in run.records.collections("cycle") if cycle["peak"] is not None]
    assert all(ends <= peak <= run.records[0]["max_heap"] for ends, peak in peaks)
    assert max(peak for _, peak in peaks) > 0.85 * run.records[0]["max_heap"]


def test_each_cycle_is_followed_by_a_forecast_of_stalls(run):
    forecasts = run.records.of("forecast")
    assert [forecast["after_seq"] for forecast in forecasts] == [
        cycle["seq"] for cycle in run.records.collections("cycle")]
    assert all(0 <= forecast["p_stall"] <= 1 and forecast["promoted"] is None
               and forecast["warn"] == bool(forecast["warning"]) for forecast in forecasts)
    assert run.records.summary["scoreboard"]["stall_runs"] > 0


def test_text_has_a_row_for_each_cycle_and_none_for_a_short_pause(run):
    rows = Counter(re.findall(r"^[\d:.]+ (cycle|pause) ", "\n".join(run.text), re.MULTILINE))
    assert rows["cycle"] == len(run.records.collections("cycle"))
    assert [line for line in run.text
            if re.match(r"[\d:.]+ pause (?!.*Degenerated).* \d+us +\d+us", line)] == []
    assert re.search(r"Stalled most .*main \(", printed.prose(run.text))


def test_nothing_is_lost(run):
    assert run.records.of("lost") == []


def test_text_fits_100_columns(run):
    assert [line for line in run.text if len(line) > 100] == []
