# SPDX-License-Identifier: MIT
"""run.py bench|accuracy [NAME...] runs measure() of each bench_NAME.py or accuracy_NAME.py."""
import importlib
import os
import platform
import sys
from pathlib import Path

import table

HERE = Path(__file__).resolve().parent


def main(family, *names):
    known = sorted(path.stem.removeprefix(f"{family}_") for path in HERE.glob(f"{family}_*.py"))
    if not set(names) <= set(known):
        print(f"usage: run.py {family} [{'|'.join(known)}]...", file=sys.stderr)
        return 2
    if os.geteuid() != 0:
        print(f"loading BPF needs root: run sudo make {family}", file=sys.stderr)
        return 1
    sys.path.append(str(HERE.parent / "live"))
    print(f"Linux {platform.release()}, {platform.machine()}, {os.cpu_count()} CPUs")
    missed = False
    for name in names or known:
        title, rows = importlib.import_module(f"{family}_{name}").measure()
        table.show(title, rows)
        missed |= any(row.met is False for row in rows)
    # Accuracy is a report: its misses are published, and stop nothing.
    return int(missed and family == "bench")


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
