# SPDX-License-Identifier: MIT
"""A failure that history cannot show coming is warned of, with the holder of its live data."""
import json

import pytest

import bursts
import jdks
from jgctop import Jgctop, Records, records, watch
from process import until
from procfs import size_or_zero
from scoring import Warnings

pytestmark = pytest.mark.root

# On a loaded machine, a collection may come before the look that was meant for it.
MOST_FAILURES = 6


def is_failure(line):
    return json.loads(line).get("outcome") == "failed"


def start_failing(scope, jdk, collector):
    return bursts.start(scope, jdk, bursts.arguments(
        collector, eden=32, heap=80, fill=1.5, speed=1, gap=0.05, least=22, most=24, hold=1))


@pytest.mark.parametrize("collector", (jdks.G1, jdks.SERIAL), ids=str)
def test_a_burst_is_warned_of_before_its_collection_fails(scope, jdk, collector):
    service = start_failing(scope, jdk, collector)
    jgctop = watch(scope, service, "--json")
    service.write("")
    for _ in range(MOST_FAILURES):
        jgctop.expect(jgctop.stdout, is_failure)
        warnings = Warnings(Records(jgctop.stdout.lines)).borne_out
        if any(bursts.names_holder(service.stdout.lines, warning) for warning in warnings):
            return
    pytest.fail(f"no warning named the holder: {warnings}")


def test_the_dump_and_the_finding_name_the_holder(scope, tmp_path):
    service = start_failing(scope, jdks.default(), jdks.G1)
    recording, folder = tmp_path / "service.jgc", tmp_path / "dumps"
    Jgctop(scope, "record", "--lookahead", "always", "--max-size", "1M", "--dir", folder,
           "-o", recording, service.pid)
    until(lambda: size_or_zero(recording), "the recording")
    service.write("")
    dump = until(lambda: next((dump for dump in records("dumps", folder) if dump["holder"]), None),
                 "a dump with a holder")
    failure = next(finding for finding in records("report", dump["file"]).of("finding")
                   if finding["id"] == "promotion_failure")
    holders = bursts.holders(service.stdout.lines)
    for named in (dump, failure):
        assert any(holder in " ".join(named["holder"]) for holder in holders), named
    assert "held by" in failure["evidence"]
