# SPDX-License-Identifier: MIT
"""`memory --duration` on each kind of native leak, beside code that frees twenty times as much."""
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

import jdks
import native_leaks
from native_leaks import LEAKS, MODES, describe, judge

pytestmark = pytest.mark.root

FLAGS = ("-XX:+UseG1GC", "-Xmx256m", "-XX:TieredStopAtLevel=1")
SECONDS = (6, 12, 20)
LEAKING = {leak.mode for leak in LEAKS}


def examine(library, mode):
    """On a loaded machine a short run can be inconclusive, so a leak gets longer ones too."""
    with ExitStack() as scope:
        jvm = native_leaks.start(scope, jdks.default(), library, mode, FLAGS)
        for seconds in SECONDS:
            seen = native_leaks.examine(jvm, seconds)
            if mode not in LEAKING or all(judge(mode, seen).values()):
                break
    return seen


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    """The modes run side by side, as each is mostly idle."""
    library = native_leaks.build_library(tmp_path_factory.mktemp("jni"))
    with ThreadPoolExecutor(len(MODES)) as pool:
        return dict(zip(MODES, pool.map(lambda mode: examine(library, mode), MODES)))


@pytest.mark.parametrize("mode", MODES)
def test_the_part_the_method_and_the_answer_are_right(seen, mode):
    wrong = [what for what, is_right in judge(mode, seen[mode]).items() if not is_right]
    assert not wrong, describe(seen[mode])


def test_a_library_without_frame_pointers_is_unwound(seen):
    native = next(site["native"] for site in seen["jni"].of("memory_growth") if site.get("frames"))
    assert [name for name in native if "block_" in name or "Java_" in name] == [
        "block_reserve", "block_create", "Java_NativeBlocks_allocate"]
