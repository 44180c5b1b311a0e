# SPDX-License-Identifier: MIT
"""What alloc costs a JVM, beside JFR, and how fast promoted reads."""
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median

import jdks
import jfr
import meters
from jgctop import attach
from jvm import Jvm
from table import Row

ROUNDS = 21
MEGABYTES = 500
OBJECTS = 3_000_000
GB = 1 << 30


@contextmanager
def with_jgctop(jvm, *arguments):
    with ExitStack() as scope:
        process = attach(scope, arguments[0], jvm, "--json", *arguments[1:])
        yield
        process.interrupt().text()


@contextmanager
def with_jfr(jdk, jvm, profile):
    jdk.run("jcmd", jvm.pid, "JFR.start", "name=peer", f"settings={profile}")
    yield
    jdk.run("jcmd", jvm.pid, "JFR.stop", "name=peer")


def added_ns(work, tools):
    """For each tool, what it adds to the work: each window against the bare ones on either side."""
    added = [[] for _ in tools]
    before = min(work() for _ in range(3))
    for _ in range(ROUNDS):
        for samples, tool in zip(added, tools):
            with tool():
                attached = work()
            after = work()
            samples.append(attached - (before + after) / 2)
            before = after
    return [median(samples) for samples in added]


def alloc_rows(jdk, young):
    with ExitStack() as scope:
        profile = jfr.allocation_settings(Path(scope.enter_context(tempfile.TemporaryDirectory())))
        jvm = Jvm(scope, jdk, ("-XX:+UseSerialGC", "-Xms1g", f"-Xmn{young}", "-XX:+AlwaysPreTouch"))
        costs = added_ns(lambda: jvm.run(f"mix maker {MEGABYTES} timed"),
                         [lambda: with_jgctop(jvm, "alloc"), lambda: with_jfr(jdk, jvm, profile)])
    ours, theirs = (cost / 1e7 * GB / (MEGABYTES << 20) for cost in costs)
    return [Row(f"alloc: cost at 1 GB/s, young {young}", "%", ours, target=1),
            Row(f"JFR's allocation events, young {young}", "%", theirs)]


def reading_row(jdk, collector):
    with ExitStack() as scope:
        jvm = Jvm(scope, jdk,
                  (*collector.flags, "-Xms1g", "-Xmn400m", "-XX:MaxTenuringThreshold=0"),
                  [f"hoard {OBJECTS} 0"])
        promoted = attach(scope, "promoted", jvm, "--json")
        time.sleep(0.2)
        before_ms = meters.cpu_ms(promoted.pid)
        jvm.run("churn 1")
        assert promoted.expect_record("promotion")["method"] == "read"
        return Row(f"promoted: objects read a second, {collector}", "M",
                   OBJECTS / (meters.cpu_ms(promoted.pid) - before_ms) / 1e3, at_least=10)


def measure():
    jdk = jdks.default()
    return f"alloc and promoted (JDK {jdk.version})", [
        *alloc_rows(jdk, "32m"), *alloc_rows(jdk, "512m"),
        *(reading_row(jdk, collector) for collector in jdks.STOPPING if collector.name != "cms")]
