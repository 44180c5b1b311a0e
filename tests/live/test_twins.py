# SPDX-License-Identifier: MIT
"""The reference heap against real JVMs that play the same scenarios."""
import pytest

import counted_twins
import jdks
import twins
from jgctop import Jgctop
from paths import CLASSES, ROOT

pytestmark = pytest.mark.root

SCENARIOS_IN_ALL = 60
BY_FLAG = {collector.flags[0]: collector for collector in jdks.STOPPING}


def example(number):
    return next((ROOT / "examples").glob(f"{number:02}-*")).read_text()


def on_each_jdk(*numbers):
    return pytest.mark.parametrize("number,jdk", [
        (number, jdk) for number in numbers for jdk in jdks.find_all()
        for flag, collector in BY_FLAG.items() if flag in example(number) and jdk.has(collector)],
        ids=str)


def test_model_and_serial_agree_on_random_scenarios():
    each = SCENARIOS_IN_ALL // len(jdks.find_all())
    played = [pair for i, jdk in enumerate(jdks.find_all()) for pair in twins.play_random(
        jdk, jdks.SERIAL.flags, range(i * each, (i + 1) * each))]
    assert sum(pair.agree for pair in played) >= 0.95 * len(played)
    assert {("young", "failed"), ("full", None)} <= {
        step for pair in played for step in pair.sequence(pair.real)}


@on_each_jdk(1, 5, 6, 7, 8)
def test_serial_example_and_its_java_twin_agree_to_16k(number, jdk):
    pair = twins.play(jdk, example(number))
    assert pair.same_sequence
    for real, model in zip(pair.real.collections()[2:], pair.model.collections()[2:]):
        assert real["threshold"] == model["threshold"]
        for space in ("eden", "survivor", "old"):
            assert abs(real["after"][space] - model["after"][space]) <= 16 << 10, (real, model)


@on_each_jdk(2, 4)
def test_parallel_example_and_its_java_twin_agree(number, jdk):
    assert twins.play(jdk, example(number)).agree


@on_each_jdk(3)
def test_cms_cycles_on_live_data_over_its_initiating_occupancy(number, jdk):
    pair = twins.play(jdk, example(number), ["-XX:CMSWaitDuration=20"], linger_ms=1500)
    assert len(pair.real.collections("cycle")) > 1 and len(pair.model.collections("cycle")) > 1


@on_each_jdk(9)
def test_g1_marks_and_then_mixes(number, jdk):
    # A real marking takes a while, so the twin goes on allocating.
    pair = twins.play(jdk, example(number) + "garbage 400M\n")
    for records in (pair.real, pair.model):
        kinds = [record["kind"] for record in records.of("gc")]
        assert kinds.index("pause") < kinds.index("mixed")


def test_g1_and_the_model_count_alike_while_young_adapts(tmp_path):
    # With so long a goal, no pause's length can change a decision.
    text = ("rate 1G\nflags -Xmx64m -XX:MaxGCPauseMillis=1000000\n"
            + "".join(f"keep n{i} 1K x300\ngarbage 8M\n" for i in range(60)))
    jdk, scenario = jdks.default(), twins.Scenario.parse(text, jdks.G1.flags)
    counted_twins.run_real(jdk, scenario, tmp_path / "gc.log")
    real, model = counted_twins.count(jdk.version, scenario, tmp_path / "gc.log")
    assert real.kinds["young"] > 12 and model.agrees(real), (str(real), str(model))


@pytest.mark.parametrize("cpus", (1, 2))
@pytest.mark.parametrize("jdk", jdks.find_all(), ids=str)
def test_default_collector_is_the_one_that_the_jvm_picks(scope, jdk, cpus):
    flags = f"-XX:ActiveProcessorCount={cpus} -Xmx64m"
    real = Jgctop(scope, "watch", "--json", "--", jdk.java, *flags.split(), "-cp", CLASSES,
                  "Workload", "exit 0").records()
    model = twins.simulate(f"jdk {jdk.version}\nflags {flags}\n")
    assert model[0]["collector"] == real[0]["collector"]


@pytest.mark.parametrize("flags", ("-Xmx96m", "-Xmx77m -XX:NewRatio=3", "-Xmx1g -Xmn301m",
                                   "-Xmx200m -XX:SurvivorRatio=3"))
@pytest.mark.parametrize("jdk,collector", jdks.combinations(jdks.STOPPING), ids=str)
def test_spaces_are_sized_as_the_jvm_sizes_them(jdk, collector, flags):
    pair = twins.play(jdk, f"flags {flags} -XX:-UseAdaptiveSizePolicy\n", collector.flags)
    assert all(pair.real[0][key] == pair.model[0][key] for key in ("max_heap", "region"))
    if collector != jdks.G1:
        real, model = (side.collections()[0]["capacity"] for side in (pair.real, pair.model))
        assert all(real[space] == model[space] for space in ("eden", "survivor", "old"))
