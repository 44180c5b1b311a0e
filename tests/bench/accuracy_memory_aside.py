# SPDX-License-Identifier: MIT
"""`memory --duration` on a program that it was not developed on."""
import jdks
import memory_leaks
from table import Row

LEAKER = memory_leaks.Leaker(
    "NativeService", ("-XX:+UseG1GC", "-Xms3g", "-Xmx3g", "-XX:+ExplicitGCInvokesConcurrent"), 15,
    "NativeService.retry")


def measure() -> tuple[str, list[Row]]:
    return "memory, kept aside", memory_leaks.rows_for(LEAKER, jdks.find_all()[:2])
