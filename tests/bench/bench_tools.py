# SPDX-License-Identifier: MIT
"""stat, ps, info and top beside jstat, jps, jinfo and top -H, on JVMs with many threads."""
import os
import statistics
import subprocess
import time
from contextlib import ExitStack

import jdks
import meters
from jvm import Jvm
from paths import JGCTOP
from process import Process
from table import Row
from terminal import Terminal

ROUNDS = 15
REFRESHES = 10
INTERVAL_S = 0.3


def wall_ms(command):
    began = time.perf_counter()
    os.waitpid(os.posix_spawn(command[0], [str(word) for word in command], os.environ,
                              file_actions=[(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]),
               0)
    return (time.perf_counter() - began) * 1e3


def side_by_side(ours, theirs):
    rounds = [(wall_ms([JGCTOP, *ours]), wall_ms(theirs)) for _ in range(ROUNDS)]
    return map(statistics.median, zip(*rounds))


def resident_mb(command):
    with Process(command) as process:
        process.expect(process.stdout)
        process.expect(process.stdout)
        return meters.peak_resident_mb(process.pid)


def refresh_ms(pids):
    time.sleep(10 * INTERVAL_S)
    before = [meters.cpu_ms(pid) for pid in pids]
    time.sleep(REFRESHES * INTERVAL_S)
    return [(meters.cpu_ms(pid) - start) / REFRESHES for pid, start in zip(pids, before)]


def quiet(scope, command):
    process = scope.enter_context(subprocess.Popen(map(str, command), stdout=subprocess.DEVNULL))
    scope.callback(process.kill)
    return process.pid


def top_rows(jvm, label, target):
    with ExitStack() as scope:
        ours = ("top", "--interval", INTERVAL_S, jvm.pid)
        screen = Terminal(scope, *ours)
        screen.expect("q quit")
        costs = refresh_ms([
            screen.pid,
            quiet(scope, [JGCTOP, *ours, "--batch"]),
            quiet(scope, [JGCTOP, *ours, "--json"])])
    peer = [child_cpu_ms(["top", "-H", "-b", "-d0.1", f"-n{count}", "-p", str(jvm.pid)])
            for count in (1, 1 + REFRESHES)]
    return [Row(f"top, {form}: CPU a refresh, {label}", "ms", cost, (peer[1] - peer[0]) / REFRESHES,
                target) for form, cost in zip(("screen", "text", "JSON"), costs)]


def child_cpu_ms(command):
    usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)[2]
    return (usage.ru_utime + usage.ru_stime) * 1e3


def rows_for(jdk, threads):
    label = f"{threads:,} threads"
    # The targets are set for 2,000.
    scale = 1 if threads == 2000 else None
    with ExitStack() as scope:
        jvm = Jvm(scope, jdk, ("-Xmx256m",), [f"park {threads} pool-*", "allocate 20 maker"])
        stat = ("-gc", jvm.pid)
        return [
            Row(f"stat -gc, {label}", "ms",
                *side_by_side(["stat", *stat], [jdk.tool("jstat"), *stat]), scale and 1 / 50),
            Row(f"stat -gc, resident, {label}", "MB", resident_mb([JGCTOP, "stat", *stat, "1s"]),
                resident_mb([jdk.tool("jstat"), *stat, "1s"]), scale and 1 / 10),
            Row(f"ps, {label}", "ms", *side_by_side(["ps"], [jdk.tool("jps")]), scale and 1 / 20),
            Row(f"info, {label}", "ms",
                *side_by_side(["info", jvm.pid], [jdk.tool("jinfo"), "-flags", jvm.pid])),
            *top_rows(jvm, label, scale and 1 / 10),
        ]


def measure():
    jdk = jdks.default()
    return f"stat, ps, info and top on JDK {jdk.version}", [
        row for threads in (20, 2000, 10000) for row in rows_for(jdk, threads)]
