# SPDX-License-Identifier: MIT
"""Fixtures, and the rules for skipping."""
import os
import shutil
import signal
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

import jdks
from browser import open_browser
from paths import CLASSES, JGCTOP

pytest.register_assert_rewrite("compare")
# Under nohup, or in a script's background, every child would ignore these.
signal.signal(signal.SIGHUP, signal.SIG_DFL)
signal.signal(signal.SIGQUIT, signal.SIG_DFL)
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_modifyitems(items):
    if os.geteuid() != 0:
        for item in items:
            if item.get_closest_marker("root"):
                item.add_marker(
                    pytest.mark.skip(reason="BPF and namespaces need root: sudo make test"))


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    report = (yield).get_result()
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome = "failed"
        report.longrepr = f"CI allows no skipped test: {report.longrepr}"


def pytest_terminal_summary(terminalreporter):
    for jdk in jdks.installed():
        ways = "left out: libjvm.so is stripped" if jdk.is_stripped else ", ".join(jdk.sources)
        terminalreporter.line(f"{jdk}: {jdk.java} ({ways})")


@pytest.fixture
def scope():
    """Ends the processes of a test along with it."""
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def jdk():
    return jdks.default()


@pytest.fixture(scope="session")
def public_build():
    """A copy of the build that any user can read, as the checkout may be private."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copytree(CLASSES, folder / "java")
        shutil.copy(JGCTOP, folder / "jgctop")
        for path in (folder, *folder.rglob("*")):
            path.chmod(0o755)
        yield folder


@pytest.fixture(scope="session")
def browser():
    with open_browser() as opened:
        yield opened
