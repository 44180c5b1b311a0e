# SPDX-License-Identifier: MIT
"""Takes the pictures in docs/pictures from real runs."""
import html
import re
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "live"))

import confine  # noqa: E402
import jdks  # noqa: E402
from browser import open_browser  # noqa: E402
from jgctop import Jgctop  # noqa: E402
from jvm import Jvm  # noqa: E402
from paths import CLASSES, ROOT  # noqa: E402
from terminal import Terminal  # noqa: E402

COLOURS = {31: "#ff7b72", 33: "#e3b341", 36: "#56d4dd"}
INK, PAPER = "#d7dde4", "#14181d"


def shoot(page, name, width, height):
    with open_browser() as browser:
        browser.show(page, width, height)
        browser.save_screenshot(str(ROOT / "docs/pictures" / name))


def as_html(screen):
    """Understands the few escape codes that the screen uses."""
    codes, parts = set(), []
    for index, part in enumerate(re.split(r"\x1b\[([\d;]*)m", screen)):
        for code in map(int, part.split(";")) if index % 2 else ():
            if code in (0, 39) or code in COLOURS:
                codes -= set(COLOURS) if code else codes
            codes.add(code)
        ink = next((COLOURS[code] for code in codes if code in COLOURS), INK)
        style = f"color:{PAPER};background:{ink}" if 7 in codes else f"color:{ink}"
        style += ";font-weight:bold" * (1 in codes) + ";opacity:.6" * (2 in codes)
        if index % 2 == 0:
            parts.append(f'<span style="{style}">{html.escape(part)}</span>')
    return (f'<meta charset="utf-8"><body style="background:{PAPER};margin:12px"><pre '
            f'style="margin:0;font:14px/18px DejaVu Sans Mono">{"".join(parts)}</pre>')


def take_top(scope, folder):
    group = confine.Cgroup(scope, memory=320 << 20, cpus=1.5)
    jvm = Jvm(scope, jdks.default(), ("-XX:+UseSerialGC", "-Xms200m", "-Xmx200m", "-Xmn48m",
                                      "-XX:MaxTenuringThreshold=3"),
              ["keep base 60000", "park 48 http-nio-8080-exec-*", "spin 42 price-feed-decoder",
               "allocate 120 order-batch-writer", "spin 6 metrics-reporter", "contend"],
              preexec_fn=group.join)
    terminal = Terminal(scope, "--interval", "250ms", "--fold", jvm.pid, columns=100, rows=26)
    for step in range(75):
        jvm.run(f"keep leak{step} 900")
        time.sleep(0.25)
    (folder / "top.html").write_text(as_html(terminal.text("-e", "-N")))
    shoot(folder / "top.html", "top.png", 868, 492)


def take_report(scope, folder):
    Jgctop(scope, "report", "-o", folder / "report.html", "--duration", "11s", "--",
           jdks.default().java, "-XX:+UseSerialGC", "-Xms64m", "-Xmx64m", "-Xmn18m",
           "-XX:SurvivorRatio=4", "-cp", CLASSES, "Leaker", "leak", 13).wait()
    shoot(folder / "report.html", "report.png", 1200, 980)


def main():
    (ROOT / "docs/pictures").mkdir(exist_ok=True)
    for take in (take_top, take_report):
        with ExitStack() as scope:
            take(scope, Path(scope.enter_context(tempfile.TemporaryDirectory())))


if __name__ == "__main__":
    main()
