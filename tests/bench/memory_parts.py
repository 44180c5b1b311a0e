# SPDX-License-Identifier: MIT
"""The parts of real programs' memory, beside the kernel's, NMT's and glibc's figures."""
import subprocess
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field

import memory_truth
from jdks import Collector, Jdk
from jgctop import Records, records
from paths import ROOT
from process import Process
from programs import Runner

SERVERS = ("TomcatShop", "NettyPages")
# A fixed amount of work, after which the program stands still
WORK = ("-Dsteps=4000", "-Dhold=true")
ATTEMPTS = 4
LEAST_CATEGORY = 1 << 20


@dataclass
class Run:
    program: str
    jdk: Jdk
    collector: Collector
    has_nmt: bool
    # Each figure is in percent.
    figures: dict[str, float] = field(default_factory=dict)

    def __str__(self) -> str:
        return f"{self.program}, {self.jdk}, {self.collector}"

    def compare(self, name: str, ours: int | None, theirs: int) -> None:
        self.figures[name] = 100 * abs((ours or 0) - theirs) / theirs


def programs_for(jdk: Jdk) -> tuple[str, ...]:
    """Debian's H2, Tomcat and Netty need JDK 11."""
    return ("H2Orders", *SERVERS) if jdk.version >= 11 else ("RhinoPricing",)


def build(folder: str) -> Runner:
    runner = Runner(folder)
    subprocess.run(["javac", "--release", "8", "-nowarn", "-cp", runner.classpath, "-d", folder,
                    *(ROOT / f"tests/programs/{name}.java"
                      for name in ("RhinoPricing", "Load", "Pace"))], check=True)
    return runner


def start(scope: ExitStack, runner: Runner, run: Run) -> Process:
    nmt = ["-XX:NativeMemoryTracking=detail"] if run.has_nmt else []
    jvm = scope.enter_context(Process(
        [run.jdk.java, *run.collector.flags, "-Xmx1g", *nmt, *WORK, "-cp", runner.classpath,
         run.program, "steady", 2], cwd=runner.folder))
    with ExitStack() as client:
        if run.program in SERVERS:
            port = jvm.expect(jvm.stdout, lambda line: line.startswith("port ")).split()[1]
            client.enter_context(Process(["wrk", "-t1", "-c16", "-d1h",
                                          f"http://127.0.0.1:{port}/"]))
        jvm.expect(jvm.stdout, lambda line: line == "ready")
    return jvm


def read_between(pid: int, ask: Callable[[], tuple]) -> tuple[Records, tuple]:
    """Compilers and sweepers go on for a while, so it tries for two answers within 0.5%."""
    after = ask()
    for _ in range(ATTEMPTS):
        before, seen, after = after, records("memory", "--holders", "never", pid), ask()
        if all(abs(a - b) <= b / 200 for a, b in zip(before, after)):
            break
    return seen, after


def compare_with_nmt(run: Run, pid: int) -> None:
    detail = memory_truth.jcmd(run.jdk, pid, "VM.native_memory detail")
    seen, _ = read_between(pid, lambda: (memory_truth.resident(pid),))
    for part, size in memory_truth.resident_by_nmt(pid, detail).items():
        run.compare(f"NMT's ranges: {part}", seen.of("memory")[0]["parts"][part], size)

    def categories() -> dict[str, int]:
        return memory_truth.nmt_committed(memory_truth.jcmd(run.jdk, pid, "VM.native_memory"))

    # A report takes memory of these two kinds while it is written.
    names = [name for name, size in categories().items()
             if size >= LEAST_CATEGORY and name not in ("Native Memory Tracking", "Arena Chunk")]
    seen, sizes = read_between(pid, lambda: tuple(map(categories().get, names)))
    ours = {category["name"]: category["committed"] for category in seen.of("nmt_category")}
    for name, size in zip(names, sizes):
        run.compare(f"NMT's category: {name}", ours.get(name), size)


def examine(runner: Runner, run: Run) -> Run:
    with ExitStack() as scope:
        pid = start(scope, runner, run).pid
        if run.jdk.version >= 11:
            seen, totals = read_between(pid, lambda: memory_truth.malloc_totals(run.jdk, pid))
            for key, size in zip(("malloc_allocated", "malloc_retained"), totals):
                run.compare(key, seen.of("memory")[0][key], size)
        seen, (resident,) = read_between(pid, lambda: (memory_truth.resident(pid),))
        parts = seen.of("memory")[0]["parts"]
        run.compare("sum", sum(size or 0 for size in parts.values()), resident)
        run.figures["other"] = 100 * parts["other"] / resident
        if run.has_nmt:
            compare_with_nmt(run, pid)
    return run
