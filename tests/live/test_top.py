# SPDX-License-Identifier: MIT
"""top's figures against jstack, top -H, the kernel and the JVM's beans."""
import re
import subprocess
from pathlib import Path
from urllib.parse import quote

import pytest

import confine
import jdks
from jgctop import Jgctop, output, records
from jvm import Jvm
from paths import JGCTOP

MB = 1 << 20
NAMES = ("a-name-that-is-far-longer-than-fifteen-bytes", "работник-線程-🧵", "café", "GC Thread#99")
PARK = [f"park 1 {quote(name)}" for name in NAMES]


def refresh(jvm, interval="50ms", **options):
    return records("top", "--count", 1, "--interval", interval, jvm.pid, **options)


def by_name(seen):
    return {thread["name"]: thread for thread in seen.of("thread")}


def jstack(jdk, jvm):
    """Returns each thread's name and state by its nid."""
    text = "\n".join(jdk.run("jstack", "-J-Dfile.encoding=UTF-8", jvm.pid))
    found = re.findall(r'^"(.*)" .*nid=(\w+).*\n?(?:\s+java.lang.Thread.State: (\w+))?', text,
                       re.MULTILINE)
    return {nid: (name, state.lower() or None) for name, nid, state in found}


@jdks.each_pair(jdks.STOPPING + jdks.CONCURRENT)
def test_names_nids_and_states_are_jstacks(scope, jdk, collector):
    jvm = Jvm(scope, jdk, (*collector.flags, "-Xmx64m", "-Xint"), ["gc", *PARK, "contend"])
    theirs = jstack(jdk, jvm)
    seen = refresh(jvm)
    ours = {thread["nid"]: (thread["name"], thread["state"]) for thread in seen.of("thread")}
    # jstack garbles what is beyond 16 bits.
    theirs = {nid: thread for nid, thread in theirs.items() if "работник" not in thread[0]}
    assert len(theirs) > 10 and {nid: ours.get(nid) for nid in theirs} == theirs
    threads = by_name(seen)
    assert [threads[name]["role"] for name in NAMES] == ["app"] * len(NAMES)
    native = [thread for thread in threads.values() if not thread["state"]]
    assert [thread["tid"] for thread in native if thread["role"] == "app"] == [jvm.pid]


def test_thread_cpu_is_tops(scope, jdk):
    jvm = Jvm(scope, jdk, first=["park 200 idle-*", "spin 50 half", "spin 20 fifth"])
    ours = Jgctop(scope, "top", "--json", "--count", 1, "--interval", "3s", jvm.pid)
    ours.expect(ours.stdout)
    lines = subprocess.run(["top", "-H", "-b", "-n2", "-d3", "-p", str(jvm.pid)], text=True,
                           capture_output=True, check=True).stdout.split("PID USER")[-1]
    theirs = {int(row[0]): float(row[8]) for row in map(str.split, lines.splitlines()[1:]) if row}
    threads = ours.records().of("thread")
    assert [thread["name"] for thread in threads[:2]] == ["half", "fifth"]
    for thread in threads:
        # For the first thread, top shows the whole process.
        if thread["role"] == "app" and thread["tid"] != jvm.pid:
            assert thread["cpu"] == pytest.approx(theirs[thread["tid"]], abs=2), thread


def test_a_thread_that_wakes_or_is_born_is_seen_at_once(scope, jdk):
    jvm = Jvm(scope, jdk, first=["park 50 idle-*"])
    top = Jgctop(scope, "top", "--json", "--interval", "50ms", jvm.pid)
    for _ in range(12):
        top.expect_record("sample")
    jvm.run("garbage 100000", "park 1 newborn")
    for _ in range(2):
        top.expect(top.stdout, lambda line: '"newborn"' in line)
    main = [thread for thread in top.interrupt().records().of("thread") if thread["name"] == "main"]
    scheduled = int(Path(f"/proc/{jvm.pid}/task/{main[0]['tid']}/schedstat").read_text().split()[0])
    assert main[-1]["cpu_total_ns"] == scheduled > main[0]["cpu_total_ns"]


@jdks.each_jdk
def test_allocation_rate_is_the_programs(scope, jdk):
    jvm = Jvm(scope, jdk, ("-Xmx64m",), ["allocate 100 maker"])
    threads = by_name(refresh(jvm, "1s"))
    assert threads["maker"]["alloc_rate"] == pytest.approx(100 * MB, rel=0.15)
    assert (threads["main"]["alloc_rate"], threads["VM Thread"]["alloc_rate"]) == (0, None)


@jdks.each_pair(jdks.STOPPING)
def test_cpu_spent_collecting_is_gcs(scope, jdk, collector):
    jvm = Jvm(scope, jdk, (*collector.flags, "-Xmx128m"), ["keep a 40000"])
    top = Jgctop(scope, "top", "--json", "--count", 1, "--interval", "400ms", jvm.pid)
    top.expect(top.stdout)
    while len(top.stdout.lines) < 2 or not any('"sample"' in line for line in top.stdout.lines):
        jvm.run("gc")
    cpu = top.records().of("sample")[0]["cpu"]
    assert cpu["gc"] > 2 * (cpu["app"] + cpu["vm"]) > 0


