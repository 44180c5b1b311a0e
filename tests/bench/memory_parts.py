# SPDX-License-Identifier: MIT
"""The parts of real programs' memory, beside the kernel's, NMT's and glibc's figures."""
import subprocess
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field

import memory_truth
import meters
import native_leaks
from jdks import Collector, Jdk
from jgctop import Records, records
from paths import ROOT
from process import Process, until
from programs import Runner

SERVERS = ("TomcatShop", "NettyPages")
# A fixed amount of work, after which the program stands still
WORK = ("-Dsteps=4000", "-Dhold=true")
AGENT = "mallinfo_agent"
ATTEMPTS = 4
LEAST_CATEGORY = 1 << 20
# jcmd's report takes memory of the first three kinds, and measures the stacks as it is written.
CHANGED_BY_JCMD = ("Native Memory Tracking", "Arena Chunk", "Internal", "Thread")


@dataclass(frozen=True)
class Gap:
    bytes: int
    percent: float


@dataclass
class Run:
    program: str
    jdk: Jdk
    collector: Collector
    has_nmt: bool
    gaps: dict[str, Gap] = field(default_factory=dict)

    def __str__(self) -> str:
        return f"{self.program}, {self.jdk}, {self.collector}"

    def compare(self, name: str, ours: int | None, theirs: int) -> None:
        gap = abs((ours or 0) - theirs)
        self.gaps[name] = Gap(gap, 100 * gap / theirs)


def programs_for(jdk: Jdk) -> tuple[str, ...]:
    """Debian's H2, Tomcat and Netty need JDK 11."""
    return ("H2Orders", *SERVERS) if jdk.version >= 11 else ("RhinoPricing",)


def build(folder: str) -> Runner:
    runner = Runner(folder)
    subprocess.run(["javac", "--release", "8", "-nowarn", "-cp", runner.classpath, "-d", folder,
                    *(ROOT / f"tests/programs/{name}.java"
                      for name in ("RhinoPricing", "Load", "Pace"))], check=True)
    native_leaks.build_library(folder, AGENT)
    return runner


def is_idle(pid: int) -> bool:
    before = meters.cpu_ms(pid)
    time.sleep(0.2)
    return meters.cpu_ms(pid) - before < 5


def start(scope: ExitStack, runner: Runner, run: Run) -> Process:
    nmt = ["-XX:NativeMemoryTracking=detail"] if run.has_nmt else []
    jvm = scope.enter_context(Process(
        [run.jdk.java, *run.collector.flags, "-Xmx1g", *nmt, *WORK, "-cp", runner.classpath,
         f"-agentpath:{runner.folder}/lib{AGENT}.so", run.program, "steady", 2], cwd=runner.folder))
    with ExitStack() as client:
        if run.program in SERVERS:
            port = jvm.expect(jvm.stdout, lambda line: line.startswith("port ")).split()[1]
            client.enter_context(Process(["wrk", "-t1", "-c16", "-d1h",
                                          f"http://127.0.0.1:{port}/"]))
        jvm.expect(jvm.stdout, lambda line: line == "ready")
    until(lambda: is_idle(jvm.pid), "the compilers to finish")
    return jvm


def read(pid: int) -> Records:
    return records("memory", "--holders", "never", pid)


def read_between(pid: int, ask: Callable[[], tuple]) -> tuple[Records, tuple]:
    """The JVM's periodic tasks free memory, so it tries for two answers within 0.5%."""
    after = ask()
    for _ in range(ATTEMPTS):
        before, seen, after = after, read(pid), ask()
        if all(abs(a - b) <= b / 200 for a, b in zip(before, after)):
            break
    return seen, after


def compare_with_nmt(run: Run, pid: int) -> None:
    detail = memory_truth.jcmd(run.jdk, pid, "VM.native_memory detail")
    seen = read(pid)
    for part, size in memory_truth.resident_by_nmt(pid, detail).items():
        run.compare(f"NMT's ranges: {part}", seen.of("memory")[0]["parts"][part], size)
    ours = {category["name"]: category["committed"] for category in seen.of("nmt_category")}
    for name, size in memory_truth.nmt_committed(detail).items():
        if size >= LEAST_CATEGORY and name not in CHANGED_BY_JCMD:
            run.compare(f"NMT's category: {name}", ours.get(name), size)


def compare_malloc(run: Run, peer: str, seen: Records, totals: tuple[int, int]) -> None:
    for name, size in zip(("allocated", "retained"), totals):
        run.compare(f"{peer}: {name}", seen.of("memory")[0][f"malloc_{name}"], size)


def examine(runner: Runner, run: Run) -> Run:
    with ExitStack() as scope:
        jvm = start(scope, runner, run)
        pid = jvm.pid
        seen, (resident, *totals) = read_between(
            pid, lambda: (memory_truth.resident(pid), *memory_truth.mallinfo(jvm)))
        parts = seen.of("memory")[0]["parts"]
        run.compare("sum", sum(size or 0 for size in parts.values()), resident)
        run.compare("other", resident - parts["other"], resident)
        compare_malloc(run, "mallinfo", seen, totals)
        if run.has_nmt:
            compare_with_nmt(run, pid)
        elif run.jdk.version >= 11:
            compare_malloc(run, "VM.info",
                           *read_between(pid, lambda: memory_truth.vm_info(run.jdk, pid)))
    return run
