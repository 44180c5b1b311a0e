# SPDX-License-Identifier: MIT
"""Real programs in heaps that suit them must get no finding, and give no alert its condition."""
import tempfile

import jdks
from jgctop import records
from programs import PROGRAMS, Runner, sources_of
from table import Row

SECONDS = 12
HEAP = ("-Xms2g", "-Xmx2g")


def alerts_in(watched):
    """What would fire a rule of deploy/alerts.yml, however briefly it held."""
    summary, forecasts = watched.summary, watched.of("forecast")
    conditions = {
        "failure": summary["failures"],
        "out_of_memory": summary["out_of_memory"],
        "stopped": summary["gc_percent"] > 30,
        "warning": any(forecast["warn"] for forecast in forecasts),
        "leak": any(forecast["exhausted_in_s"] is not None for forecast in forecasts),
    }
    return [name for name, holds in conditions.items() if holds]


def measure():
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        runner = Runner(folder)
        cases = [(PROGRAMS[i], jdk, collector) for i in (0, 3, 5, 6)
                 for jdk in jdks.find_all() if jdk.version in (17, 25)
                 for collector in (jdks.SERIAL, jdks.PARALLEL, jdks.G1)
                 if PROGRAMS[i].name != "javac" or sources_of(jdk)]
        for program, jdk, collector in cases:
            runner.run(jdk, collector, program, SECONDS, ["record", "-o", "run.jgc"], [], HEAP)
            recording = runner.scratch / "run.jgc"
            report = records("report", recording)
            found = ([finding["id"] for finding in report.of("finding")]
                     + alerts_in(records("watch", recording)))
            rows.append(Row(f"{program.name}, {jdk}, {collector}: "
                            + " ".join([report.of("verdict")[0]["state"], *found]),
                            "findings and alerts", len(found), target=0))
    return "Findings on healthy programs", rows