@jdks.each_pair(jdks.STOPPING + jdks.CONCURRENT)
def test_spaces_and_resident_memory_add_up(scope, jdk, collector):
    # Small TLABs and a young generation that takes it all, so that the heap grows by what is kept.
    jvm = Jvm(scope, jdk, (*collector.flags, "-Xms1g", "-Xmx3g", "-Xmn512m", "-XX:TLABSize=64k",
                           "-XX:-ResizeTLAB"), ["metaspace"])
    [before] = refresh(jvm).of("sample")
    # One list for them all would need a medium page of ZGC's, which has 32M.
    jvm.run(*(f"keep {name} {20 * 1024}" for name in "abc"))
    metaspace = jvm.run("metaspace")
    [after] = refresh(jvm).of("sample")
    # The lists take about 1M, and G1 and ZGC count in steps of 2M.
    assert after["used"]["heap"] - before["used"]["heap"] == pytest.approx(61 * MB, abs=3 * MB)
    assert after["used"]["metaspace"] == pytest.approx(metaspace, rel=0.02)
    assert all(after["used"][space] <= after["capacity"][space]
               for space in after["used"] if None not in (after["used"][space],
                                                          after["capacity"][space]))
    assert after["resident_heap"] < after["resident"]
    if collector.name != "zgc":
        assert after["resident_heap"] == pytest.approx(heap_in_smaps(jvm), abs=8 * MB)


def heap_in_smaps(jvm):
    """A heap with compressed references lies below all else, from under 32 GB."""
    mappings = re.findall(r"^([0-9a-f]+)-.* 0 +\n(?:.*\n)*?Rss: +(\d+)",
                          Path(f"/proc/{jvm.pid}/smaps").read_text(), re.MULTILINE)
    return sum(int(size) << 10 for start, size in mappings if 2 << 30 <= int(start, 16) < 32 << 30)


@pytest.mark.root
def test_a_container_shows_its_limits_and_its_own_thread_ids(scope, jdk):
    group = confine.Cgroup(scope, memory=400 * MB, cpus=0.5)
    jvm = Jvm(scope, jdk, first=[*PARK, "spin 100 hot"], inside=confine.CONTAINER,
              preexec_fn=group.join)
    seen = refresh(jvm, "1s")
    [sample], hot = seen.of("sample"), by_name(seen)["hot"]
    assert (sample["memory_limit"], sample["cpu_quota"]) == (400 * MB, 0.5)
    assert sample["throttled_periods"] > 0 and hot["cpu"] <= 60
    assert int(hot["nid"], 0) < 100 and Path(f"/proc/{jvm.pid}/task/{hot['tid']}").exists()
    text = "\n".join(output("top", "--count", 1, "--interval", "300ms", jvm.pid))
    assert re.search(r"quota 50%, throttled [1-9]", text) and "of limit 400M" in text


@pytest.mark.root
def test_names_need_neither_symbols_nor_counters(scope, jdk, tmp_path):
    jvm = Jvm(scope, jdk, ("-XX:-UsePerfData",), PARK, inside=confine.stripped_copy(jdk, tmp_path))
    assert set(NAMES) <= set(by_name(refresh(jvm)))


def test_without_root_it_shows_what_it_may(scope, jdk, public_build):
    jvm = Jvm(scope, jdk, first=PARK, classes=public_build / "java", **confine.as_nobody())
    nobody = dict(program=public_build / "jgctop", **confine.as_nobody())
    assert set(NAMES) <= set(by_name(refresh(jvm, **nobody)))
    blind = refresh(jvm, preexec_fn=confine.deny_memory, **nobody)
    assert by_name(blind)["C2 CompilerThre"]["role"] == "jit"
    assert blind.of("sample")[0]["capacity"]["heap"] > 0


def test_names_are_inert_and_pools_fold(scope, jdk):
    hostile = "\x1b[2J\x07evil\nname"
    jvm = Jvm(scope, jdk, first=["park 30 pool-1-thread-*", "park 4 pool-2-thread-*",
                                 f"park 1 {quote(hostile)}"])
    assert hostile in by_name(refresh(jvm))
    text = "\n".join(output("top", "--fold", "--count", 1, "--interval", "50ms", jvm.pid))
    assert "?[2J?evil?name" in text
    assert "pool-1-thread-* (30)" in text and "pool-2-thread-* (4)" in text


def test_the_launchers_stack_is_not_searched(scope, jdk, tmp_path):
    jvm = Jvm(scope, jdk, first=PARK)
    trace = tmp_path / "trace"
    output("-qq", "-o", trace, "-e", "process_vm_readv", JGCTOP, "top", "--count", 1,
           "--interval", "50ms", jvm.pid, program="strace")
    maps = Path(f"/proc/{jvm.pid}/maps").read_text()
    start, end = (int(edge, 16) for edge in re.search(r"^(\w+)-(\w+) .*\[stack]", maps,
                                                      re.MULTILINE).groups())
    pages = [int(page, 16) for page in re.findall(r"iov_base=0x(\w+), iov_len=4096",
                                                  trace.read_text())]
    assert pages and [page for page in pages if start <= page < end] == []
