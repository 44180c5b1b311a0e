# SPDX-License-Identifier: MIT
"""Starts tests/java/NativeLeaks.java and its like, and says what `memory` must find there."""
import subprocess
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from jdks import Jdk
from jgctop import Records, records
from paths import CLASSES, ROOT
from process import Process


@dataclass(frozen=True)
class Leak:
    mode: str
    part: str
    method: str
    answer: str

    def __str__(self) -> str:
        return self.mode


LEAKS = (
    Leak("deflaters", "malloc_used", "NativeLeaks.leakDeflater", "leak"),
    Leak("direct", "malloc_used", "NativeLeaks.leakBuffer", "leak"),
    Leak("unsafe", "malloc_used", "NativeLeaks.leakUnsafe", "leak"),
    Leak("jni", "malloc_used", "NativeLeaks.leakBlock", "leak"),
    Leak("threads", "stacks", "NativeLeaks.leakThread", "thread_growth"),
    Leak("loaders", "metaspace", "NativeLeaks.leakLoader", "class_growth"),
)
MODES = (*(leak.mode for leak in LEAKS), "fragmentation", "healthy")


def build_library(folder: Path, name: str = "native_blocks") -> Path:
    path = Path(folder) / f"lib{name}.so"
    subprocess.run(["cc", "-O2", "-fomit-frame-pointer", "-shared", "-fPIC", "-o", path,
                    ROOT / f"tests/java/{name}.c"], check=True)
    return path


def start(scope: ExitStack, jdk: Jdk, library: Path, mode: str, flags: tuple = (),
          main: str = "NativeLeaks", **popen: object) -> Process:
    """Returns the JVM once it has warmed up."""
    jvm = scope.enter_context(Process(
        [jdk.java, *flags, f"-Dlibrary={library}", "-cp", CLASSES, main, mode], **popen))
    jvm.expect(jvm.stdout, lambda line: line == "ready")
    return jvm


def examine(jvm: Process, seconds: int) -> Records:
    return records("memory", "--duration", f"{seconds}s", "--holders", "never", jvm.pid)


def first_part(seen: Records) -> str | None:
    """Leaves out the Java heap, whose pages become resident as the program first uses them."""
    return next((growth["part"] for growth in seen.of("memory_growth")
                 if growth["part"] != "heap"), None)


def first_stack(seen: Records) -> list[str]:
    return next((growth["frames"] for growth in seen.of("memory_growth")
                 if growth.get("frames")), [])


def answers(seen: Records) -> list[str]:
    return [answer["id"] for answer in seen.of("memory_answer")]


def judge(mode: str, seen: Records, method: str | None = None) -> dict[str, bool]:
    """What was found right. `method` replaces that of NativeLeaks."""
    leak = next((leak for leak in LEAKS if leak.mode == mode), None)
    if leak:
        return {"the part": first_part(seen) == leak.part,
                "the method": (method or leak.method) in first_stack(seen),
                "the answer": answers(seen)[0] == leak.answer}
    verdicts = {"no leak": not {leak.answer for leak in LEAKS} & set(answers(seen))}
    if mode == "fragmentation":
        verdicts["the answer"] = answers(seen)[0] == "fragmentation"
    return verdicts


def describe(seen: Records) -> str:
    return f"{answers(seen)}, {first_part(seen)}, {first_stack(seen)}"
