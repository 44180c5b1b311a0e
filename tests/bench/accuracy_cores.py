# SPDX-License-Identifier: MIT
"""`heap` on a core file of each JDK and collector, against jcmd's class histogram."""
import tempfile
from contextlib import ExitStack
from pathlib import Path

import cores
import jdks
from heaps import Holders, class_histogram, snapshot
from table import Row


def row(jdk, collector):
    with ExitStack() as scope:
        folder = Path(scope.enter_context(tempfile.TemporaryDirectory()))
        jvm = Holders(scope, jdk, (*cores.SMALL, *collector.flags), "map=8000", "chain=300000",
                      "local=500", "listeners=500", **cores.launch_options(scope, folder))
        theirs = cores.own_classes(class_histogram(jdk, jvm.pid))
        ours = cores.own_classes(snapshot(cores.by_kernel(jvm.pid)).histogram())
    return Row(f"{jdk}, {collector}: of {len(theirs)} classes, those that differ", "",
               sum(ours.get(name) != theirs.get(name) for name in ours | theirs), target=0)


def measure():
    return "heap on core files", [
        row(*pair) for pair in jdks.combinations(jdks.STOPPING + jdks.CONCURRENT)]
