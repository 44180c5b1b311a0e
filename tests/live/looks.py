# SPDX-License-Identifier: MIT
"""JVMs that jgctop looks ahead in, and the forecasts that it prints from its looks."""
import json
import time

from process import TIMEOUT_S

# Old has 8M at most, and eden 19M.
TIGHT = ("-XX:+UseSerialGC", "-Xms32m", "-Xmx32m", "-Xmn24m")
ROOMY = ("-XX:+UseSerialGC", "-Xms96m", "-Xmx96m", "-Xmn8m")
# It is healthy, and has more young than free regions.
MOSTLY_YOUNG = ("-XX:+UseG1GC", "-Xms40m", "-Xmx40m", "-Xmn22m")


def looks(seen):
    return [record for record in seen if record["type"] == "forecast" and record["lookahead"]]


def printed_looks(jgctop):
    return looks(map(json.loads, list(jgctop.stdout.lines)))


def fill_slowly(jvm, is_done):
    """A tight JVM's eden fills in about 0.3 s."""
    deadline = time.monotonic() + TIMEOUT_S
    while not is_done():
        assert time.monotonic() < deadline
        jvm.run("garbage 600")
        time.sleep(0.01)


def await_looks(jvm, jgctop, count=1):
    goal = len(printed_looks(jgctop)) + count
    fill_slowly(jvm, lambda: len(printed_looks(jgctop)) >= goal)
