# SPDX-License-Identifier: MIT
"""`heap` reads the JVM's heap dumps, and writes its own for VisualVM's library."""
import gzip
import re
import subprocess
from collections import Counter
from contextlib import ExitStack

import pytest

import jdks
from heaps import Holders, class_histogram, path_of, snapshot
from jgctop import Jgctop, complaint, output
from paths import CLASSES
from process import environment
from visualvm import VisualVm

SMALL = ("-Xmx128m", "-XX:TieredStopAtLevel=1")
LEAKS = ("map=9000", "threadlocal=6000", "local=4000", "loaders=2000", "soft=100")
SECRET = "hunter2-password"
# Each is tried on the newest JDK among these versions.
LAYOUTS = {
    "wide": (range(8, 15), "-XX:-UseCompressedOops", "-XX:+UseParallelGC"),
    "aligned": (range(8, 100), "-XX:ObjectAlignmentInBytes=32", "-XX:+UseSerialGC"),
    "wide classes": (range(15, 100), "-XX:-UseCompressedClassPointers", "-XX:-UseCompressedOops"),
    "compact": (range(25, 100), "-XX:+UseCompactObjectHeaders"),
}


def layouts():
    yield from (pytest.param(jdk, ("-XX:+UseG1GC",), id=str(jdk)) for jdk in jdks.find_all())
    for name, (versions, *flags) in LAYOUTS.items():
        if able := [jdk for jdk in jdks.find_all() if jdk.version in versions]:
            yield pytest.param(max(able, key=lambda jdk: jdk.version), flags, id=name)


def dump(jvm, path, *options):
    jvm.jdk.run("jcmd", jvm.pid, "GC.heap_dump", *options, path)
    return path


def quick_gzip(data):
    return gzip.compress(data, 1)


def has_secret(path):
    contents = path.read_bytes()
    return any(SECRET.encode(code) in contents for code in ("ascii", "utf-16be", "utf-16le"))


def summary(heap):
    return heap.histogram(), [(holder["path"], holder["retained"]) for holder in heap.holders[:4]]


@pytest.fixture(scope="module")
def leaking():
    with ExitStack() as scope:
        yield Holders(scope, jdks.default(), SMALL, *LEAKS, main="Dumped")


@pytest.fixture(scope="module")
def theirs(leaking, tmp_path_factory):
    return dump(leaking, tmp_path_factory.mktemp("dump") / "theirs.hprof")


@pytest.fixture(scope="module")
def visualvm(tmp_path_factory):
    return VisualVm(tmp_path_factory.mktemp("visualvm"))


@pytest.fixture(scope="module")
def values(visualvm, theirs):
    return sorted(visualvm.report(theirs, "statics=Dumped$Values")["static"])


@pytest.mark.parametrize("jdk, flags", layouts())
def test_sizes_are_those_of_the_jvms_histogram(scope, tmp_path, jdk, flags):
    # A dump leaves out the mirrors of archived classes that were never loaded.
    jvm = Holders(scope, jdk, (*SMALL, "-Xshare:off", *flags), "loaders=40", main="Dumped")
    expected = class_histogram(jdk, jvm.pid)
    heap = snapshot(dump(jvm, tmp_path / "heap.hprof"))
    found = {name: counts for name, counts in heap.histogram().items()
             if name in expected and counts[0]}
    own = [name for name in expected if re.fullmatch(r"Dumped\$[A-Z]\w+(\[])?", name)
           and "OnStack" not in name]
    assert len(own) == 4 and len(found) > 100
    assert {name: found[name] for name in (*own, "short[][]")} == {
        name: expected[name] for name in (*own, "short[][]")}
    varying = ("[]", "java.lang.Class", "StackChunk")
    assert {name: size / objects for name, (objects, size) in found.items()
            if not name.endswith(varying)} == {
        name: expected[name][1] / expected[name][0] for name in found if not name.endswith(varying)}
    assert sum(size for _, size in heap.histogram().values()) + heap.totals[
        "unreachable_bytes"] == pytest.approx(sum(size for _, size in expected.values()), rel=0.01)
    assert heap.totals["exact"]
    assert re.match(rf"JDK (1\.)?{jdk.version}\b", output("heap", tmp_path / "heap.hprof")[0])
    if jdk.version < 21:
        assert any("worker €" in path_of(holder) for holder in heap.holders)
    elif jdk.version >= 22:
        assert heap.objects("Dumped$OnStack[]") == 1


