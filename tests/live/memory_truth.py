# SPDX-License-Identifier: MIT
"""What the kernel, NMT and glibc say of a JVM's memory."""
import re
from array import array
from collections import Counter
from pathlib import Path

from jdks import Jdk
from process import Process

PAGE = 4096
# Bits of a pagemap entry. The shared zero page is present, but neither exclusive nor a file's.
PRESENT, FILE, EXCLUSIVE = 1 << 63, 1 << 61, 1 << 56
NMT_PARTS = {"Java Heap": "heap", "Class": "metaspace", "Metaspace": "metaspace", "Code": "code",
             "GC": "gc", "GCCardSet": "gc", "Thread Stack": "stacks"}


def jcmd(jdk: Jdk, pid: int, command: str) -> str:
    return "\n".join(jdk.run("jcmd", "-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", pid,
                             command))


def resident_mappings(pid: int) -> list[tuple[int, int, int, bool]]:
    """Returns each one's start, end and resident bytes, and whether it maps ZGC's heap file.
    ZGC maps a page up to three times, so there the bytes are its Pss."""
    found = []
    for start, end, name, rss, pss in re.findall(
            r"^(\w+)-(\w+) (.*)\n(?:.*\n)*?Rss: +(\d+) kB\nPss: +(\d+) kB",
            Path(f"/proc/{pid}/smaps").read_text(), re.MULTILINE):
        is_zgc = "memfd:java_heap" in name
        if int(rss):
            found.append((int(start, 16), int(end, 16), int(pss if is_zgc else rss) << 10, is_zgc))
    return found


def resident(pid: int) -> int:
    return sum(size for _, _, size, _ in resident_mappings(pid))


def _resident_between(pid: int, start: int, end: int) -> int:
    with open(f"/proc/{pid}/pagemap", "rb", buffering=0) as pagemap:
        pagemap.seek(start // PAGE * 8)
        entries = array("Q", pagemap.read((end - start) // PAGE * 8))
    return PAGE * sum(1 for entry in entries if entry & PRESENT and entry & (FILE | EXCLUSIVE))


def resident_by_nmt(pid: int, detail: str) -> Counter:
    """The resident bytes of each part, within the address ranges that NMT's detail lists for it."""
    ranges = [(int(start, 16), int(end, 16), NMT_PARTS.get(name)) for start, end, name in
              re.findall(r"^\[(\w+) - (\w+)\] reserved .*?KB for (.+?)(?: from)?\s*$", detail,
                         re.MULTILINE)]
    # NMT leaves out the launcher's thread.
    stack = re.search(r"^(\w+)-(\w+) .*\[stack\]$", Path(f"/proc/{pid}/maps").read_text(),
                      re.MULTILINE)
    ranges.append((int(stack[1], 16), int(stack[2], 16), "stacks"))
    parts = Counter()
    for start, end, size, is_zgc in resident_mappings(pid):
        for low, high, part in ranges:
            if part and low < end and start < high:
                parts[part] += (size if is_zgc or low <= start and end <= high
                                else _resident_between(pid, max(low, start), min(high, end)))
    return parts


def nmt_committed(report: str) -> dict[str, int]:
    return {name: int(size) << 10 for name, size in
            re.findall(r"^- +(.+?) \(reserved=\d+KB, committed=(\d+)KB", report, re.MULTILINE)}


def mallinfo(jvm: Process) -> tuple[int, int]:
    """The allocated and the retained bytes, from tests/java/mallinfo_agent.c."""
    jvm.write("")
    _, allocated, retained = jvm.expect(jvm.stdout, lambda line: "mallinfo" in line).split()
    return int(allocated), int(retained)


def vm_info(jdk: Jdk, pid: int) -> tuple[int, int]:
    """The same from jcmd, on JDK 11 and later."""
    found = re.search(r"C-Heap outstanding allocations: (\d+)K, retained: (\d+)K",
                      jcmd(jdk, pid, "VM.info"))
    return int(found[1]) << 10, int(found[2]) << 10
