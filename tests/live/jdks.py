# SPDX-License-Identifier: MIT
"""The JDKs on this machine, and what each can do."""
import functools
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from process import environment


@dataclass(frozen=True)
class Collector:
    id: str
    name: str  # as jgctop spells it
    flags: tuple
    versions: range = range(8, 100)
    generational: bool = True
    optional: bool = False  # a vendor may leave it out

    def __str__(self):
        return self.id


SERIAL = Collector("serial", "serial", ("-XX:+UseSerialGC",))
CMS = Collector("cms", "cms", ("-XX:+UseConcMarkSweepGC",), range(8, 14))
PARALLEL = Collector("parallel", "parallel", ("-XX:+UseParallelGC",))
G1 = Collector("g1", "g1", ("-XX:+UseG1GC",))
STOPPING = (SERIAL, CMS, PARALLEL, G1)

_ZGC = ("-XX:+UseZGC",)
# Pacing would only make the tests slower.
_SHENANDOAH = ("-XX:+UseShenandoahGC", "-XX:+UnlockExperimentalVMOptions", "-XX:-ShenandoahPacing")
CONCURRENT = (
    Collector("zgc", "zgc", _ZGC, range(15, 23), generational=False, optional=True),
    Collector("genzgc", "zgc", (*_ZGC, "-XX:+ZGenerational"), range(21, 23), optional=True),
    Collector("genzgc", "zgc", _ZGC, range(23, 100), optional=True),
    Collector("shenandoah", "shenandoah", _SHENANDOAH, range(11, 100), generational=False,
              optional=True),
    Collector("genshenandoah", "shenandoah", (*_SHENANDOAH, "-XX:ShenandoahGCMode=generational"),
              range(25, 100), optional=True),
)


def _ask(java, *flags):
    return subprocess.run([java, *flags, "-version"], capture_output=True, text=True,
                          env=environment())


@dataclass(frozen=True)
class Jdk:
    java: Path
    version: int
    has_usdt: bool
    is_stripped: bool

    def __str__(self):
        return f"jdk{self.version}"

    @property
    def sources(self):
        """The source kinds that work on this JDK, the one that jgctop should choose first."""
        return ("usdt", "uprobe") if self.has_usdt else ("uprobe",)

    @property
    def home(self):
        return self.java.parents[1]

    @property
    def libjvm(self):
        return next(self.home.glob("**/server/libjvm.so"))

    def tool(self, name):
        return self.java.with_name(name)

    def run(self, tool, *arguments):
        """Returns the lines that one of the JDK's own tools prints."""
        return subprocess.run([self.tool(tool), *map(str, arguments)], capture_output=True,
                              encoding="utf-8", env=environment(), check=True).stdout.splitlines()

    def has(self, collector):
        return self.version in collector.versions and (
            not collector.optional or _ask(self.java, *collector.flags).returncode == 0)


def _inspect(java):
    settings = _ask(java, "-XshowSettings:properties").stderr
    properties = dict(re.findall(r"^\s+(\S+) = (.*)$", settings, re.MULTILINE))
    if "java.home" not in properties:
        return None
    version = int(properties["java.specification.version"].removeprefix("1."))
    libjvm = next(Path(properties["java.home"]).glob("lib/**/server/libjvm.so"), None)
    if libjvm is None or version < 8:
        return None
    library = libjvm.read_bytes()
    return Jdk(java, version, b"hotspot\0mem__pool__gc__begin\0" in library,
               b"_ZN15GCMemoryManager6gc_end" not in library)


@functools.cache
def installed():
    """Returns the HotSpot JDKs in /usr/lib/jvm, JAVA_HOME, JGCTOP_JDKS and PATH."""
    homes = [*sorted(Path("/usr/lib/jvm").glob("*")), os.environ.get("JAVA_HOME"),
             *os.environ.get("JGCTOP_JDKS", "").split(":")]
    candidates = [Path(home, "bin/java") for home in homes if home] + [shutil.which("java")]
    javas = dict.fromkeys(Path(java).resolve() for java in candidates
                          if java and os.access(java, os.X_OK))
    return [jdk for jdk in map(_inspect, javas) if jdk]


def find_all():
    """Returns those with symbols. The tests of a stripped one strip a copy themselves."""
    return [jdk for jdk in installed() if not jdk.is_stripped]


def default():
    """Returns the JDK for tests that need just one, with USDT probes if any has them."""
    if not find_all():
        raise FileNotFoundError("no JDK found: install one, or set JAVA_HOME")
    return max(find_all(), key=lambda jdk: jdk.has_usdt)


def combinations(collectors):
    """Returns each (JDK, collector) pair that exists here."""
    return [(jdk, collector) for jdk in find_all() for collector in collectors
            if jdk.has(collector)]


def each_pair(collectors):
    """A decorator that runs a test with each `jdk` and `collector`."""
    return pytest.mark.parametrize("jdk, collector", combinations(collectors), ids=str)


def each_jdk(test):
    return pytest.mark.parametrize("jdk", find_all(), ids=str)(test)
