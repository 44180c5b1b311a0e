# SPDX-License-Identifier: MIT
"""Other users, namespaces and control groups, for JVMs and for jgctop itself."""
import ctypes
import errno
import os
import platform
import pwd
import struct
import subprocess
import uuid
from pathlib import Path

from process import until

# Its own pids, mounts and temporary folder, as pid 1.
CONTAINER = ("unshare", "--pid", "--mount", "--fork", "--kill-child", "--mount-proc")
# Seccomp's instructions and verdicts.
LOAD, JUMP_IF, GIVE = 0x20, 0x15, 0x06
FAIL, ALLOW = 0x50000, 0x7fff0000


def as_nobody():
    """Options for Process. Whoever is not root stays who they are."""
    user = pwd.getpwnam("nobody")
    return dict(user=user.pw_uid, group=user.pw_gid, extra_groups=[]) if os.geteuid() == 0 else {}


def with_folder(source, target):
    """A command's start that puts one folder in the place of another, for that command alone."""
    return ("unshare", "--mount", "sh", "-c", 'mount --bind "$0" "$1" && shift && exec "$@"',
            source, target)


def deny_memory():
    """As preexec_fn: process_vm_readv fails, as it does under Yama's ptrace_scope 1."""
    number = {"x86_64": 310, "aarch64": 270}[platform.machine()]
    _filter_calls([(LOAD, 0, 0, 0), (JUMP_IF, 0, 1, number), (GIVE, 0, 0, FAIL | errno.EPERM)])


def deny_pidfd_info():
    """As preexec_fn: the ioctl PIDFD_GET_INFO fails, as it does before Linux 6.13."""
    number = {"x86_64": 16, "aarch64": 29}[platform.machine()]
    second_argument, request = 24, 0xc040ff0b
    _filter_calls([(LOAD, 0, 0, 0), (JUMP_IF, 0, 3, number), (LOAD, 0, 0, second_argument),
                   (JUMP_IF, 0, 1, request), (GIVE, 0, 0, FAIL | errno.ENOTTY)])


def _filter_calls(steps):
    """Installs a seccomp filter, which allows a call that gets past its steps."""
    program = [*steps, (GIVE, 0, 0, ALLOW)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in program))
    libc = ctypes.CDLL(None)
    no_new_privileges, seccomp = 38, 22
    assert libc.prctl(no_new_privileges, 1, 0, 0, 0) == 0
    assert libc.prctl(seccomp, 2, struct.pack("HP", len(program), ctypes.addressof(code))) == 0


def _own_group(controller):
    """Returns our own folder for a controller, and whether it is of version 2."""
    groups = dict(line.split(":", 2)[1:]
                  for line in Path("/proc/self/cgroup").read_text().splitlines())
    for names, path in groups.items():
        if controller in names.split(","):
            return Path("/sys/fs/cgroup", names, path.lstrip("/")), False
    # A version 2 group that holds processes cannot pass its controllers on.
    return Path("/sys/fs/cgroup"), True


class Cgroup:
    """New groups for memory and CPU. Enter the scope before the JVM does."""

    def __init__(self, scope, *names, memory=None, cpus=None):
        top = f"jgctop-test-{uuid.uuid4().hex[:8]}"
        self._folders = []
        for controller in ("memory", "cpu"):
            folder, is_v2 = _own_group(controller)
            for name in (top, *names):
                if is_v2:
                    (folder / "cgroup.subtree_control").write_text(f"+{controller}")
                folder /= name
                if not folder.exists():
                    folder.mkdir()
                    scope.callback(self._remove, folder)
            self._folders.append(folder)
            if controller == "memory" and memory:
                limit = "memory.max" if is_v2 else "memory.limit_in_bytes"
                (folder / limit).write_text(str(memory))
            if controller == "cpu" and cpus:
                quota = "cpu.max" if is_v2 else "cpu.cfs_quota_us"
                (folder / quota).write_text(str(int(cpus * 100000)))

    @staticmethod
    def _remove(folder):
        until(lambda: not (folder / "cgroup.procs").read_text(), "the group to empty")
        folder.rmdir()

    def join(self):
        """As preexec_fn."""
        for folder in self._folders:
            (folder / "cgroup.procs").write_text("0")

    def command(self):
        """A command's start that runs it in the groups."""
        return ("sh", "-c", 'echo 0 > "$0" && echo 0 > "$1" && shift && exec "$@"',
                *(folder / "cgroup.procs" for folder in self._folders))


class Pod(Cgroup):
    """The groups and log folders that a kubelet makes for shop/cart-0, with a container "app"."""

    def __init__(self, scope, folder, **limits):
        uid, container = uuid.uuid4(), uuid.uuid4().hex * 2
        super().__init__(scope, f"kubepods-pod{str(uid).replace('-', '_')}.slice",
                         f"cri-containerd-{container}.scope", **limits)
        (folder / f"log/pods/shop_cart-0_{uid}").mkdir(parents=True)
        (folder / "log/containers").mkdir()
        (folder / f"log/containers/cart-0_shop_app-{container}.log").touch()
        self.node = with_folder(folder / "log", "/var/log")


def stripped_copy(jdk, folder, *options):
    """Returns the flags that run a JDK on a stripped copy of its libjvm."""
    library = jdk.libjvm
    copy = folder / "server"
    copy.mkdir()
    subprocess.run(["strip", *options, "-o", copy / library.name, library], check=True)
    return with_folder(copy, library.parent)
