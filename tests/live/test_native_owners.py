# SPDX-License-Identifier: MIT
"""Direct buffers, Netty, their holders and NMT, against the JVM's own figures."""
import re

import pytest

import confine
import jdks
from paths import CLASSES, JGCTOP
from process import Process

pytestmark = pytest.mark.root

KB = 1024
MB = 1024 * KB
TOOL = JGCTOP.parent / "tests/tools/native_owners"
QUICK = ("-Xms256m", "-Xmx256m", "-XX:TieredStopAtLevel=1")
# Netty allocates with Unsafe, and counts, only if it may reach into java.nio.
OPEN_TO_NETTY = ("--add-opens=java.base/java.nio=ALL-UNNAMED",
                 "--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED",
                 "-Dio.netty.tryReflectionSetAccessible=true",
                 "-Dmy.shade.tryReflectionSetAccessible=true")


class Owners:
    """tests/java/Owners.java, and a reader that stays attached to it."""

    def __init__(self, scope, jdk, *flags, inside=()):
        self.jvm = scope.enter_context(
            Process([*inside, jdk.java, *QUICK, *flags, "-cp", CLASSES, "Owners"]))
        self.run("start")
        self.tool = scope.enter_context(Process([TOOL, str(self.jvm.pid)]))

    def run(self, *commands):
        for command in commands:
            self.jvm.write(command)
            line = self.jvm.expect(self.jvm.stdout, lambda line: line.startswith("done"))
        return line.removeprefix("done")

    def counts(self):
        return [int(word) for word in self.run("counts").split()]

    def read(self, question):
        """Returns the rows by their first value; all holders are one row."""
        rows = {"holder": []}
        self.tool.write(question)
        while "done" not in rows:
            name, *values = self.tool.expect(self.tool.stdout, bool).split("\t")
            values = [int(value) if re.fullmatch(r"-?\d+", value) else value for value in values]
            rows[name] = rows[name] + [values] if name == "holder" else values
        return rows


@jdks.each_pair(jdks.STOPPING + jdks.CONCURRENT)
def test_buffers_and_zlib_streams_are_counted_and_their_holders_named(scope, jdk, collector):
    owners = Owners(scope, jdk, *collector.flags, "-XX:MaxDirectMemorySize=77m")
    assert owners.read("whole")["direct"][2] == 77 * MB
    for commands in (["keep"], ["gc", "drop"]):
        owners.run(*commands)
        size, count = owners.counts()
        assert owners.read("cheap")["direct"] == [size, count, 77 * MB]

    found = owners.read("holders")
    assert found["quality"] != ["partial"]
    assert found["direct"] == [count - 20, size - 200 * KB, 20, 200 * KB]
    assert found["deflater"][0::2] == [40, 20]
    assert [holder[:4] for holder in found["holder"]] == [
        ["deflater", 40, 40 * 262 * KB, "static Owners.deflaters"],
        ["mapped", 8, 8 * MB, "static Owners.files"],
        ["direct", 40, 4000 * KB, "static Owners.buffers"],
        ["direct", 40, 2000 * KB, "static Owners.slices"],
        ["inflater", 40, 40 * 39 * KB, "static Owners.inflaters"]]


@jdks.each_jdk
def test_every_copy_of_netty_is_counted(scope, jdk):
    owners = Owners(scope, jdk, *OPEN_TO_NETTY * (jdk.version > 8),
                    "-Dmy.shade.maxDirectMemory=50000000")
    assert owners.read("whole")["netty"] == [0, -1, -1, -1]
    owners.run("netty io.netty", "netty my.shade", "gc")
    _, _, plain, _, shaded, limit = owners.counts()
    read = owners.read("whole")
    # From JDK 21, older releases of Netty cannot allocate with Unsafe, and keep no count.
    if jdk.version >= 21 and plain == -1:
        assert read["netty"] == [2, -1, -1, -1]
        return
    assert read["netty"] == [2, plain + shaded, shaded, limit]

    found = owners.read("holders")
    assert found["netty"] == [26, plain + shaded, 0, 0]
    assert any(holder[0] == "netty" and holder[3] == "static Owners.messages"
               for holder in found["holder"])


def test_netty_without_unsafe_is_among_the_direct_buffers(scope, jdk):
    owners = Owners(scope, jdk, "-Dio.netty.noUnsafe=true")
    owners.run("netty io.netty")
    size, count, used, _ = owners.counts()
    read = owners.read("whole")
    assert used == -1 and read["netty"] == [1, -1, -1, -1]
    assert read["direct"][:2] == [size, count]
    found = owners.read("holders")
    assert found["netty"][:2] == [0, 0] and found["direct"][1] >= 12 * MB


@jdks.each_jdk
def test_nmt_agrees_with_the_jvm(scope, jdk):
    owners = Owners(scope, jdk, "-XX:NativeMemoryTracking=summary", "-XX:+UseG1GC", "-Xint")
    summary = owners.run("keep", "nmt", "nmt")
    read = owners.read("nmt")
    assert read["state"] == ["read"]
    read["Thread"][1] += read["Thread Stack"][1]
    printed = re.findall(r"-\s+(\w[\w ]+) \(reserved=(\d+)KB, committed=(\d+)KB", summary)
    assert len(printed) >= 8
    for name, reserved, committed in printed:
        malloc, mmap_reserved, mmap_committed = read.get(name, (0, 0, 0))
        # Making the summary takes some memory, and the pool of chunks is emptied now and then.
        slack = 4 * MB if name == "Arena Chunk" else 80 * KB
        assert malloc + mmap_reserved == pytest.approx(int(reserved) * KB, abs=slack), name
        if name != "Thread":
            assert malloc + mmap_committed == pytest.approx(int(committed) * KB, abs=slack), name


def test_nmt_that_is_off_is_called_off(scope, jdk):
    assert Owners(scope, jdk).read("nmt")["state"] == ["off"]


def test_a_stripped_libjvm_hides_only_nmt(scope, jdk, tmp_path):
    owners = Owners(scope, jdk, "-XX:NativeMemoryTracking=summary",
                    inside=confine.stripped_copy(jdk, tmp_path))
    owners.run("keep")
    assert owners.read("nmt")["state"] == ["hidden"]
    assert owners.read("whole")["direct"][:2] == owners.counts()
