# SPDX-License-Identifier: MIT
"""Attaches late to tests/java/TightHeap.java."""
import functools
from contextlib import ExitStack

import jdks
from jgctop import watch
from paths import CLASSES
from process import Process

COLLECTIONS = 1500
HEAP = ("-Xms6m", "-Xmx12m", "-Xmn3m", "-XX:SurvivorRatio=4", "-XX:-UseGCOverheadLimit")
HELD_KB = 7000


@functools.cache
def run(jdk, collector):
    heap = ("-Xmx24m", "-Xmn8m", "-XX:SurvivorRatio=2") if collector == jdks.G1 else HEAP
    with ExitStack() as scope:
        jvm = scope.enter_context(Process([jdk.java, *collector.flags, *heap, "-cp", CLASSES,
                                           "TightHeap", HELD_KB, COLLECTIONS]))
        jvm.expect(jvm.stdout)
        jgctop = watch(scope, jvm, "--json")
        jvm.write("")
        return jgctop.records()


def collects_ahead(jdk, collector):
    """Old Parallel collectors run the full collection before it can come to a refusal."""
    return collector.name == "parallel" and b"should_full_GC" in jdk.libjvm.read_bytes()
