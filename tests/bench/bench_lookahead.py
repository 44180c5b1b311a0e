# SPDX-License-Identifier: MIT
"""What looks cost, children included, beside `--lookahead never` on the same JVMs.

PARTS=small,large,serve picks parts.
"""
import os
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import bursts
import jdks
import meters
import procfs
from daemon import Daemon
from jgctop import Jgctop
from looks import MOSTLY_YOUNG
from table import Row

SETTLE_S, MEASURE_S = 5, 30
MODES = ("auto", "never")
# In thousandths of a core.
ONE_JVM_BUDGET, HOST_BUDGET, NOISE = 50, 10, 1


def measure_pairs(pairs, settle_s=SETTLE_S):
    """For each process of each pair: thousandths of a core and megabytes, with its children."""
    def resident(pid):
        return sum(int(procfs.status(member)["VmRSS"][0])
                   for member in (pid, *procfs.children(pid))) / 1024

    time.sleep(settle_s)
    before = {process.pid: meters.family_cpu_ms(process.pid) for pair in pairs for process in pair}
    time.sleep(MEASURE_S)
    return [[((meters.family_cpu_ms(process.pid) - before[process.pid]) / MEASURE_S,
              resident(process.pid)) for process in pair] for pair in pairs]


def rows_for(name, costs, cpu=None, added_cpu=None, memory=None, added_memory=None):
    (auto_cpu, auto_mb), (never_cpu, never_mb) = costs
    return [Row(f"{name}: CPU", "‰", auto_cpu, target=cpu),
            Row("    more than with never", "‰", auto_cpu - never_cpu, target=added_cpu),
            Row("    resident", "MB", auto_mb, target=memory),
            Row("    more than with never", "MB", auto_mb - never_mb, target=added_memory)]


def start(scope, *flags, **properties):
    jvm = bursts.start(scope, jdks.default(), [*flags, *bursts.arguments(jdks.G1, **properties)])
    jvm.write("")
    return jvm


def commands_rows(name, commands, targets, **properties):
    with ExitStack() as scope:
        folder = Path(scope.enter_context(tempfile.TemporaryDirectory()))
        jvm = start(scope, **properties)
        pairs = [[Jgctop(scope, command, "-o", folder / f"{command}.{mode}", "--lookahead", mode,
                         jvm.pid) for mode in MODES] for command in commands]
        return [row for command, costs in zip(commands, measure_pairs(pairs))
                for row in rows_for(f"{command}, {name}", costs, **targets)]


def small_rows():
    within = dict(cpu=ONE_JVM_BUDGET)
    return [*commands_rows("roomy", ("watch", "top"), dict(added_cpu=NOISE, added_memory=0.5),
                           heap=512, ballast=0),
            *commands_rows("tight, eden in 0.3 s", ("watch", "top", "record"), within, fill=0.3),
            *commands_rows("tight, eden in 20 ms", ("watch",), within, eden=8, heap=64, fill=0.02,
                           ballast=42)]


def large_rows():
    return commands_rows("4 GB, eden in 10 s", ("watch",), dict(cpu=ONE_JVM_BUDGET), eden=1024,
                         heap=4096, fill=10, gap=0.4, least=200)


def served(name, count, start_one, **targets):
    with ExitStack() as scope:
        pair = [Daemon(scope, scope.enter_context(tempfile.TemporaryDirectory()),
                       "--lookahead", mode) for mode in MODES]
        for _ in range(count):
            start_one(scope, pair)
        for daemon in pair:
            daemon.await_sum("jgctop_watched_jvms", count)
        return rows_for(f"serve, {count} {name} JVMs", *measure_pairs([pair], 17), **targets)


def serve_rows():
    def healthy(_, pair):
        pair[0].start((pair[1].mark, *MOSTLY_YOUNG), ["churn-every 1000"])

    def tight(scope, pair):
        start(scope, *(daemon.mark for daemon in pair), eden=32, heap=192, fill=2)

    return (served("healthy", 20, healthy, cpu=5, added_cpu=NOISE, memory=20)
            + served("tight", 6, tight, added_cpu=HOST_BUDGET))


PARTS = {"small": small_rows, "large": large_rows, "serve": serve_rows}


def measure():
    chosen = (os.environ.get("PARTS") or ",".join(PARTS)).split(",")
    return f"look-ahead (JDK {jdks.default().version}, G1)", [
        row for part in chosen for row in PARTS[part]()]
