# SPDX-License-Identifier: MIT
"""Runs the benchmarks in this folder: run.py [NAME...], where bench_NAME.py has measure()."""
import importlib
import os
import platform
import sys
from pathlib import Path

import table

HERE = Path(__file__).resolve().parent


def main(names):
    known = sorted(path.stem.removeprefix("bench_") for path in HERE.glob("bench_*.py"))
    if not set(names) <= set(known):
        print(f"usage: run.py [{'|'.join(known)}]...", file=sys.stderr)
        return 2
    if os.geteuid() != 0:
        print("loading BPF needs root: run sudo make bench", file=sys.stderr)
        return 1
    sys.path.append(str(HERE.parent / "live"))
    print(f"Linux {platform.release()}, {platform.machine()}, {os.cpu_count()} CPUs")
    missed = False
    for name in names or known:
        title, rows = importlib.import_module(f"bench_{name}").measure()
        table.show(title, rows)
        missed |= any(row.met is False for row in rows)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