def test_holders_have_their_paths(theirs):
    heap = snapshot(theirs)
    for holder, words in zip(heap.holders, ("Holders.byId", "worker-1", "batch-3.*Holders.collect",
                                            "Holders.plugins")):
        assert re.search(words, path_of(holder))
    assert heap.classes["Holders$Softly"]["weak_objects"] == 100


def test_gzip_reads_as_plain(leaking, theirs, tmp_path):
    afterwards = tmp_path / "afterwards.gz"
    afterwards.write_bytes(quick_gzip(theirs.read_bytes()))
    plain = summary(snapshot(theirs))
    assert summary(snapshot(afterwards)) == plain
    if leaking.jdk.version >= 15:
        members = dump(leaking, tmp_path / "members.hprof.gz", "-gz=1", "-all")
        assert summary(snapshot(members))[1] == plain[1]


def test_the_dump_of_an_out_of_memory_error_names_the_leak(jdk, tmp_path):
    subprocess.run([jdk.java, "-Xmx32m", "-XX:+UseSerialGC", "-XX:+HeapDumpOnOutOfMemoryError",
                    "-cp", CLASSES, "Holders", "cache=6000", "listeners=100000"],
                   cwd=tmp_path, env=environment(), capture_output=True)
    first, second, *_ = snapshot(*tmp_path.glob("*.hprof")).holders
    assert "static Holders.bus" in path_of(first) and "static Holders.cache" in path_of(second)


@pytest.mark.parametrize("pack", (bytes, quick_gzip), ids=("plain", "gzip"))
def test_a_cut_dump_is_marked_and_still_names_holders(theirs, tmp_path, pack):
    whole, cut = pack(theirs.read_bytes()), tmp_path / "cut.hprof"
    cut.write_bytes(whole[:-200])
    heap = snapshot(cut)
    assert not heap.totals["exact"] and heap.objects("Dumped$Large") > 1000
    assert "Holders.byId" in path_of(heap.holders[0])
    assert "cut off at byte" in "\n".join(output("heap", cut))


def test_a_dump_that_is_cut_before_its_objects_is_refused(scope, theirs, tmp_path):
    cut = tmp_path / "cut.hprof"
    cut.write_bytes(theirs.read_bytes()[:5000])
    assert "cut off at byte 5000" in complaint(Jgctop(scope, "heap", cut))


def test_beyond_its_memory_it_uses_temporary_files_or_refuses(scope, theirs):
    limit = "--max-memory", "1M", "--tmpdir"
    assert summary(snapshot(*limit, "/var/tmp", theirs)) == summary(snapshot(theirs))
    assert "needs about" in complaint(Jgctop(scope, "heap", *limit, "/absent", theirs))


@pytest.mark.parametrize("source", ("dump", pytest.param("live", marks=pytest.mark.root)))
def test_visualvm_opens_our_dump(leaking, theirs, visualvm, values, tmp_path, source):
    source = theirs if source == "dump" else leaking.pid
    blank, revealed = tmp_path / "blank.hprof", tmp_path / "revealed.hprof"
    output("heap", "-o", blank, source)
    output("heap", "-o", revealed, "--reveal", source)
    assert has_secret(revealed) and not has_secret(blank)

    heap, ours = snapshot(source), snapshot(blank)
    own = {name: counts for name, counts in heap.histogram().items()
           if re.fullmatch(r"(Dumped|Holders)\$\w+(\[])?", name)}
    assert {name: ours.histogram()[name] for name in own} == own
    assert ours.totals["bytes"] == pytest.approx(heap.totals["bytes"], rel=0.001)
    assert summary(ours)[1] == summary(heap)[1]

    report = visualvm.report(blank, "classes", "locals", "statics=Dumped$Values")
    counts = Counter()
    for name, objects, _ in report["class"]:
        counts[name] += int(objects)
    assert {name: counts[name] for name in own} == {name: own[name][0] for name in own}
    assert ["java.util.ArrayList", "Holders.collect"] in report["local"]
    assert len(report["static"]) == 4
    assert not [value for _, value in report["static"] if re.search(r"[1-9]|true", value)]

    assert ["count", "1234567890123"] in values
    assert sorted(visualvm.report(revealed, "statics=Dumped$Values")["static"]) == values
