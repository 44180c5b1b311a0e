# SPDX-License-Identifier: MIT
"""alloc's classes on real programs, beside JFR's and a count of every object from the same run."""
import re
import tempfile
from collections import Counter

import jdks
import jfr
from programs import PROGRAMS, Runner
from table import Row

LEADING = 5
SECONDS = 5
# Eden is never collected, so at the end the heap holds all that was allocated.
ROOMY = ("-Xms5g", "-Xmx5g", "-Xmn4800m", "-XX:SurvivorRatio=1000", "-XX:MetaspaceSize=512m",
         "-XX:TLABSize=128k", "-XX:-ResizeTLAB")


def worst_gap(measured, reference):
    return max(abs(measured[name] / measured.total() - size / reference.total()) * 100
               for name, size in reference.most_common(LEADING))


def rows_for(runner, jdk, program):
    histogram = []
    seen = runner.run(jdk, jdks.SERIAL, program, SECONDS, ["alloc"],
                      [jfr.start_flag(jfr.allocation_settings(runner.folder))], ROOMY,
                      lambda pid: histogram.extend(
                          jdk.run("jcmd", pid, "GC.class_histogram", "-all")))
    ours = Counter({record["class"]: record["bytes"] for record in seen.of("alloc")})
    theirs = jfr.allocation(jdk, runner.scratch / "run.jfr",
                            lambda event: jfr.as_in_source(event["objectClass"]["name"]))
    counted = Counter({jfr.as_in_source(name): int(size) for size, name in
                       re.findall(r"^ *\d+: +\d+ +(\d+) +(\S+)", "\n".join(histogram), re.M)})
    return [Row(f"{program.name}: {name}", "points", worst_gap(*pair), target=target)
            for name, pair, target in (("alloc from JFR", (ours, theirs), 3),
                                       ("alloc from the count", (ours, counted), 3),
                                       ("JFR from the count", (theirs, counted), None))]


def measure():
    jdk = jdks.default()
    with tempfile.TemporaryDirectory() as folder:
        runner = Runner(folder)
        return f"The worst gap in the {LEADING} leading classes (JDK {jdk.version})", [
            row for program in (PROGRAMS[0], PROGRAMS[3], PROGRAMS[6])
            for row in rows_for(runner, jdk, program)]
