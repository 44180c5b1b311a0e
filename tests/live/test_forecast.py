# SPDX-License-Identifier: MIT
"""The forecast on live JVMs."""
import pytest

import jdks
import leaks
import tight
from jgctop import watch
from jvm import Jvm
from scoring import Score, refusals

pytestmark = pytest.mark.root

PARALLEL = next(collector for collector in jdks.STOPPING if collector.name == "parallel")
HEADER_FLAGS = [(jdk, flag) for jdk in jdks.find_all()
                for flag in ("-XX:+UseCompressedOops", "-XX:-UseCompressedClassPointers",
                             *["-XX:+UseCompactObjectHeaders"] * (jdk.version >= 25))]


@pytest.mark.parametrize("jdk,flag", HEADER_FLAGS, ids=str)
def test_parallel_ages_are_read_from_the_survivors(scope, jdk, flag):
    jvm = Jvm(scope, jdk, [*PARALLEL.flags, flag, "-Xmx256m", "-Xmn128m", "-XX:SurvivorRatio=4",
                           "-XX:-UseAdaptiveSizePolicy"], first=["gc"])
    jgctop = watch(scope, jvm, "--json")
    jvm.run("keep cohort 6000")
    sampled = 0
    for age in range(1, 11):
        # Waiting for the record leaves the survivors in place, however busy the machine is.
        jvm.run("churn 1")
        ages = jgctop.expect_record("gc")["ages"]
        if ages:
            sampled += 1
            assert ages[age] == pytest.approx(6000 << 10, rel=0.15), ages
    assert sampled >= 3


@pytest.mark.parametrize("jdk,collector", tight.refusing_pairs(), ids=str)
def test_refusals_are_foreseen(jdk, collector):
    tally = refusals(*tight.run_with_log(jdk, collector))
    assert tally.hits >= 0.9 * max(tally.events, tally.alarms) > 0


def test_scoreboard_equals_a_count_from_the_records(jdk):
    records = tight.run(jdk, jdks.SERIAL)
    score, board = Score(records), records.summary["scoreboard"]
    assert board["failures"] - 1 <= score.failures.events <= board["failures"]
    assert board["scored"] == pytest.approx(score.scored, abs=1)
    assert board["score"] == pytest.approx(score.score, rel=0.05)
    assert board["range_width"] == pytest.approx(score.range_width, rel=0.05)
    assert board["range_loss"] == pytest.approx(score.range_loss, rel=0.05)
    assert board["baseline_range_width"] == pytest.approx(score.baseline_width, rel=0.05)
    assert board["baseline_range_loss"] == pytest.approx(score.baseline_loss, rel=0.05)


def test_leak_is_foretold_and_a_steady_program_is_not_blamed(jdk):
    assert leaks.run(jdk, jdks.SERIAL, "leak", 4).alarms
    assert not leaks.run(jdk, jdks.SERIAL, "steady", 2).alarms
