# SPDX-License-Identifier: MIT
"""Where the build leaves things."""
import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
JGCTOP = Path(os.environ.get("JGCTOP", ROOT / "build/jgctop")).resolve()
CLASSES = ROOT / "build/java"
TOOLS = ROOT / "build/tests/tools"
