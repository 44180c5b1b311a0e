# SPDX-License-Identifier: MIT
"""Serial, CMS, Parallel and G1 on every JDK, against the JVM's log and its beans."""
import time
from datetime import datetime
from statistics import median

import pytest

import jdks
import recipes
from compare import occupancy_differences
from jgctop import MOVING
from observed import observe, setups

pytestmark = pytest.mark.root

G1_REGION = 1 << 20
HEAP_SPACES = ("eden", "survivor", "old")
ENDLESS_CYCLES = ("-XX:CMSInitiatingOccupancyFraction=1", "-XX:+UseCMSInitiatingOccupancyOnly",
                  "-XX:CMSWaitDuration=1", "-XX:-CMSPrecleaningEnabled")


@pytest.fixture(ids=str, params=[setup for pair in jdks.combinations(jdks.STOPPING)
                                 for setup in setups(*pair)])
def run(request):
    return observe(request.param, recipes.FAILURE_HEAP, recipes.every_kind_of_collection)


def with_log(run):
    return list(zip(run.records.collections(), run.log.collections, strict=True))


def with_beans(run):
    moving = [bean for bean in run.beans if bean.kind in MOVING]
    # A CMS sweep that ends inside a full collection leaves that one's bean all zeros.
    return [(record, bean) for record, bean in zip(run.records.collections(), moving, strict=True)
            if any(bean.before.values())]


def test_first_record_names_the_jvm_and_the_route(run):
    first, setup = run.records[0], run.setup
    assert [first[key] for key in ("type", "pid", "jdk", "collector", "source")] == [
        "jvm", run.pid, setup.jdk.version, setup.collector.name, setup.source]
    assert first["attach"] in ([setup.attach] if setup.attach else ["link", "perf"])


def test_each_collection_is_seen_once_with_its_kind_and_cause(run):
    assert [(r["kind"], r["cause"]) for r in run.records.collections()] == [
        (entry.kind, entry.cause) for entry in run.log.collections]
    assert run.records.of("lost") == []


def test_collections_are_numbered_and_stamped_in_order(run):
    numbers = [record["seq"] for record in run.records.of("gc")]
    assert numbers == list(range(numbers[0], numbers[0] + len(numbers)))
    uptimes = [record["uptime_ns"] for record in run.records.collections()]
    assert uptimes == sorted(uptimes) and uptimes[0] > 0
    assert all(datetime.fromisoformat(record["time"]).tzinfo for record in run.records)


def test_occupancy_equals_the_beans_to_the_byte(run):
    assert [(record["seq"], record["kind"], when, space, record[when][space], expected[space])
            for record, bean in with_beans(run)
            for when, expected in (("before", bean.before), ("after", bean.after))
            for space in HEAP_SPACES if record[when][space] != expected[space]] == []


def test_capacity_equals_the_beans_to_the_byte(run):
    assert [(record["seq"], space, record["capacity"][space], bean.capacity[space])
            for record, bean in with_beans(run) for space in HEAP_SPACES
            if record["capacity"][space] != bean.capacity[space]] == []


def test_metaspace_equals_the_beans_or_is_unknown_without_usdt(run):
    for record, bean in with_beans(run):
        if run.setup.source == "usdt" or record["after"]["metaspace"] is not None:
            assert record["after"]["metaspace"] == bean.after["metaspace"], record


def test_occupancy_equals_the_log_to_the_printed_unit(run):
    def slack(record, when):
        # G1's eden is in whole regions at the start. Up to JDK 11 its survivors are too, and an
        # empty old cannot make up for that: there the JVM's beans and its log disagree.
        rounded = when == "before" or (run.setup.jdk.version <= 11 and record[when]["old"] == 0)
        return G1_REGION if run.setup.collector == jdks.G1 and rounded else 0

    assert occupancy_differences(run.records.collections(), run.log.collections, slack) == []


def test_pauses_are_near_the_logs(run):
    # Medians, because a thread can lose its CPU between a probe and the log's clock.
    for kinds in (("young", "mixed"), ("full",)):
        errors = [abs(record["pause_ns"] - entry.pause_ns) - entry.pause_ns / 4
                  for record, entry in with_log(run) if entry.kind in kinds]
        assert median(errors) < 2e6, kinds


def test_remark_and_cleanup_pauses_are_seen(run):
    logged = len(run.log.pauses) - len(run.log.collections)
    # A full collection can leave a pause with nothing to do or log, and the exit can cut one.
    unlogged = len(run.records.collections("full"))
    assert logged - 1 <= len(run.records.collections("pause")) <= logged + unlogged


def test_threshold_and_ages_equal_the_logs(run):
    assert any(entry.threshold for entry in run.log.collections)
    for record, entry in with_log(run):
        if entry.threshold is not None:
            assert record["threshold"] == entry.threshold, record
        if entry.ages is not None:
            assert record["ages"] == entry.ages, record
        if run.setup.collector.name == "parallel":
            assert record["ages_sampled"] == (record["ages"] is not None)


