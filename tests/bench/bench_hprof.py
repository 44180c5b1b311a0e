# SPDX-License-Identifier: MIT
"""`heap` on a heap dump, beside VisualVM's library working out retained sizes."""
import tempfile
from contextlib import ExitStack
from pathlib import Path

import jdks
import process
from heaps import Holders, snapshot
from meters import cost
from paths import JGCTOP
from table import Row
from visualvm import VisualVm

OBJECTS = 5 * 10**6


def measure():
    jdk = jdks.default()
    process.TIMEOUT_S = 600
    with tempfile.TemporaryDirectory() as folder:
        plain, packed, ours = (Path(folder, name) for name in ("a.hprof", "a.hprof.gz", "b.hprof"))
        with ExitStack() as scope:
            jvm = Holders(scope, jdk, ("-XX:+UseG1GC", "-Xmx1g"), OBJECTS, main="Catalogue")
            jdk.run("jcmd", jvm.pid, "GC.heap_dump", plain)
            jdk.run("jcmd", jvm.pid, "GC.heap_dump", "-gz=1", packed)
        objects, gigabytes = snapshot(plain).totals["objects"], plain.stat().st_size / 2**30

        def per_gigabyte(took_ms):
            return took_ms / 1e3 / gigabytes

        took_ms, peak_mb = cost([JGCTOP, "heap", plain])
        peer_ms, peer_mb = cost(VisualVm(folder).command(plain, "retained"))
        title = f"heap on a dump of {gigabytes:.2f} GB and {objects / 1e6:.1f} million objects"
        return f"{title}, beside VisualVM's library", [
            Row("plain", "s/GB", per_gigabyte(took_ms), per_gigabyte(peer_ms)),
            Row("gzip, by its uncompressed size", "s/GB",
                per_gigabyte(cost([JGCTOP, "heap", packed])[0])),
            Row("peak resident memory", "MB", peak_mb, peer_mb),
            Row("memory an object", "B", peak_mb * 2**20 / objects, target=24),
            Row("reading it and writing ours", "s/GB",
                per_gigabyte(cost([JGCTOP, "heap", "-o", ours, plain])[0]))]
