# SPDX-License-Identifier: MIT
"""The state of young gen just before each collection, against the JVM's log of that collection."""
import re

import pytest

import gclog
import jdks
from alarms import Alarms
from jvm import Jvm
from process import until
from young_gen import Reader

KB = 1 << 10
MB = 1 << 20
LEAST_STEP = 256 * KB
HEAP_REGIONS = 96


def last_state(jvm, reader):
    """Fills eden in shrinking steps, and returns the last reading before its collection."""
    state = reader.state()
    while True:
        step = max((state["eden_limit"] - state["eden"]) // 2, LEAST_STEP)
        jvm.run(f"garbage {step // KB}")
        later = reader.state()
        if later["number"] != state["number"]:
            return state
        # Eden grows by whole TLABs, or regions on G1.
        assert later["eden"] - state["eden"] == pytest.approx(step, abs=2 * MB)
        state = later


def young_pauses(log):
    """The text of each, whether young or mixed."""
    return re.split(r"gc,start *\] GC\(\d+\) Pause Young|\[GC pause|\[GC \(Alloc",
                    log.read_text())[1:]


def pairs(jvm, reader, log, commands):
    """After each command: the state before the next collection, and the log's text of that."""
    for command in commands:
        jvm.run(command)
        count = len(young_pauses(log))
        state = last_state(jvm, reader)
        yield state, young_pauses(log)[count]


def without_marking(jdk):
    """Its pauses would free regions at any time."""
    fixed = ["-XX:-G1UseAdaptiveIHOP"] if jdk.version > 8 else []
    return ["-XX:InitiatingHeapOccupancyPercent=100", *fixed]


def number(pattern, text):
    return int(re.search(pattern, text)[1])


@jdks.each_jdk
def test_g1_collects_at_the_limit_with_the_free_regions_that_were_read(scope, jdk, tmp_path):
    log = tmp_path / "gc.log"
    flags = [*jdks.G1.flags, "-Xms16m", f"-Xmx{HEAP_REGIONS}m", "-XX:G1HeapRegionSize=1m",
             "-XX:+UnlockExperimentalVMOptions", "-XX:G1NewSizePercent=50",
             *without_marking(jdk), *gclog.flags(jdk, log)]
    jvm = Jvm(scope, jdk, flags)
    commands = ["count", "keep a 3000", "large 5000", "keep b 30000", "count", "keep c 35000",
                "count", "drop b", "count"]
    limits = set()
    for state, text in pairs(jvm, Reader(scope, jvm), log, commands):
        limits.add(state["eden_limit"])
        assert state["eden_limit"] - state["eden"] < MB
        desired = number(r"Desired survivor size (\d+)", text)
        assert state["survivor_limit"] == 2 * desired
        if jdk.version == 8:
            eden = gclog.Size.parse(re.search(rf"Eden: ({gclog.SIZE})", text)[1])
            assert eden.matches(state["eden_limit"])
            continue
        regions = {name: int(count) for name, count in re.findall(r"(\w+) regions: (\d+)->", text)}
        assert state["eden_limit"] == regions["Eden"] * MB
        assert state["humongous"] == regions["Humongous"] * MB
        assert state["free"] == (HEAP_REGIONS - sum(regions.values())) * MB
    assert len(limits) > 1


@jdks.each_pair((jdks.SERIAL, jdks.CMS, jdks.PARALLEL))
def test_contiguous_spaces_are_as_in_the_log(scope, jdk, collector, tmp_path):
    log = tmp_path / "gc.log"
    flags = [*collector.flags, "-Xms32m", "-Xmx96m", "-Xmn16m", *gclog.flags(jdk, log)]
    jvm = Jvm(scope, jdk, flags)
    reader = Reader(scope, jvm)
    for command in ("keep a 500", "keep b 4000", "count"):
        jvm.run(command)
        state = last_state(jvm, reader)
        after = reader.state()
        pause = gclog.Log(log).collections[-1]
        assert pause.before["young"].matches(state["eden_limit"] + state["survivor"], 64 * KB)
        assert state["old"] + state["free"] == 80 * MB
        assert pause.after["young"].matches(after["survivor"])
        assert after["survivor"] <= state["survivor_limit"]
        assert after["threshold"] == pause.threshold
        if command == "keep b 4000":
            assert after["survivor"] > 0.9 * state["survivor_limit"]


def test_a_pinned_region_is_counted(scope):
    jdk = max(jdks.find_all(), key=lambda jdk: jdk.version)
    jvm = Alarms(scope, jdk, [*jdks.G1.flags, "-Xmx64m", "-XX:G1HeapRegionSize=1m"])
    reader = Reader(scope, jvm)
    assert reader.state()["pinned"] == 0
    jvm.run("deflate")
    # Earlier releases hold up the collection instead.
    wanted = (MB, 2 * MB) if jdk.version >= 22 else (0,)
    until(lambda: reader.state()["pinned"] in wanted, "a pinned region")