def test_failures_are_those_of_the_log(run):
    failed = [entry.failed for entry in run.log.collections]
    assert any(failed), "the recipe made no failure"
    assert [record["outcome"] == "failed" for record in run.records.collections()] == failed
    assert run.records.summary["failures"] == sum(failed)


def test_failure_says_how_much_did_not_move(run):
    for record, entry in with_log(run):
        if entry.failed:
            assert 0 < 16 * record["failed_objects"] <= record["failed_bytes"], record


def test_young_collection_that_did_no_work_is_refused(run):
    can_refuse = run.setup.collector.name in ("serial", "cms")
    refused = [can_refuse and entry.kind == "young" and not entry.failed and not entry.threshold
               for entry in run.log.collections]
    assert [record["outcome"] == "refused" for record in run.records.collections()] == refused
    assert run.records.summary["refusals"] == sum(refused)


def test_full_collection_gives_its_reason(run):
    collections = run.records.collections()
    assert collections[-1]["reason"] == "requested"
    if run.setup.collector.name in ("serial", "parallel"):
        reasons = {"failed": "promotion_failed", "refused": "refused"}
        for young, full in zip(collections, collections[1:]):
            if young["outcome"] in reasons:
                assert (full["kind"], full["reason"]) == ("full", reasons[young["outcome"]])


def test_promoted_is_the_growth_of_old(run):
    for record, bean in with_beans(run):
        if record["kind"] == "mixed":
            assert record["promoted"] is None
        elif record["outcome"] == "ok" and run.setup.collector != jdks.G1:
            assert record["promoted"] == bean.after["old"] - bean.before["old"], record
        elif record["promoted"] is not None:
            assert record["promoted"] >= 0, record
    # The recipe has moved 42 MB into old by then.
    assert run.records.summary["promoted"] > 21 << 20


def test_rule_agrees_with_what_the_jvm_did(run):
    for record in run.records.collections("young", "mixed"):
        assert record["rule"]["attempt"] in (None, record["outcome"] != "refused"), record
        if record["outcome"] == "ok":
            assert record["rule"]["threshold"] in (None, record["threshold"]), record


def test_each_collection_is_followed_by_a_forecast_of_the_next(run):
    collections, forecasts = run.records.collections(), run.records.of("forecast")
    assert [f["after_seq"] for f in forecasts if not f["lookahead"]] == [
        record["seq"] for record in collections]
    for forecast in forecasts:
        if forecast["promoted"] is not None:
            assert 0 <= forecast["low"] <= forecast["promoted"] <= forecast["high"], forecast
        if forecast["p_failure"] is not None and forecast["p_full"] is not None:
            assert 0 <= forecast["p_failure"] <= forecast["p_full"] <= 1, forecast
    latest = {forecast["after_seq"]: forecast for forecast in forecasts}
    for previous, following in zip(collections, collections[1:]):
        if following["kind"] == "young":
            assert following["predicted"] == latest[previous["seq"]]["promoted"], following


def test_summary_adds_up_the_records(run):
    records, summary = run.records, run.records.summary
    for total, kind in (("young", "young"), ("mixed", "mixed"), ("full", "full"),
                        ("pauses", "pause"), ("cycles", "cycle")):
        assert summary[total] == len(records.collections(kind)), total
    pauses = sorted(record["pause_ns"] for record in records.collections(*MOVING, "pause"))
    assert (summary["pause_total_ns"], summary["pause_max_ns"]) == (sum(pauses), pauses[-1])
    for percent in (50, 90, 99):
        rank = len(pauses) * percent // 100
        assert pauses[rank - 1] * 0.95 <= summary[f"pause_p{percent}_ns"] <= pauses[rank] * 1.05
    assert 0 < summary["gc_percent"] < 100
    assert summary["alloc_rate"] > summary["promotion_rate"] > 0
    assert summary["scoreboard"]


def collect_during_sweeps(jvm, collector, read_log):
    jvm.run("keep live 30000")
    for turn in range(300):
        time.sleep(turn % 20 / 2000)
        jvm.run("gc")


@pytest.mark.parametrize("setup", [setup for pair in jdks.combinations([jdks.CMS])
                                   for setup in setups(*pair)], ids=str)
def test_a_full_collection_that_waits_for_a_sweep_is_whole(setup):
    run = observe(setup, (*recipes.FAILURE_HEAP, *ENDLESS_CYCLES), collect_during_sweeps)
    test_each_collection_is_seen_once_with_its_kind_and_cause(run)
    # Without USDT probes the figures are the JVM's statistics, which a sweep may wipe.
    kept = [(record, entry) for record, entry in with_log(run)
            if setup.source == "usdt" or record["before"]["heap"] is not None]
    assert len(kept) > 250 and occupancy_differences(*zip(*kept)) == []


def test_text_fits_100_columns_and_marks_each_failure(run):
    assert [line for line in run.text if len(line) > 100] == []
    mark = "EVACUATION FAILED" if run.setup.collector == jdks.G1 else "PROMOTION FAILED"
    assert sum(mark in line for line in run.text) == sum(c.failed for c in run.log.collections)
