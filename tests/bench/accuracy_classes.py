# SPDX-License-Identifier: MIT
"""alloc's classes on real programs, beside JFR's from the same run."""
import tempfile

import jdks
import jfr
from programs import PROGRAMS, Runner
from table import Row

LEADING = 5


def measure():
    jdk, rows = jdks.default(), []
    with tempfile.TemporaryDirectory() as folder:
        runner = Runner(folder)
        flag = jfr.start_flag(jfr.allocation_settings(runner.folder))
        for program in PROGRAMS[0], PROGRAMS[3], PROGRAMS[6]:
            seen = runner.run(jdk, jdks.SERIAL, program, 5, ["alloc"], [flag])
            ours = {record["class"]: record["percent"] for record in seen.of("alloc")}
            theirs = jfr.allocation(jdk, runner.scratch / "run.jfr",
                                    lambda event: jfr.as_in_source(event["objectClass"]["name"]))
            gaps = [abs(ours.get(name, 0) - 100 * size / theirs.total())
                    for name, size in theirs.most_common(LEADING)]
            rows.append(Row(f"{program.name}: worst gap in the {LEADING} leading classes", "points",
                            max(gaps), target=3))
    return f"Allocation by class, beside JFR (JDK {jdk.version})", rows
