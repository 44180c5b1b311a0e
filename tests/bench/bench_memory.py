# SPDX-License-Identifier: MIT
"""`memory` on a JVM of 4 GB beside jcmd, and the cost of its sites beside NMT and jemalloc."""
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import mean, median

import jdks
import memory_truth
import meters
import native_leaks
from bench_tools import side_by_side
from jgctop import output
from jvm import Jvm
from paths import CLASSES
from process import Process
from table import Row

LARGE = ("-XX:+UseG1GC", "-Xms4g", "-Xmx4g", "-XX:+AlwaysPreTouch",
         "-XX:NativeMemoryTracking=summary")
MALLOCS_PER_SECOND = 100_000
TRIAL_ROUNDS = 5000
WINDOWS = 5
SITES_S = 5
BARE_S = 1


def parts_rows(jdk: jdks.Jdk) -> list[Row]:
    with ExitStack() as scope:
        jvm = Jvm(scope, jdk, LARGE, ["park 200 pool-*"])
        ours = ["memory", "--holders", "never", jvm.pid]
        theirs = [jdk.tool("jcmd"), jvm.pid, "VM.native_memory"]
        time.sleep(BARE_S)
        before = memory_truth.resident(jvm.pid)
        output(*ours)
        between = memory_truth.resident(jvm.pid)
        meters.cost(theirs)
        after = memory_truth.resident(jvm.pid)
        return [Row("the parts of a 4 GB JVM", "ms", *side_by_side(ours, theirs), target=1),
                Row("    added to its resident memory", "KB", (between - before) / 1024, target=0),
                Row("    added by jcmd", "KB", (after - between) / 1024)]


def start(scope: ExitStack, jdk: jdks.Jdk, rounds: int, *flags: str, **env: str) -> Process:
    jvm = scope.enter_context(Process(
        [jdk.java, "-XX:+UseG1GC", *flags, "-cp", CLASSES, "NativeMallocs", rounds], env))
    jvm.expect(jvm.stdout)
    return jvm


def step_ns(jvm: Process, meanwhile: Callable = partial(time.sleep, BARE_S)) -> float:
    """The mean time of a step, which has one malloc and one free."""
    def progress() -> tuple[int, int]:
        jvm.write("")
        return int(jvm.expect(jvm.stdout)), time.perf_counter_ns()

    steps, began = progress()
    meanwhile()
    later_steps, ended = progress()
    return (ended - began) / (later_steps - steps)


def own_jvm_ns(jdk: jdks.Jdk, rounds: int, *flags: str, **env: str) -> float:
    with ExitStack() as scope:
        return step_ns(start(scope, jdk, rounds, *flags, **env))


def added_percent(bare: Callable[[], float], loaded: Callable[[], float]) -> float:
    """Compares each loaded window with the bare ones on either side."""
    costs, after = [], bare()
    for _ in range(WINDOWS):
        before, during, after = after, loaded(), bare()
        costs.append(100 * (during / mean((before, after)) - 1))
    return median(costs)


def sites_rows(jdk: jdks.Jdk, rounds: int) -> list[Row]:
    stacks = []
    with ExitStack() as scope:
        jvm = start(scope, jdk, rounds)

        def find_sites() -> None:
            stacks.append(native_leaks.first_stack(native_leaks.examine(jvm, SITES_S)))

        cost = added_percent(lambda: step_ns(jvm), lambda: step_ns(jvm, find_sites))
        return [Row("mallocs a second", "k", 1e6 / step_ns(jvm)),
                Row("finding sites: time added", "%", cost, target=2),
                Row("    the leaking method came first", f"of {WINDOWS}",
                    sum("NativeMallocs.leakBlock" in stack for stack in stacks), at_least=WINDOWS)]


def peer_rows(jdk: jdks.Jdk, rounds: int) -> list[Row]:
    """These need a restart, so each window is a JVM of its own."""
    run = partial(own_jvm_ns, jdk, rounds)
    rows = [Row("NMT's detail mode", "%",
                added_percent(run, partial(run, "-XX:NativeMemoryTracking=detail")))]
    jemalloc = next(Path("/usr/lib").glob("*/libjemalloc.so.2"), None)
    if jemalloc and b"heap_v2" in jemalloc.read_bytes():
        run = partial(run, LD_PRELOAD=str(jemalloc))
        rows.append(Row("jemalloc's profiler, over jemalloc", "%",
                        added_percent(run, partial(run, MALLOC_CONF="prof:true"))))
    else:
        print("no libjemalloc2 with its profiler is installed, so that peer is left out")
    return rows


def calibrate(jdk: jdks.Jdk) -> int:
    return round(TRIAL_ROUNDS * 1e9 / MALLOCS_PER_SECOND / own_jvm_ns(jdk, TRIAL_ROUNDS))


def measure() -> tuple[str, list[Row]]:
    jdk = jdks.default()
    rounds = calibrate(jdk)
    return f"memory on JDK {jdk.version}", [
        *parts_rows(jdk), *sites_rows(jdk, rounds), *peer_rows(jdk, rounds)]
