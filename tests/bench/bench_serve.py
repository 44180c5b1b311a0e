# SPDX-License-Identifier: MIT
"""The daemon on 1, 20 and 50 JVMs, beside a jstat for each."""
import tempfile
import time
from contextlib import ExitStack
from statistics import median

import jdks
import meters
import procfs
from daemon import Daemon
from process import Process
from table import Row

SETTLE_S = 17
MEASURE_S = 20
FLAGS = ("-XX:+UseSerialGC", "-Xms32m", "-Xmx32m", "-Xmn2m")


def rows_for(jdk, count):
    is_judged = count == 20
    with ExitStack() as scope:
        daemon = Daemon(scope, scope.enter_context(tempfile.TemporaryDirectory()))
        jvms = [daemon.start(FLAGS, ["churn-every 1000"]) for _ in range(count)]
        peers = [
            scope.enter_context(Process([jdk.tool("jstat"), "-gc", jvm.pid, "1s"])) for jvm in jvms]
        daemon.await_sum("jgctop_watched_jvms", count)
        time.sleep(SETTLE_S)
        groups = [[daemon], peers]
        before = [sum(meters.cpu_ms(process.pid) for process in group) for group in groups]
        time.sleep(MEASURE_S)
        cpu = [(sum(meters.cpu_ms(process.pid) for process in group) - start) / MEASURE_S / 10
               for group, start in zip(groups, before)]
        scrape_ms = median(meters.elapsed_ms(daemon.get)[0] for _ in range(21))
        resident = [
            sum(int(procfs.status(process.pid)["VmRSS"][0]) for process in group) / 1024
            for group in groups]
    return [
        Row(f"{count} JVMs: resident", "MB", resident[0], target=20 if is_judged else None),
        Row("    their jstats", "MB", resident[1]),
        Row(f"{count} JVMs: CPU, of one core", "‰", cpu[0] * 10, target=5 if is_judged else None),
        Row("    their jstats", "‰", cpu[1] * 10),
        Row(f"{count} JVMs: a scrape", "ms", scrape_ms, target=10 if is_judged else None)]


def measure():
    jdk = jdks.default()
    return f"serve (JDK {jdk.version})", [
        row for count in (1, 20, 50) for row in rows_for(jdk, count)]
