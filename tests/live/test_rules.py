# SPDX-License-Identifier: MIT
"""The rules, held against thousands of real collections in tight heaps, after a late attach."""
import pytest

import jdks
import tight

pytestmark = pytest.mark.root


def pairs(*names):
    return pytest.mark.parametrize("jdk,collector", [
        pair for pair in jdks.combinations(jdks.STOPPING) if pair[1].name in names], ids=str)


def decisions(records):
    """Yields each collection that the guarantee decided, and whether young was attempted."""
    collections = records.collections()
    for before, record in zip(collections, collections[1:]):
        if record["kind"] == "young":
            yield record, record["outcome"] != "refused"
        elif record["rule"]["attempt"] is not None:
            yield record, False
        else:
            # Only a full collection that follows another in its stop has no test of its own.
            assert before["outcome"] in ("failed", "refused") or not record["before"]["eden"] \
                or before["kind"] == "full", record


@pairs("serial", "cms", "parallel")
def test_every_refusal_is_called(jdk, collector):
    records = tight.run(jdk, collector)
    called = list(decisions(records))
    assert [record for record, ran in called if record["rule"]["attempt"] != ran] == []
    refusals = sum(not ran for _, ran in called)
    assert 0 < refusals < len(called) or (not refusals and tight.collects_ahead(jdk, collector))
    board = records.summary["scoreboard"]
    assert board["attempts_agreed"] == board["attempts_called"] >= len(called)


@pairs("serial", "cms", "g1")
def test_every_threshold_is_called(jdk, collector):
    records = tight.run(jdk, collector)
    young = [record for record in records.collections("young", "mixed")
             if record["outcome"] == "ok"]
    assert [record for record in young if record["rule"]["threshold"] != record["threshold"]] == []
    assert len({record["threshold"] for record in young}) > 2
    board = records.summary["scoreboard"]
    assert board["thresholds_agreed"] == board["thresholds_called"] >= len(young)


@pairs("g1")
def test_g1_sizes_young_and_starts_marking_as_its_policy_allows(jdk, collector):
    records = tight.run(jdk, collector)
    board = records.summary["scoreboard"]
    assert board["young_sizes_agreed"] == board["young_sizes_called"] > 100
    assert board["markings_agreed"] == board["markings_called"]


@pairs("serial", "cms", "parallel")
def test_refusal_is_explained_with_its_numbers(jdk, collector):
    fulls = tight.run(jdk, collector).collections("full")[1:]
    refused = [full["explanation"] for full in fulls if full["reason"] == "refused"]
    assert refused or collector.name == "cms" or (tight.collects_ahead(jdk, collector) and any(
        "follows a young GC with a full GC" in full["explanation"] for full in fulls))
    assert all("expected to promote up to" in text or "still held" in text for text in refused)


@pairs("serial")
def test_promotion_is_split_into_age_and_overflow(jdk, collector):
    collections = tight.run(jdk, collector).collections()
    for before, record in zip(collections, collections[1:]):
        if before["outcome"] == record["outcome"] == "ok":
            due = sum(before["ages"][before["threshold"]:])
            assert record["promoted_by_age"] <= due, record
            assert record["promoted_by_age"] + record["promoted_by_overflow"] == record["promoted"]
    assert all(tight.run(jdk, collector).summary[f"promoted_by_{way}"]
               for way in ("age", "overflow"))
