# SPDX-License-Identifier: MIT
"""Retained sizes beside those that VisualVM's library finds in the JVM's own heap dump.

The library counts references from garbage, so an object that garbage also refers to is missing
from its holder's size. And it has a built-in loader retain its classes, which are roots here.
"""
import re
import subprocess
import tempfile
import time
import zipfile
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import jdks
import process
from heaps import snapshot
from programs import Runner, sources_of
from table import Row
from visualvm import VisualVm

SECONDS = 6
# A small one, as the library takes minutes over the linked lists of a larger one.
MODULE = "java.logging"
LEADING_CLASSES = 20
TARGET_PERCENT = 2


def compiler_arguments(jdk, folder):
    with zipfile.ZipFile(sources_of(jdk)) as archive:
        names = [name for name in archive.namelist() if name.startswith(f"{MODULE}/")
                 and name.endswith(".java") and "module-info" not in name]
        archive.extractall(folder, names)
    return MODULE, *names


def start(scope, jdk, runner, main, *arguments):
    """Returns the program once it stands still."""
    jvm = scope.enter_context(process.Process(
        [jdk.java, "-XX:+UseG1GC", "-Xmx512m", "-Dhold=true", "-cp", runner.classpath, main,
         *arguments], cwd=runner.folder))
    if main == "TomcatShop":
        port = jvm.expect(jvm.stdout, lambda line: line.startswith("port "))[5:]
        subprocess.run(["wrk", "-t1", "-c8", "-d2s", f"http://127.0.0.1:{port}/"], check=True,
                       capture_output=True)
    jvm.expect(jvm.stdout, lambda line: line == "ready")
    return jvm


def without_referents(dump):
    """Returns a copy in which Reference.referent is a long.

    To the library, an object that a soft reference also reaches is retained by neither holder.
    """
    contents = dump.read_bytes()
    symbol = re.search(rb"\0\0\0\x10(.{8})referent", contents, re.DOTALL)[1]
    copy = dump.with_suffix(".strong.hprof")
    copy.write_bytes(contents.replace(symbol + b"\x02", symbol + b"\x0b"))
    return copy


def difference(ours, theirs):
    return 100 * abs(ours - theirs) / max(ours, theirs)


def holder_differences(heap, report):
    """A holder is compared with the object of its class whose retained size is nearest.

    A dump has none of the VM's own roots.
    """
    return {holder["path"][-1]: min(
        (difference(holder["retained"], int(size)) for name, size in report["biggest"]
         if name == holder["class"]), default=100)
        for holder in heap.holders if holder["instances"] == 1
        and holder["class"] != "java.lang.Class" and holder["path"][0] != "VM root"}


def class_differences(heap, report):
    """The library has no instances of java.lang.Class."""
    theirs = Counter()
    for name, size in report["retained"]:
        theirs[name] += int(size)
    leading = sorted((name for name in heap.classes if name != "java.lang.Class"),
                     key=lambda name: -heap.classes[name]["retained"])[:LEADING_CLASSES]
    return {name: difference(heap.classes[name]["retained"], theirs[name]) for name in leading}


def rows_of(title, differences):
    ordered = sorted(differences, key=differences.get)
    return [Row(f"{title} ({len(ordered)}): median", "%",
                differences[ordered[len(ordered) // 2]], target=TARGET_PERCENT),
            Row(f"  worst, {ordered[-1][-43:]}", "%", differences[ordered[-1]])]


def compare(jdk, runner, visualvm, name, *command):
    with ExitStack() as scope:
        jvm = start(scope, jdk, runner, *command)
        dump = Path(runner.folder, f"{name}.hprof")
        # What the first collection leaves to be cleaned up is gone by the second.
        jdk.run("jcmd", jvm.pid, "GC.run")
        time.sleep(1)
        jdk.run("jcmd", jvm.pid, "GC.heap_dump", dump)
        heaps = {"live": snapshot(jvm.pid), "dump": snapshot(dump)}
    report = visualvm.report(without_referents(dump), "retained")
    return [row for source, heap in heaps.items() for row in (
        *rows_of(f"{name}, {source}, holders", holder_differences(heap, report)),
        *rows_of(f"{name}, {source}, leading classes", class_differences(heap, report)))]


def measure():
    jdk = next(jdk for jdk in jdks.find_all() if jdk.version >= 11 and sources_of(jdk))
    process.TIMEOUT_S = 300
    with tempfile.TemporaryDirectory() as folder:
        tools = jdk, Runner(folder), VisualVm(folder)
        return f"Retained sizes: difference from VisualVM's library (JDK {jdk.version}, G1)", [
            *compare(*tools, "H2", "H2Orders", "phased", SECONDS),
            *compare(*tools, "Tomcat", "TomcatShop", "steady", SECONDS),
            *compare(*tools, "javac", "HeldCompiler", *compiler_arguments(jdk, folder))]
