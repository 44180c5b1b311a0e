# SPDX-License-Identifier: MIT
"""`heap` on a running JVM beside `jcmd GC.heap_dump`: time, memory, and Tomcat's latency."""
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import jdks
import process
from bench_server import load
from heaps import Holders, snapshot
from meters import cost, elapsed_ms
from paths import CLASSES, JGCTOP
from programs import Runner
from table import Row

# Millions of objects, the heap for them, and rounds.
SIZES = ((5, "1g", 3), (50, "6g", 1))
LATENCY_ROUNDS = 3
LATENCY_SECONDS = 6


def dump_ms(jdk, pid, folder):
    dump = Path(folder, "heap.hprof")
    took_ms, _ = elapsed_ms(lambda: jdk.run("jcmd", pid, "GC.heap_dump", dump))
    dump.unlink()
    return took_ms


def size_rows(jdk, folder, millions, heap, rounds):
    with ExitStack() as scope:
        jvm = Holders(scope, jdk, ("-XX:+UseG1GC", f"-Xmx{heap}"), millions * 10**6,
                      main="Catalogue")
        objects = snapshot(jvm.pid).totals["objects"]
        runs = [(*cost([JGCTOP, "heap", jvm.pid]), dump_ms(jdk, jvm.pid, folder))
                for _ in range(rounds)]
        took_ms, peak_mb, peer_ms = map(median, zip(*runs))
        name = f"{objects / 1e6:.1f} million objects"
        page = f"{folder}/heap.html"
        return [Row(name, "ms", took_ms, peer_ms, target=2),
                Row(f"{name}: memory an object", "B", peak_mb * 2**20 / objects, target=24),
                *(Row(f"{name}: -o {Path(file).name}", "ms",
                      cost([JGCTOP, "heap", "--force", "-o", file, jvm.pid])[0], peer_ms, target=2)
                  for file in (page, f"{folder}/ours.hprof") if millions == SIZES[0][0])]


def latency_rows(jdk, folder):
    """Each tool runs once within each load, on a Tomcat that also holds 5 million objects."""
    with ExitStack() as scope:
        classes = os.pathsep.join((Runner(folder).classpath, str(CLASSES)))
        jvm = scope.enter_context(process.Process(
            [jdk.java, "-XX:+UseG1GC", "-Xms2g", "-Xmx2g", "-cp", classes, "Catalogue", 5 * 10**6,
             "TomcatShop", "steady", 3600], cwd=folder))
        port = jvm.expect(jvm.stdout, lambda line: line.startswith("port "))[5:]
        pool = scope.enter_context(ThreadPoolExecutor())
        tools = {"no tool": lambda: None, "heap": lambda: snapshot(jvm.pid),
                 "heap dump": lambda: dump_ms(jdk, jvm.pid, folder)}
        results = {name: [] for name in tools}
        load(port, 15)
        for _ in range(LATENCY_ROUNDS):
            for name, tool in tools.items():
                running = pool.submit(tool)
                results[name].append(load(port, LATENCY_SECONDS))
                running.result()
    return [row for name, runs in results.items() for row in (
        Row(f"Tomcat, {name}: requests", "k/s", median(rate for rate, _ in runs) / 1e3),
        Row(f"Tomcat, {name}: p99", "ms", median(p99 for _, p99 in runs)))]


def measure():
    jdk = jdks.default()
    process.TIMEOUT_S = 600
    with tempfile.TemporaryDirectory() as folder:
        return f"heap, beside jcmd GC.heap_dump (JDK {jdk.version}, G1)", [
            *(row for size in SIZES for row in size_rows(jdk, folder, *size)),
            *latency_rows(jdk, folder)]
