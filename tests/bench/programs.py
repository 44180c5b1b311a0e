# SPDX-License-Identifier: MIT
"""Runs real programs, from Debian's packages, under jgctop."""
import subprocess
import tempfile
import time
import zipfile
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import jdks
import procfs
from jgctop import Jgctop
from paths import ROOT
from process import Process

SECONDS = 10
JARS = ("h2.jar", "lucene-core-8*.jar", "tomcat10-embed-core.jar",
        "jakarta-annotation-api.jar", "js.jar", "hsqldb.jar", "jsoup.jar",
        *(f"netty-{part}.jar" for part in
          ("common", "buffer", "resolver", "transport", "codec", "codec-http")),
        "jctools-core.jar")
# Of the young generation, at the least
EDEN_SHARE = 0.75
MODULE = "java.xml"
LOGGING = ("-Xlog:gc*,gc+age=trace:file=ages.log", "-Xlog:gc*:file=plain.log")


@dataclass(frozen=True)
class Program:
    name: str
    load: str
    young: str
    heap: str

    @property
    def sizes(self):
        return f"-Xms{self.heap}", f"-Xmx{self.heap}", f"-Xmn{self.young}"

    def __str__(self):
        return f"{self.name}, {self.load}"


PROGRAMS = (
    Program("H2Orders", "steady", "32m", "160m"),
    Program("H2Orders", "phased", "48m", "160m"),
    Program("H2Orders", "bursty", "24m", "96m"),
    Program("LuceneIndexer", "steady", "16m", "128m"),
    Program("LuceneIndexer", "phased", "24m", "160m"),
    Program("javac", "phased", "24m", "300m"),
    Program("TomcatShop", "steady", "16m", "96m"),
    Program("TomcatShop", "bursty", "24m", "96m"),
)
# The forecast was not developed on these, nor tune on the last two.
OTHERS = (
    Program("RhinoPricing", "steady", "32m", "128m"),
    Program("HsqlLedger", "phased", "32m", "128m"),
    Program("XalanReports", "steady", "32m", "160m"),
    Program("JsoupCrawler", "phased", "32m", "192m"),
)


def sources_of(jdk):
    path = jdk.java.parents[1] / "lib/src.zip"
    return path if path.exists() else None


class Runner:
    """Builds the drivers in `folder`, and runs them there."""

    def __init__(self, folder):
        self.folder = Path(folder)
        jars = [jar for name in JARS for jar in Path("/usr/share/java").glob(name)]
        self.classpath = ":".join(map(str, (folder, *jars)))
        subprocess.run(["javac", "--release", "11", "-Werror",
                        "-Xlint:all,-options,-path,-classfile,-deprecation",
                        "-cp", self.classpath, "-d", folder,
                        *(ROOT / "tests/programs").glob("*.java")], check=True)

    @staticmethod
    def jdk_for(program, collector, turn):
        """Takes the JDKs that can run it in turn."""
        able = [jdk for jdk in jdks.find_all() if jdk.version >= 11 and jdk.has(collector)
                and (program.name != "javac" or sources_of(jdk))]
        return able[turn % len(able)] if able else None

    def _compile_module(self, jdk, scratch, is_paced=False):
        with zipfile.ZipFile(sources_of(jdk)) as archive:
            names = [name for name in archive.namelist() if name.startswith(f"{MODULE}/")
                     and name.endswith(".java") and "module-info" not in name]
            archive.extractall(scratch, names)
        if is_paced:
            return ["-cp", self.classpath, "PacedCompiler", MODULE, *names]
        return ["-m", "jdk.compiler/com.sun.tools.javac.Main", "-nowarn", "-d", "out",
                "--patch-module", f"{MODULE}={MODULE}", *names]

    def run(self, jdk, collector, program, seconds=SECONDS, command=("watch",), flags=LOGGING,
            sizes=None, near_end=None, fill_seconds=None, meanwhile=None):
        """`near_end` is given the JVM's pid, and `meanwhile` is given jgctop. Eden takes at least
        `fill_seconds` to fill."""
        sizes = sizes or program.sizes
        scratch = self.scratch = Path(tempfile.mkdtemp(dir=self.folder))
        main = (self._compile_module(jdk, scratch, bool(fill_seconds)) if program.name == "javac"
                else ["-cp", self.classpath, program.name, program.load, seconds])
        if fill_seconds:
            flags = (*flags, f"-Dseconds={seconds}",
                     f"-Dpace={EDEN_SHARE * int(program.young[:-1]) / fill_seconds}")
        with ExitStack() as scope:
            began = time.monotonic()
            jgctop = Jgctop(scope, *command, *(() if "record" in command else ("--json",)), "--",
                            jdk.java, *collector.flags, *sizes, *flags, *main, cwd=scratch)
            if program.name == "TomcatShop":
                said = jgctop.stdout if "record" in command else jgctop.stderr
                port = jgctop.expect(said, lambda line: line.startswith("port "))[5:]
                wrk = ["wrk", "-t1", "-c8", f"http://127.0.0.1:{port}/"]
                if any(flag.startswith("-Dsteps=") for flag in flags):
                    scope.enter_context(Process([*wrk, "-d1h"]))
                else:
                    subprocess.run([*wrk, f"-d{seconds - 2}s"], check=True, capture_output=True)
            if meanwhile:
                meanwhile(jgctop)
            if near_end:
                time.sleep(max(began + seconds - 1 - time.monotonic(), 0))
                near_end(procfs.last_descendant(jgctop.pid))
            return jgctop.text() if "record" in command else jgctop.records()
