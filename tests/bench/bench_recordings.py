# SPDX-License-Identifier: MIT
"""Reading long recordings, through each output."""
import subprocess
import tempfile
from pathlib import Path

import meters
from browser import open_browser
from paths import JGCTOP, ROOT, TOOLS
from table import Row

RECORDING = ROOT / "tests/data/version-1.jgc"
MILLION = 1_000_000


def rows_for(folder, count):
    path, page = folder / f"{count}.jgc", folder / f"{count}.html"
    subprocess.run([TOOLS / "multiply", RECORDING, path, str(count)], check=True)
    target = 2000 if count == MILLION else None
    for name, arguments, limit in (("watch --summary", ["watch", "--summary"], target),
                                   ("report", ["report"], target),
                                   ("report, page", ["report", "-o", page], None),
                                   ("tune", ["tune"], target and 10000),
                                   ("watch, text", ["watch"], None),
                                   ("watch, JSON", ["watch", "--json"], None)):
        if count <= MILLION or name.startswith(("report", "watch -")):
            took_ms, peak_mb = meters.cost([JGCTOP, *arguments, path])
            yield Row(f"{name}, {count:,} collections", "ms", took_ms, target=limit)
            yield Row("    its memory", "MB", peak_mb)
    yield Row(f"the page of {count:,}", "MB", page.stat().st_size / 1e6, target=5)
    with open_browser() as browser:
        yield Row("    drawn in", "ms", meters.elapsed_ms(lambda: browser.show(page))[0])
    path.unlink()


def measure():
    with tempfile.TemporaryDirectory() as folder:
        return "Recordings", [row for count in (100, MILLION, 10 * MILLION)
                              for row in rows_for(Path(folder), count)]
