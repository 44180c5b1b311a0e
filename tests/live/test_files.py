# SPDX-License-Identifier: MIT
"""What root writes reaches no other user, whatever was put at its path beforehand."""
import os
import pwd
import stat

import pytest

from jgctop import Jgctop, complaint, output
from paths import ROOT

pytestmark = pytest.mark.root

RECORDING = ROOT / "tests/data/version-1.jgc"
NOBODY = pwd.getpwnam("nobody").pw_uid
WRITERS = pytest.mark.parametrize("command", ("info", "record", "report"))


@pytest.fixture
def shared(tmp_path):
    """A folder like /tmp."""
    tmp_path.chmod(0o1777)
    return tmp_path


def give_away(path):
    os.lchown(path, NOBODY, -1)
    return path


def owner_and_mode(path):
    return path.stat().st_uid, stat.S_IMODE(path.stat().st_mode)


@WRITERS
@pytest.mark.parametrize("make", (lambda path: path.touch(0o600), os.mkfifo), ids=("file", "fifo"))
def test_another_users_file_is_refused(scope, shared, command, make):
    make(shared / "out")
    path = give_away(shared / "out")
    assert "another user" in complaint(Jgctop(scope, command, "-o", path, RECORDING))
    assert path.stat().st_size == 0 and list(shared.iterdir()) == [path]


@WRITERS
@pytest.mark.parametrize("how", ("theirs", "readable", "hard link"))
def test_a_file_that_others_may_have_open_is_replaced(shared, command, how):
    path = shared / "out"
    path.touch(0o600)
    if how == "hard link":
        os.link(path, shared / "other")
    elif how == "readable":
        path.chmod(0o644)
    else:
        give_away(path)
    with open(path, "rb") as opened_before:
        output(command, *(["--force"] if how == "theirs" else []), "-o", path, RECORDING)
        assert opened_before.read() == b""
    assert path.stat().st_size and owner_and_mode(path) == (0, 0o600)
    assert not list(shared.glob(".*"))


def test_a_file_of_sudos_caller_stays_theirs(shared):
    (shared / "out").touch(0o644)
    path = give_away(shared / "out")
    output("info", "-o", path, RECORDING, env={"SUDO_UID": str(NOBODY)})
    assert path.stat().st_size and owner_and_mode(path) == (NOBODY, 0o600)


def test_only_our_own_links_are_followed_on_the_way(scope, shared):
    (shared / "target").mkdir()
    (shared / "ours").symlink_to("target")
    (shared / "theirs").symlink_to(shared / "target")
    (shared / "indirect").symlink_to(give_away(shared / "theirs"))
    (shared / "loop").symlink_to("loop")
    for link in ("theirs", "indirect"):
        for arguments in (("-o", shared / link / "out"),
                          ("-o", shared / "out", "--dir", shared / link / "dumps")):
            assert "another user" in complaint(Jgctop(scope, "record", *arguments, RECORDING))
    assert "links" in complaint(Jgctop(scope, "info", "-o", shared / "loop/out", RECORDING))
    assert not list((shared / "target").iterdir())
    output("info", "-o", f"/proc/self/root{shared}/ours/../ours//out", RECORDING)
    assert (shared / "target/out").stat().st_size
    assert output("info", "-o", "/dev/null", RECORDING) == []


def test_another_users_folder_takes_no_dumps_and_no_histories(scope, shared):
    for name in ("dumps", "history"):
        (shared / name).mkdir()
        give_away(shared / name)
    serve = ("serve", "--match", shared, "--listen", "127.0.0.1:0", "--duration", "1s", "--dir")
    for arguments in ((*serve, shared / "dumps"), (*serve, shared),
                      ("record", "-o", shared / "out", "--dir", shared / "dumps", RECORDING)):
        assert "another user" in complaint(Jgctop(scope, *arguments))
    assert not list(shared.glob("*/*"))
