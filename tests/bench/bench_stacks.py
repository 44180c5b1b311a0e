# SPDX-License-Identifier: MIT
"""What sampling costs a JVM, beside JFR, and a snapshot beside jstack."""
import tempfile
from contextlib import ExitStack
from pathlib import Path

import jdks
import jfr
from bench_classes import added_ns, with_jfr, with_jgctop
from bench_tools import side_by_side
from jvm import Jvm
from table import Row

WORK = "mix maker 1000 timed"


def sampling_rows(jdk):
    with ExitStack() as scope:
        folder = Path(scope.enter_context(tempfile.TemporaryDirectory()))
        profile = jfr.settings(folder, ExecutionSample=dict(period="10 ms"))
        jvm = Jvm(scope, jdk, ("-XX:+UseSerialGC", "-Xms1g", "-Xmn16m", "-XX:+AlwaysPreTouch"))
        costs = added_ns(lambda: jvm.run(WORK),
                         [lambda: with_jgctop(jvm, "stacks", "--duration", "1h"),
                          lambda: with_jfr(jdk, jvm, profile)])
        ours, theirs = (100 * cost / min(jvm.run(WORK) for _ in range(3)) for cost in costs)
    return [Row("stacks: cost at 99 Hz", "%", ours, target=1),
            Row("JFR's execution samples at 100 Hz", "%", theirs)]


def snapshot_rows(jdk, threads):
    with ExitStack() as scope:
        jvm = Jvm(scope, jdk, ("-Xmx256m",), [f"park {threads} pool-*"])
        return [Row(f"stacks, {form}, {threads:,} threads", "ms",
                    *side_by_side(["stacks", *options, jvm.pid], [jdk.tool("jstack"), jvm.pid]),
                    1 / 5 if threads == 2000 else None)
                for form, options in (("text", []), ("JSON", ["--json"]))]


def measure():
    jdk = jdks.default()
    return f"stacks on JDK {jdk.version}", [
        *sampling_rows(jdk),
        *(row for threads in (20, 2000, 10000) for row in snapshot_rows(jdk, threads))]
