# SPDX-License-Identifier: MIT
"""`heap` finds the objects that the JVM's own class histogram counts, and no others."""
import re
import subprocess

import pytest

import jdks
from confine import stripped_copy
from heaps import Holders, class_histogram, path_of, snapshot
from paths import ROOT

# With no dead space left by a full collection, few of the histogram's objects are filler.
FLAGS = ("-Xmx128m", "-XX:MarkSweepDeadRatio=0")
WIDE_REFERENCES = ("-XX:-UseCompressedOops",)
WIDE_CLASSES = ("-XX:-UseCompressedClassPointers",)
TOKENS = 5


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    path = tmp_path_factory.mktemp("jni") / "libglobal_reference.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", path, ROOT / "tests/java/global_reference.c"],
                   check=True)
    return path


def start(scope, jdk, library, *flags, **popen):
    return Holders(scope, jdk, (*FLAGS, *flags), library, main="Roots", **popen)


def layout_flags(jdk, collector):
    """Each of a JDK's collectors is tried with another layout of objects."""
    if collector == jdks.SERIAL:
        return ("-XX:+UseCompactObjectHeaders",) if jdk.version >= 25 else WIDE_CLASSES
    if collector == jdks.PARALLEL:
        return WIDE_REFERENCES
    return ("-XX:ObjectAlignmentInBytes=16",) if collector == jdks.CMS else ()


def differences(jvm):
    """Returns each class whose objects and bytes differ, with ours and then the JVM's."""
    def spell(name):
        """Before JDK 15, the histogram adds a number to the name of an anonymous class."""
        return re.sub(r"/\w+", "", name) if jvm.jdk.version < 15 else name

    theirs = class_histogram(jvm.jdk, jvm.pid, spell)
    taken = snapshot(jvm.pid)
    ours = taken.histogram()
    found = {name: (ours.get(name, (0, 0)), theirs.get(name, (0, 0))) for name in {*ours, *theirs}
             if ours.get(name) != theirs.get(name) and "jdk.internal.vm.Filler" not in name}
    # Before JDK 19 filler is int[], as at the start of the CDS archive's two regions.
    (our_count, _), (their_count, _) = found.get("int[]", ((0, 0), (0, 0)))
    if jvm.jdk.version < 19 and 0 < their_count - our_count <= 2:
        del found["int[]"]
    return found, taken


def assert_same_histogram(jvm):
    """The histogram's own collection may leave work for the JVM's threads, so it may take three."""
    for _ in range(3):
        found, taken = differences(jvm)
        if not found and taken.totals["exact"]:
            break
    assert found == {}
    assert taken.totals["exact"]
    return taken


def assert_roots(jvm):
    taken = assert_same_histogram(jvm)
    assert taken.objects("Roots$Token") == TOKENS
    assert taken.holders[0]["retained"] >= 2_000_000
    assert "JNI global" in path_of(taken.holders[0])

    # No collection runs from here on, so the loader's classes are still loaded.
    jvm.add("drop")
    after = snapshot(jvm.pid)
    assert after.objects("Roots$Token") == TOKENS - 1
    assert after.objects("Roots$Loader") == taken.objects("Roots$Loader") - 1


@jdks.each_pair(jdks.STOPPING)
def test_counts_and_bytes_equal_the_histogram(scope, jdk, collector, library):
    flags = (*collector.flags, *layout_flags(jdk, collector))
    if (jdk.version, collector) == (17, jdks.PARALLEL):
        # 17.0.15 unloads a class that only an array keeps, and its histogram then crashes the JVM.
        flags += ("-DkeepArrayClass=true",)
    assert_roots(start(scope, jdk, library, *flags))


@pytest.mark.root
@jdks.each_jdk
def test_stripped_libjvm_has_the_same_roots(scope, jdk, library, tmp_path):
    flags = jdks.G1.flags
    if jdk.version == 11:
        # It has no default archive, and keeps archived objects in another way than later JDKs.
        flags += (f"-XX:SharedArchiveFile={tmp_path / 'classes.jsa'}",)
        jdk.run("java", *FLAGS, *flags, "-Xshare:dump")
        flags += ("-Xshare:on",)
    assert_roots(start(scope, jdk, library, *flags, inside=stripped_copy(jdk, tmp_path)))


def test_loader_stays_if_classes_are_never_unloaded(scope, jdk, library):
    jvm = start(scope, jdk, library, *jdks.G1.flags, "-Xnoclassgc")
    jvm.add("drop")
    assert assert_same_histogram(jvm).objects("Roots$Token") == TOKENS


def test_classes_may_be_loaded_and_unloaded_meanwhile(scope, jdk, library):
    jvm = start(scope, jdk, library, *jdks.G1.flags, "-XX:+ExplicitGCInvokesConcurrent")
    jvm.add("churn")
    for _ in range(10):
        taken = snapshot(jvm.pid)
        assert taken.objects("Roots$Global") == 1
        assert taken.objects("Roots$Token") >= TOKENS
