# SPDX-License-Identifier: MIT
"""What a look finds live in young gen, against what the JVM's next young collection copies."""
import signal

import pytest

import jdks
import procfs
from young import Looker, Shapes

# The array that caused the collection, and what the JVM allocates to answer
SLACK = 64 * 1024
# Parallel logs no ages, and counts the unused ends of its threads' buffers as survivors.
ONE_WORKER = ("-XX:ParallelGCThreads=1",)


def resident_kb(shapes):
    return int(procfs.status(shapes.process.pid)["RssAnon"][0])


def assert_agrees(shapes, looker):
    look = looker.look()
    copied, ages = shapes.collect()
    assert not look["is_lower_bound"] and look["error"] == 0
    assert look["live"] == pytest.approx(copied, abs=SLACK, rel=0.02)
    by_age = [sum(look["live_eden"]), *look["live_survivors"][1:]]
    for age, size in ages.items():
        assert by_age[age - 1] == pytest.approx(size, abs=SLACK)
    return look


def check_all_holders(scope, jdk, collector, folder, flags=()):
    shapes = Shapes(scope, jdk, collector, folder, flags=(*ONE_WORKER, *flags))
    looker = Looker(scope, shapes.process.pid)
    shapes.run("list 5000", "hash 5000", "parked 5000", "young")
    assert looker.look()["live"] > 20 * SLACK
    shapes.run("tree 5000", "old 5000", "soft 5000", "weak 5000", "dead 5000")
    if jdk.version >= 21:
        shapes.run("virtual 5000")
    # The ages that G1 logs on JDK 8 leave out what is kept to be finalized.
    if not shapes.logs_late:
        shapes.run("finalized 3000")
    assert_agrees(shapes, looker)


@jdks.each_pair(jdks.STOPPING)
def test_live_bytes_are_those_that_the_next_collection_copies(scope, jdk, collector, tmp_path):
    check_all_holders(scope, jdk, collector, tmp_path)


@pytest.mark.parametrize("flag, least_version", [("-XX:-UseCompressedOops", 8),
                                                 ("-XX:ObjectAlignmentInBytes=32", 8),
                                                 ("-XX:+UseCompactObjectHeaders", 25)])
def test_other_layouts(scope, flag, least_version, tmp_path):
    jdk = max(jdks.find_all(), key=lambda jdk: jdk.version)
    check_all_holders(scope, jdk, jdks.G1, tmp_path,
                      (flag,) if jdk.version >= least_version else ())


def test_eden_is_in_the_order_of_allocation(scope, tmp_path):
    shapes = Shapes(scope, jdks.default(), jdks.G1, tmp_path)
    looker = Looker(scope, shapes.process.pid)
    shapes.run("linked 20000", "garbage 200000")
    first, *others = looker.look()["live_eden"]
    assert first > 20 * sum(others)
    shapes.run("drop", "linked 20000")
    *others, last = looker.look()["live_eden"]
    assert last > 20 * sum(others)


def test_a_thread_that_had_nothing_in_young_is_read_again_once_it_runs(scope, tmp_path):
    shapes = Shapes(scope, jdks.default(), jdks.SERIAL, tmp_path)
    looker = Looker(scope, shapes.process.pid)
    shapes.run("threads 20", "full")
    assert looker.look()["live"] < SLACK
    shapes.run("refill 1000")
    assert assert_agrees(shapes, looker)["live"] > 20 * SLACK


def test_a_running_thread_holds_its_locals(scope, tmp_path):
    shapes = Shapes(scope, jdks.default(), jdks.G1, tmp_path)
    shapes.run("spinning 20000")
    assert_agrees(shapes, Looker(scope, shapes.process.pid))


@pytest.mark.parametrize("collector, shape", [(jdks.G1, "list"), (jdks.G1, "groups"),
                                              (jdks.SERIAL, "list"), (jdks.SERIAL, "linked")],
                         ids=str)
def test_a_burst_beyond_the_budget_is_estimated_or_bounded(scope, collector, shape, tmp_path):
    shapes = Shapes(scope, jdks.default(), collector, tmp_path, young_mb=600)
    looker = Looker(scope, shapes.process.pid)
    shapes.run(f"{shape} 1000000")
    resident = resident_kb(shapes)
    whole = looker.look()
    look = looker.look(whole["cpu_ns"] // 2000)
    assert resident_kb(shapes) < resident + 4096
    copied, _ = shapes.collect()
    assert whole["live"] == pytest.approx(copied, rel=0.02)
    assert look["live"] < copied * 1.02 + 5 * look["error"]
    assert look["is_lower_bound"] or look["live"] > copied * 0.98 - 5 * look["error"]


def test_a_jvm_that_collects_and_dies_during_looks(scope, tmp_path):
    shapes = Shapes(scope, jdks.default(), jdks.G1, tmp_path, young_mb=32)
    looker = Looker(scope, shapes.process.pid)
    shapes.run("tree 30000")
    for _ in range(10):
        shapes.process.write("drop\ntree 30000\nyoung\nfull")
    for _ in range(30):
        look = looker.look()
        assert look is None or look["live"] < 32 * 1024 * 1024
    looker.process.write("\n".join(["1000000"] * 1000))
    shapes.process.signal(signal.SIGKILL)
    assert looker.process.wait() == 1
    assert "has ended" in looker.process.stderr.all()[-1]
