# SPDX-License-Identifier: MIT
"""`jgctop watch` beside `jstat -gc PID 1000`. Every figure is a median of interleaved rounds."""
import signal
import time
from collections import defaultdict
from contextlib import ExitStack
from statistics import median

import jdks
import meters
from jgctop import watch
from jvm import TINY_COLLECTIONS, Jvm
from process import Process
from table import Row

PEER = "jstat"
STEADY_FLAGS = ("-XX:+UseSerialGC", "-Xms128m", "-Xmx128m", "-Xmn16m")
START_ROUNDS = 7
STEADY_ROUNDS, STEADY_S = 3, 10
OVERHEAD_ROUNDS, WINDOW_COLLECTIONS = 11, 1000

# Name, unit, and the target for the one-link route.
FIRST_LINE = ("first line", "ms", 1 / 5)
MEMORY = ("peak resident memory", "MB", 1 / 8)
CPU = (f"CPU over {STEADY_S} s", "ms", 1 / 10)
OVERHEAD = ("added to a collection", "us", 50)
DETACH = ("detach", "ms", 50)


def start(scope, jdk, jvm, tool):
    """Returns once the tool, the peer or a (source, attach) pair, has printed a line."""
    if tool != PEER:
        return watch(scope, jvm, "--source", tool[0], "--attach", tool[1])
    jstat = scope.enter_context(Process([jdk.tool("jstat"), "-gc", jvm.pid, 1000]))
    jstat.expect(jstat.stdout)
    return jstat


def stop(process):
    process.signal(signal.SIGINT)
    process.wait()


def start_and_stop(jdk, jvm, tools):
    for _ in range(START_ROUNDS):
        for tool in tools:
            with ExitStack() as scope:
                first_line_ms, process = meters.elapsed_ms(lambda: start(scope, jdk, jvm, tool))
                yield FIRST_LINE, tool, first_line_ms
                # The last round's probes leave a grace period behind, which is no cost of this one.
                time.sleep(0.2)
                detach_ms, _ = meters.elapsed_ms(lambda: stop(process))
                if tool != PEER:
                    yield DETACH, tool, detach_ms


def steady_cost(jdk, jvm, tools):
    """All the tools watch the same JVM over the same seconds."""
    for _ in range(STEADY_ROUNDS):
        with ExitStack() as scope:
            running = [(tool, time.monotonic() + STEADY_S, start(scope, jdk, jvm, tool))
                       for tool in tools]
            for tool, end, process in running:
                time.sleep(max(0, end - time.monotonic()))
                yield CPU, tool, meters.cpu_ms(process.pid)
                yield MEMORY, tool, meters.peak_resident_mb(process.pid)
            for _, _, process in running:
                stop(process)


def overhead(jdk, jvm, routes):
    """Each attached window is held against the detached ones on either side of it."""
    def window_us():
        return jvm.run(f"time {WINDOW_COLLECTIONS}") / 1e3

    window_us()  # The JIT settles.
    before = window_us()
    for _ in range(OVERHEAD_ROUNDS):
        for route in routes:
            with ExitStack() as scope:
                process = start(scope, jdk, jvm, route)
                attached = window_us()
                stop(process)
            after = window_us()
            yield OVERHEAD, route, attached - (before + after) / 2
            before = after


def measure():
    jdk = jdks.default()
    routes = [(source, attach) for attach in ("link", "perf") for source in jdk.sources]
    tools = [PEER, *routes]
    with ExitStack() as scope:
        jvm = Jvm(scope, jdk, STEADY_FLAGS, first=["churn-every 100"])
        results = [*start_and_stop(jdk, jvm, tools), *steady_cost(jdk, jvm, tools)]
    with ExitStack() as scope:
        results += overhead(jdk, Jvm(scope, jdk, TINY_COLLECTIONS), routes)

    samples = defaultdict(list)
    for figure, tool, value in results:
        samples[figure, tool].append(value)
    medians = {key: median(values) for key, values in samples.items()}
    rows = []
    for source, attach in routes:
        for figure in (FIRST_LINE, MEMORY, CPU, OVERHEAD, DETACH):
            name, unit, target = figure
            rows.append(Row(f"{source}, {attach}: {name}", unit, medians[figure, (source, attach)],
                            medians.get((figure, PEER)), target if attach == "link" else None))
    return f"watch, beside jstat -gc PID 1000 (JDK {jdk.version}, Serial)", rows
