# SPDX-License-Identifier: MIT
"""Scores `memory --duration` on a program with the modes of tests/java/NativeLeaks.java."""
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import native_leaks
from jdks import Jdk
from native_leaks import MODES, describe, judge
from table import Row

AT_ONCE = 4


@dataclass(frozen=True)
class Leaker:
    main: str
    flags: tuple
    seconds: int
    method: str | None = None  # that leaks in every mode


def examine(leaker: Leaker, library: Path, jdk: Jdk, mode: str) -> dict[str, bool]:
    with ExitStack() as scope:
        jvm = native_leaks.start(scope, jdk, library, mode, leaker.flags, leaker.main)
        seen = native_leaks.examine(jvm, leaker.seconds)
    verdicts = judge(mode, seen, leaker.method)
    if not all(verdicts.values()):
        print(f"{leaker.main} {mode} on {jdk}: {describe(seen)}", flush=True)
    return verdicts


def rows_for(leaker: Leaker, jdks: list[Jdk]) -> list[Row]:
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(AT_ONCE) as pool:
        library = native_leaks.build_library(folder)
        futures = {mode: [pool.submit(examine, leaker, library, jdk, mode) for jdk in jdks]
                   for mode in MODES}
        runs = {mode: [future.result() for future in futures[mode]] for mode in MODES}
    return [Row(f"{mode}: {what}", f"of {len(jdks)}", sum(run[what] for run in runs[mode]),
                at_least=len(jdks)) for mode in MODES for what in runs[mode][0]]
