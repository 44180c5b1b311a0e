# SPDX-License-Identifier: MIT
"""A command whose output nobody reads can still be ended."""
import signal
import subprocess
from pathlib import Path

from paths import JGCTOP, ROOT
from process import until


def test_sigterm_ends_a_command_that_is_blocked_on_a_full_pipe():
    with subprocess.Popen([JGCTOP, "watch", "--json", ROOT / "tests/data/version-1.jgc"],
                          stdout=subprocess.PIPE, pipesize=4096) as jgctop:
        until(lambda: "pipe" in Path(f"/proc/{jgctop.pid}/wchan").read_text(), "it to block")
        jgctop.terminate()
        assert jgctop.wait(60) == -signal.SIGTERM
