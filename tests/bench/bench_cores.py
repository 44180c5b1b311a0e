# SPDX-License-Identifier: MIT
"""`heap` on a core file, beside `jhsdb jmap --histo`."""
import tempfile
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import cores
import jdks
import process
from heaps import Holders, snapshot
from meters import cost, elapsed_ms
from paths import JGCTOP
from table import Row

OBJECTS = 5 * 10**6
ROUNDS = 3


def measure():
    jdk = jdks.default()
    process.TIMEOUT_S = 600
    with ExitStack() as scope:
        folder = Path(scope.enter_context(tempfile.TemporaryDirectory()))
        jvm = Holders(scope, jdk, (*cores.SMALL, "-XX:+UseG1GC", "-Xmx1g"), OBJECTS,
                      main="Catalogue", **cores.launch_options(scope, folder))
        core = cores.by_kernel(jvm.pid)
        objects = snapshot(core).totals["objects"]
        took_ms, peak_mb = map(median, zip(*(cost([JGCTOP, "heap", core]) for _ in range(ROUNDS))))
        peer_ms, _ = elapsed_ms(
            lambda: jdk.run("jhsdb", "jmap", "--histo", "--exe", jdk.java, "--core", core))
    name = f"{objects / 1e6:.1f} million objects"
    return f"heap on a core file, beside jhsdb jmap --histo (JDK {jdk.version}, G1)", [
        Row(name, "ms", took_ms, peer_ms, target=1 / 20),
        Row(f"{name}: memory an object", "B", peak_mb * 2**20 / objects, target=24)]
