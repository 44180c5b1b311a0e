# SPDX-License-Identifier: MIT
"""`heap` names the holders that tests/java/Holders.java has built."""
import pytest

import jdks
from heaps import Holders, path_of, snapshot
from jgctop import output

FLAGS = ("-Xms256m", "-Xmx256m", "-Xmn128m")
PAYLOAD_BYTES = 1016
CACHE = ["static Holders.cache", "java.util.HashMap.table"]
ELEMENTS = "java.util.ArrayList.elementData"
LEAKS = {
    "map": ["static Holders.byId", "java.util.HashMap.table"],
    "threadlocal": ["thread local Holders.context of thread worker-1", ELEMENTS],
    "listeners": ["static Holders.bus", "Holders$Bus.listeners", ELEMENTS],
    "queue": ["static Holders.executor", "java.util.concurrent.ThreadPoolExecutor.workQueue"],
    "loaders": ["static Holders.plugins", "Holders$Plugin.getClass()",
                "java.lang.Class.classLoader"],
    "linked": ["static Holders.linked"],
}


def assert_holds(size, items):
    """Each item is its payload and a few small objects."""
    assert items * PAYLOAD_BYTES <= size <= items * PAYLOAD_BYTES * 1.15


@jdks.each_jdk
def test_each_leak_comes_first_by_growth_beside_a_larger_cache(scope, jdk, tmp_path):
    jvm = Holders(scope, jdk, FLAGS, "cache=20000", *(f"{mode}=1000" for mode in LEAKS))
    after = tmp_path / "start.jgc"
    output("heap", "-o", after, jvm.pid)
    for mode, path in LEAKS.items():
        before, after = after, tmp_path / f"{mode}.jgc"
        jvm.add(f"{mode}=2000")
        output("heap", "-o", after, jvm.pid)
        leak, *others = snapshot(before, after).holders
        assert leak["path"] == path
        assert_holds(leak["growth"], 2000)
        cache, = (holder for holder in others if holder["path"] == CACHE)
        assert cache["growth"] == 0
        assert_holds(cache["retained"], 20000)
        if mode == "loaders":
            assert (leak["class"], leak["instances"]) == ("Holders$PluginLoader", 150)


def test_a_local_is_named_by_its_thread_and_method(scope, jdk):
    first = snapshot(Holders(scope, jdk, FLAGS, "local=5000", "cache=2000").pid).holders[0]
    assert path_of(first) == f"local of thread batch-3 in Holders.collect -> {ELEMENTS}"
    assert_holds(first["retained"], 5000)


def test_references_and_garbage_hold_nothing(scope, jdk):
    jvm = Holders(scope, jdk, FLAGS, "soft=3000", "weak=2000", "finalizable=1000", "garbage=4000",
                  "cache=500")
    heap = snapshot(jvm.pid)
    for name, kind, count in (("Softly", "weak", 3000), ("Weakly", "weak", 2000),
                              ("Finalizable", "finalizable", 1000)):
        row = heap.classes[f"Holders${name}"]
        assert (row["objects"], row[f"{kind}_objects"]) == (0, count)
    assert heap.totals["unreachable_bytes"] >= 4000 * PAYLOAD_BYTES
    assert heap.holders[0]["path"] == CACHE


@pytest.mark.parametrize("name, path, count", [
    ("Holders$Listener", LEAKS["listeners"], 300),
    ("java.util.LinkedList$Node", LEAKS["linked"], 5000),
    ("java.util.HashMap$Node", CACHE, 20000),
], ids=["element", "link", "node"])
def test_a_class_is_held_by_the_collection_above_it(scope, jdk, name, path, count):
    jvm = Holders(scope, jdk, FLAGS, "cache=20000", "listeners=300", "linked=5000")
    first = snapshot("--class", name, jvm.pid).holders[0]
    assert (first["path"], first["class_objects"]) == (path, count)
