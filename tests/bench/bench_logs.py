# SPDX-License-Identifier: MIT
"""`jgctop watch --summary LOG.gz` beside `gzip -dc LOG.gz`. Medians of interleaved rounds."""
import gzip
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import gclog
import jdks
from jvm import Jvm
from paths import JGCTOP
from table import Row

HEAP = ("-Xms64m", "-Xmx64m", "-Xmn2m")
COLLECTIONS = 2000
COPIES = 5
ROUNDS = 5


def make_log(folder, jdk, collector):
    """Returns a file that holds several copies of one run."""
    plain, packed = folder / f"{collector}.log", folder / f"{collector}.log.gz"
    with ExitStack() as scope:
        jvm = Jvm(scope, jdk, [*collector.flags, *HEAP, *gclog.flags(jdk, plain)])
        jvm.churn(COLLECTIONS)
        jvm.exit()
    packed.write_bytes(gzip.compress(plain.read_bytes() * COPIES, 6))
    return packed


def milliseconds(*command):
    start = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return (time.perf_counter() - start) * 1000


def measure():
    jdk, rows = jdks.default(), []
    with tempfile.TemporaryDirectory() as folder:
        for collector in filter(jdk.has, jdks.STOPPING):
            log = make_log(Path(folder), jdk, collector)
            rounds = [(milliseconds(JGCTOP, "watch", "--summary", log),
                       milliseconds("gzip", "-dc", log)) for _ in range(ROUNDS)]
            rows.append(Row(f"{collector}, {COLLECTIONS * COPIES} collections", "ms",
                            *map(median, zip(*rounds)), 3))
    return f"watch --summary on a log, beside gzip -dc (JDK {jdk.version})", rows
