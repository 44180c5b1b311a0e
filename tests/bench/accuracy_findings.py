# SPDX-License-Identifier: MIT
"""Real programs in heaps that suit them must have nothing to fix."""
import tempfile
from dataclasses import replace

import jdks
from programs import PROGRAMS, Runner
from table import Row


def measure():
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        runner = Runner(folder)
        for turn, program in enumerate(PROGRAMS[i] for i in (0, 3, 5, 6)):
            for collector in jdks.SERIAL, jdks.PARALLEL, jdks.G1:
                jdk = runner.jdk_for(program, collector, turn)
                found = runner.run(jdk, collector, replace(program, young="300m", heap="900m"), 6,
                                   ["report"], []).of("finding")
                rows.append(Row(f"{program.name}, {collector}: " + " ".join(f["id"] for f in found),
                                "findings", len(found), target=0))
    return "Findings on healthy programs", rows
