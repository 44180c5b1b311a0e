# SPDX-License-Identifier: MIT
"""Starts tests/java/NativeLeaks.java and its like."""
import subprocess
from contextlib import ExitStack
from pathlib import Path

from jdks import Jdk
from paths import CLASSES, ROOT
from process import Process


def build_library(folder: Path) -> Path:
    path = Path(folder) / "libnative_blocks.so"
    subprocess.run(["cc", "-O2", "-fomit-frame-pointer", "-shared", "-fPIC", "-o", path,
                    ROOT / "tests/java/native_blocks.c"], check=True)
    return path


def start(scope: ExitStack, jdk: Jdk, library: Path, mode: str, flags: tuple = (),
          main: str = "NativeLeaks", **popen: object) -> Process:
    """Returns the JVM once it has warmed up."""
    jvm = scope.enter_context(Process(
        [jdk.java, *flags, f"-Dlibrary={library}", "-cp", CLASSES, main, mode], **popen))
    jvm.expect(jvm.stdout, lambda line: line == "ready")
    return jvm
