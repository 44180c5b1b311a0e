# SPDX-License-Identifier: MIT
"""What each monitor costs a real server: Tomcat under wrk on loopback, in interleaved rounds."""
import re
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager, nullcontext
from statistics import quantiles

import jdks
from bench_classes import with_jfr, with_jgctop
from daemon import Daemon
from process import Process
from programs import Runner
from table import Row

ROUNDS = 7
SECONDS = 2
MILLISECONDS = {"us": 1e-3, "ms": 1, "s": 1e3}


def load(port, seconds=SECONDS):
    """Returns requests a second, and the 99th percentile in milliseconds."""
    text = subprocess.run(["wrk", "-t1", "-c8", f"-d{seconds}s", "--latency",
                           f"http://127.0.0.1:{port}/"], check=True, capture_output=True,
                          text=True).stdout
    p99, unit = re.search(r"99%\s+([\d.]+)(\w+)", text).groups()
    return float(re.search(r"Requests/sec:\s+(\S+)", text)[1]), float(p99) * MILLISECONDS[unit]


@contextmanager
def with_daemon(jvm, folder):
    with ExitStack() as scope:
        daemon = Daemon(scope, folder, f"--match={folder}")
        daemon.await_line(f"watching pid {jvm.pid} ")
        yield
        daemon.interrupt().wait()


@contextmanager
def with_logging(jdk, jvm, folder):
    jdk.run("jcmd", jvm.pid, "VM.log", f"output={folder}/gc.log", "what=gc*,gc+age=trace")
    yield
    jdk.run("jcmd", jvm.pid, "VM.log", "disable")


def spread_rows(name, unit, values):
    low, middle, high = quantiles(values, n=4)
    return Row(f"{name} (quartiles {low:.1f} to {high:.1f})", unit, middle)


def measure():
    jdk = jdks.default()
    with ExitStack() as scope:
        folder = scope.enter_context(tempfile.TemporaryDirectory())
        jvm = scope.enter_context(Process(
            [jdk.java, "-XX:+UseG1GC", "-Xms256m", "-Xmx256m", "-cp", Runner(folder).classpath,
             "TomcatShop", "steady", 3600], cwd=folder))
        port = jvm.expect(jvm.stdout, lambda line: line.startswith("port "))[5:]
        monitors = {"no monitor": nullcontext,
                    "watch": lambda: with_jgctop(jvm, "watch"),
                    "serve": lambda: with_daemon(jvm, folder),
                    "GC log": lambda: with_logging(jdk, jvm, folder),
                    "JFR": lambda: with_jfr(jdk, jvm, "default")}
        results = {name: [] for name in monitors}
        load(port, 15)
        for _ in range(ROUNDS):
            for name, monitor in monitors.items():
                with monitor():
                    results[name].append(load(port))
    return f"Tomcat under wrk (JDK {jdk.version}, G1)", [
        row for name, runs in results.items() for row in (
            spread_rows(f"{name}: requests", "k/s", [rate / 1e3 for rate, _ in runs]),
            spread_rows(f"{name}: p99", "ms", [p99 for _, p99 in runs]))]
