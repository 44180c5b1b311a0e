# SPDX-License-Identifier: MIT
"""The look-ahead on programs that it was not developed on. PARTS=imports,programs; KEEP=DIR."""
import os

import programs
from accuracy_lookahead import (BURST_SECONDS, COLLECTORS, Service, newest_first, program_rows,
                                rows_of_parts, service_rows)
from paths import CLASSES

HOLDERS = {"document": "local of thread import-1 in Importer.readDocument",
           "index": "static Importer.index", "backlog": "static Importer.mailer"}
SIZES = ("-Xms256m", "-Xmx256m", "-Xmn96m")


def importer(collector, turn, kind):
    able = newest_first(collector)
    seed = turn + int(os.environ.get("SEED", 1))
    return Service(kind, able[turn % len(able)], collector,
                   [*collector.flags, *SIZES, "-cp", CLASSES, "Importer", kind, seed],
                   BURST_SECONDS,
                   lambda _, warning: HOLDERS[kind] in (warning.get("holder") or ()))


def import_rows(folder):
    cases = [(collector, kind) for collector in COLLECTORS for kind in HOLDERS]
    return service_rows("Imports", [importer(collector, turn, kind)
                                    for turn, (collector, kind) in enumerate(cases)], folder)


def measure():
    return "The look-ahead, on programs that were kept aside", rows_of_parts({
        "imports": import_rows,
        "programs": lambda folder: program_rows(folder, chosen=programs.OTHERS)})
