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

# The library takes many minutes over Catalogue's linked lists, so it gets only the other heap.
HEAPS = (("Holders", ("cache=150000", "listeners=100000", "chain=1000"), True),
         ("Catalogue", (5 * 10**6,), False))


def heap_rows(jdk, folder, main, arguments, has_peer):
    plain, packed, ours = (Path(folder, f"{main}{end}")
                           for end in (".hprof", ".hprof.gz", ".ours.hprof"))
    with ExitStack() as scope:
        jvm = Holders(scope, jdk, ("-XX:+UseG1GC", "-Xmx1g"), *arguments, main=main)
        jdk.run("jcmd", jvm.pid, "GC.heap_dump", plain)
        jdk.run("jcmd", jvm.pid, "GC.heap_dump", "-gz=1", packed)
    objects, gigabytes = snapshot(plain).totals["objects"], plain.stat().st_size / 2**30

    def measured(*command):
        took_ms, peak_mb = cost(command)
        return took_ms / 1e3 / gigabytes, peak_mb

    pace, peak_mb = measured(JGCTOP, "heap", plain)
    peer_pace, peer_mb = (measured(*VisualVm(folder).command(plain, "retained")) if has_peer
                          else (None, None))
    return [Row(f"{gigabytes:.2f} GB, {objects / 1e6:.1f} million objects", "s/GB", pace,
                peer_pace),
            Row("  gzip, by its uncompressed size", "s/GB", measured(JGCTOP, "heap", packed)[0]),
            Row("  reading it and writing ours", "s/GB",
                measured(JGCTOP, "heap", "-o", ours, plain)[0]),
            Row("  peak resident memory", "MB", peak_mb, peer_mb) if has_peer
            else Row("  memory an object", "B", peak_mb * 2**20 / objects, target=24)]


def measure():
    jdk = jdks.default()
    process.TIMEOUT_S = 600
    with tempfile.TemporaryDirectory() as folder:
        return f"heap on a heap dump of JDK {jdk.version}, beside VisualVM's library", [
            row for heap in HEAPS for row in heap_rows(jdk, folder, *heap)]
