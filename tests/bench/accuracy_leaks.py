# SPDX-License-Identifier: MIT
"""How early and how well a leak's end is foretold, and how often a healthy program is blamed."""
import os
from concurrent.futures import ThreadPoolExecutor
from statistics import median

import jdks
import leaks
from table import Row

SECONDS = 10


def measure():
    newest = {collector: jdk for jdk, collector in sorted(
        jdks.combinations(jdks.STOPPING), key=lambda pair: pair[0].version)}
    cases = [(jdk, collector, shape) for collector, jdk in newest.items()
             for shape in (*leaks.LEAKING, *leaks.HEALTHY)]
    with ThreadPoolExecutor(2 * os.cpu_count()) as pool:
        runs = list(zip(cases, pool.map(lambda case: leaks.run(*case, SECONDS), cases)))
    rows = []
    for shape in (*leaks.LEAKING, *leaks.HEALTHY):
        outlooks = [outlook for case, outlook in runs if case[2] == shape]
        errors = [error for outlook in outlooks for error in outlook.errors()]
        if shape in leaks.HEALTHY:
            rows.append(Row(f"{shape}: forecasts that blame a leak", "%", 100 * len(errors)
                            / sum(len(outlook.forecasts) for outlook in outlooks)))
            continue
        rows += [Row(f"{shape}: runs warned of", "%",
                     100 * sum(bool(outlook.alarms) for outlook in outlooks) / len(outlooks)),
                 Row(f"{shape}: run still to come at the first alarm", "%",
                     100 * median(outlook.notice for outlook in outlooks))]
        if errors:
            rows.append(Row(f"{shape}: median error of the end, over the run", "%",
                            100 * median(errors)))
    return "Leaks, on each collector", rows
