# SPDX-License-Identifier: MIT
"""tune's limits and percentages, against the heap that a JVM takes in a control group."""
import pytest

from confine import Cgroup
from jgctop import Jgctop, complaint, output, records
from paths import CLASSES

MB = 1 << 20


def record_under(scope, path, jdk, limit, flags):
    Jgctop(scope, "record", "--interval", "50ms", "-o", path, "--",
           *Cgroup(scope, memory=limit).command(), jdk.java, *flags.split(), "-cp", CLASSES,
           "Windows", "collect").text()
    return path


@pytest.mark.root
def test_a_jvm_takes_the_heap_that_its_percentage_was_given_for(scope, jdk, tmp_path):
    path = record_under(scope, tmp_path / "first.jgc", jdk, 600 * MB, "-XX:MaxRAMPercentage=30")
    observed, smallest, _ = records("tune", path)
    assert (observed["max_ram_percentage"], observed["percentage_of"]) == (30, 600 * MB)
    assert "The JVM picked Serial" in observed["collector_advice"]
    assert "try --memory-limit 600m" in observed["container"]
    assert output("tune", path)[1].split() == ["Observed", "-XX:MaxRAMPercentage=30.0"]

    asked = records("tune", path, "--with", "-XX:MaxRAMPercentage=99")[-1]
    assert asked["max_heap"] == 594 * MB and "the kernel may kill" in asked["container"]
    assert records("tune", path, "--with", "-Xmn20m", "--memory-limit", "1000m")[-1][
        "max_heap"] == 300 * MB
    assert records("tune", path, "--memory-limit", "200m")[-1]["container_limit"] <= 200 * MB
    assert "leaves nothing" in complaint(Jgctop(scope, "tune", path, "--memory-limit", "16m"))

    rerun = record_under(scope, tmp_path / "second.jgc", jdk, smallest["container_limit"],
                         smallest["container_flags"])
    again = records("tune", rerun)[0]
    assert (again["max_heap"], again["failures"]) == (smallest["max_heap"], 0)
    assert again["allocated"] == pytest.approx(observed["allocated"], rel=0.1)
