# SPDX-License-Identifier: MIT
"""Every command that takes one look at a JVM, on a small heap and on a large one."""
import tempfile
from contextlib import ExitStack
from statistics import median

import jdks
from bench_tools import wall_ms
from jvm import Jvm
from paths import JGCTOP
from table import Row

BRIEFLY = ("--duration", "1ms")


def measure():
    jdk = jdks.default()
    with ExitStack() as scope:
        folder = scope.enter_context(tempfile.TemporaryDirectory())
        small, large = (Jvm(scope, jdk, ("-XX:+UseG1GC", f"-Xms{size}", f"-Xmx{size}"), ["gc"])
                        for size in ("32m", "12g"))
        looks = [("stat", "-gc"), ("stat", "-gc", "--json"), ("info",), ("info", "--json"),
                 ("top", "--count", 1, "--interval", "10ms"), ("stacks",), ("stacks", "--json"),
                 ("stacks", "--force", "-o", f"{folder}/stacks.html"), ("watch", *BRIEFLY),
                 ("alloc", *BRIEFLY), ("promoted", *BRIEFLY), ("report", *BRIEFLY),
                 ("record", *BRIEFLY, "--force", "-o", f"{folder}/run.jgc")]
        return "A 12G heap, beside one of 32M", [
            Row(" ".join(map(str, look)).replace(f"{folder}/", ""), "ms",
                *(median(wall_ms([JGCTOP, *look, jvm.pid]) for _ in range(7))
                  for jvm in (large, small)), target=10)
            for look in looks]
