# SPDX-License-Identifier: MIT
"""A failure that history cannot show coming is warned of, with the holder of its live data."""
import json

import pytest

import bursts
import jdks
from jgctop import Records, watch
from scoring import Warnings

pytestmark = pytest.mark.root

# On a loaded machine, a collection may come before the look that was meant for it.
MOST_FAILURES = 6


def is_failure(line):
    return json.loads(line).get("outcome") == "failed"


@pytest.mark.parametrize("collector", (jdks.G1, jdks.SERIAL), ids=str)
def test_a_burst_is_warned_of_before_its_collection_fails(scope, jdk, collector):
    service = bursts.start(scope, jdk, bursts.arguments(
        collector, eden=32, heap=80, fill=1.5, speed=1, gap=0.05, least=22, most=24, hold=1))
    jgctop = watch(scope, service, "--json")
    service.write("")
    for _ in range(MOST_FAILURES):
        jgctop.expect(jgctop.stdout, is_failure)
        warnings = Warnings(Records(jgctop.stdout.lines)).borne_out
        if any(bursts.names_holder(service.stdout.lines, warning) for warning in warnings):
            return
    pytest.fail(f"no warning named the holder: {warnings}")
