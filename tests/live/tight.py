# SPDX-License-Identifier: MIT
"""Attaches late to tests/java/TightHeap.java."""
import functools
import tempfile
from contextlib import ExitStack

import jdks
from jgctop import watch
from paths import CLASSES
from process import Process

COLLECTIONS = 1500
HEAP = ("-Xms6m", "-Xmx12m", "-Xmn3m", "-XX:SurvivorRatio=4", "-XX:-UseGCOverheadLimit")
HELD_KB = 7000


def run(jdk, collector):
    return run_with_log(jdk, collector)[0]


@functools.cache
def run_with_log(jdk, collector):
    """Returns the records, and the JVM's log of its pauses and safepoints (none on JDK 8)."""
    heap = ("-Xmx24m", "-Xmn8m", "-XX:SurvivorRatio=2") if collector == jdks.G1 else HEAP
    with ExitStack() as scope:
        log = scope.enter_context(tempfile.NamedTemporaryFile("r"))
        logging = [f"-Xlog:gc,safepoint:file={log.name}::filecount=0"] * (jdk.version > 8)
        jvm = scope.enter_context(Process([jdk.java, *collector.flags, *heap, *logging,
                                           "-cp", CLASSES, "TightHeap", HELD_KB, COLLECTIONS]))
        jvm.expect(jvm.stdout)
        jgctop = watch(scope, jvm, "--json")
        jvm.write("")
        return jgctop.records(), log.read()


def collects_ahead(jdk, collector):
    """Old Parallel collectors run the full collection before it can come to a refusal."""
    return collector.name == "parallel" and b"should_full_GC" in jdk.libjvm.read_bytes()


def refusing_pairs():
    return [(jdk, collector) for jdk, collector in jdks.combinations(jdks.STOPPING)
            if collector.name in ("serial", "parallel") and not collects_ahead(jdk, collector)]
