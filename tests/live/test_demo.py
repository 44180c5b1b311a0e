# SPDX-License-Identifier: MIT
"""The demo shows what it says that it will."""
import pytest

import jdks
from jgctop import Jgctop
from paths import JGCTOP, ROOT

pytestmark = pytest.mark.root


def demo(scope, jdk, *arguments):
    return Jgctop(scope, *arguments, program=ROOT / "demo/run", env={
        "JAVA_HOME": str(jdk.java.parents[1]), "JGCTOP": str(JGCTOP), "DEMO_BEAT_MS": "0"})


@pytest.mark.parametrize("jdk", jdks.find_all(), ids=str)
def test_forecast_foresees_the_failure_that_the_jvms_average_misses(scope, jdk):
    records = demo(scope, jdk, "--json").records()
    [failure] = [record for record in records.collections() if record["outcome"] == "failed"]
    forecasts = {forecast["after_seq"]: forecast for forecast in records.of("forecast")}
    forecast = forecasts[failure["seq"] - 1]
    free = failure["capacity"]["old"] - failure["before"]["old"]
    assert forecast["warn"], forecast
    assert forecast["jvm_estimate"] < free < forecast["promoted"]
    # The cohort that fails is three collections old; an alarm before it existed is false.
    assert [seq for seq, f in forecasts.items() if f["warn"] and seq < failure["seq"] - 3] == []


def test_text_warns_before_the_failure(scope, jdk):
    text = "\n".join(demo(scope, jdk).text())
    assert 0 < text.find("WARNING") < text.find("PROMOTION FAILED")
