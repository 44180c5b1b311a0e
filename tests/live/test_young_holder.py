# SPDX-License-Identifier: MIT
"""The holder of young gen's live data, for the shapes that tests/java/YoungHolders.java builds."""
import subprocess

import pytest

import jdks
from paths import CLASSES, JGCTOP
from process import Process

pytestmark = pytest.mark.root

TOOL = JGCTOP.parent / "tests/tools/young_holder"
HEAP = ("-Xms600m", "-Xmx600m", "-Xmn400m")
SESSIONS = 100_000
ELEMENTS = "java.util.ArrayList.elementData"
SERVICE = "static YoungHolders.service"
COLLECTIONS = {
    **{kind: ["static YoungHolders.collection"]
       for kind in ("list", "linked", "deque", "heap", "blocking", "lockfree")},
    **{kind: ["static YoungHolders.map"] for kind in ("hash", "lru", "tree", "skip")},
    "array": ["static YoungHolders.array"],
    "executor": ["static YoungHolders.executor",
                 "java.util.concurrent.ThreadPoolExecutor.workQueue"],
}
SHAPES = {
    **COLLECTIONS,
    **{f"old-{kind}": path for kind, path in COLLECTIONS.items()},
    "chain": ["static YoungHolders.chain"],
    "bytes": ["static YoungHolders.array"],
    "field": [SERVICE, "YoungHolders$Service.orders"],
    "session": [SERVICE, "YoungHolders$Service.sessions", "YoungHolders$Session.cart", ELEMENTS],
    "sessions": [SERVICE, "YoungHolders$Service.sessions"],
    "local": ["local of thread batch-3 in YoungHolders.collect", ELEMENTS],
    "locallinked": ["local of thread batch-3 in YoungHolders.collect"],
    "locals": ["local of thread batch-* in YoungHolders.collect"],
    "threadlocal": ["thread local YoungHolders.context of thread batch-3", ELEMENTS],
    "threadlocals": ["thread local YoungHolders.context of thread batch-*"],
}


def start(scope, jdk, flags, orders, payload):
    program = scope.enter_context(Process(
        [jdk.java, *flags, *HEAP, "-cp", CLASSES, "YoungHolders", SESSIONS, orders, payload]))
    program.expect(program.stdout, lambda line: line == "ready")
    return program


def holder_of(program, shape):
    program.write(shape)
    program.expect(program.stdout, lambda line: line == "done")
    held, *path = subprocess.run([TOOL, str(program.pid)], check=True, capture_output=True,
                                 text=True).stdout.splitlines()
    return int(held), path


def check(program, shapes, least, most):
    for shape in shapes:
        held, path = holder_of(program, shape)
        assert path[:len(SHAPES[shape])] == SHAPES[shape], shape
        assert least <= held <= most, shape


def newest_jdk():
    return max(jdks.find_all(), key=lambda jdk: jdk.version)


def test_each_shape_is_named_on_g1(scope):
    check(start(scope, newest_jdk(), jdks.G1.flags, 20_000, 500), SHAPES, 9e6, 13e6)


@pytest.mark.parametrize("collector", [jdks.SERIAL, jdks.PARALLEL], ids=str)
def test_holders_in_old_gen_and_in_threads_are_named(scope, collector):
    oldest = min(jdks.find_all(), key=lambda jdk: jdk.version)
    check(start(scope, oldest, collector.flags, 20_000, 500),
          ["old-hash", "old-executor", "session", "local", "threadlocal"], 9e6, 13e6)


def test_an_outgrown_humongous_array_does_not_hide_the_holder(scope):
    program = start(scope, newest_jdk(), (*jdks.G1.flags, "-XX:G1HeapRegionSize=1m"), 600_000, 32)
    check(program, ["deque", "local", "session"], 30e6, 65e6)
