# SPDX-License-Identifier: MIT
"""Debian's own kernels under qemu, one for each way of attaching."""
import re
import shutil
import subprocess
from collections import defaultdict
from pathlib import Path

import pytest

import jdks
from daemon import Metrics
from jgctop import Records
from paths import CLASSES, ROOT

KERNELS = {"linux-image-cloud-amd64": "perf", "linux-image-6.12-cloud-amd64": "link"}
CACHE = ROOT / "build/kernels"
SYS_ADMIN = 1 << 21


def run(*command, **options):
    return subprocess.run([*map(str, command)], check=True, capture_output=True, text=True,
                          errors="replace", **options).stdout


def kernel_of(package):
    folder = CACHE / package
    if not list(folder.glob("boot/vmlinuz-*")):
        folder.mkdir(parents=True, exist_ok=True)
        image = re.search(r"Depends: (linux-image\S+)", run("apt-cache", "depends", package))[1]
        run("apt-get", "download", image, cwd=folder)
        run("dpkg-deb", "-x", next(folder.glob("*.deb")), folder)
    return next(folder.glob("boot/vmlinuz-*"))


@pytest.fixture(scope="module")
def initramfs(tmp_path_factory):
    root = tmp_path_factory.mktemp("root")
    jdks.default().run("jlink", "--add-modules", "jdk.management", "--output", root / "runtime")
    shutil.copytree(CLASSES, root / "classes")
    libraries = run("ldd", root / "runtime/bin/java", root / "runtime/lib/server/libjvm.so")
    for path in {"/bin/busybox", *re.findall(r"\s(/(?:usr/)?lib\S+) \(", libraries)}:
        (root / path[1:]).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, root / path[1:])
    for name in ("proc", "sys", "dev", "tmp", "etc"):
        (root / name).mkdir()
    (root / "etc/passwd").write_text("root:x:0:0::/:/bin/sh\n")
    shutil.copy(ROOT / "build/static/jgctop", root)
    shutil.copy(Path(__file__).with_name("init"), root)
    run("sh", "-c", "find . | cpio -o -H newc > ../initramfs", cwd=root)
    return root.parent / "initramfs"


@pytest.fixture(scope="module", params=KERNELS)
def package(request):
    return request.param


@pytest.fixture(scope="module")
def results(initramfs, package):
    console = run("qemu-system-x86_64", "-accel", "tcg", "-cpu", "qemu64", "-smp", 2,
                  "-m", "1500M", "-nographic", "-nic", "none", "-no-reboot", "-kernel",
                  kernel_of(package), "-initrd", initramfs, "-append",
                  "console=ttyS0 quiet panic=-1", stdin=subprocess.DEVNULL, timeout=600)
    results = defaultdict(list)
    for name, line in re.findall(r"RESULT (\w+) (.*?)\r?$", console, re.MULTILINE):
        results[name].append(line)
    assert results, console[-3000:]
    return results


def test_a_jvm_is_watched(results, package):
    before, after = (int(line.split()[1]) for line in results["out"][1:])
    seen, top = Records(results["watch"]), Records(results["top"])
    assert (seen[0]["source"], seen[0]["attach"]) == ("usdt", KERNELS[package]), seen[0]["remark"]
    assert seen.summary["young"] == after - before >= 20
    assert Records(results["alloc"]).of("alloc")[0]["class"] == "byte[]"
    assert (top.of("sample")[0]["memory_limit"], top.of("sample")[0]["cpu_quota"]) == (700 << 20,
                                                                                       1.5)
    assert Records(results["stacks"]).summary["truncated"] == 0
    assert "Reference Handler" in [thread["name"] for thread in top.of("thread")]
    assert Metrics("\n".join(results["metrics"])).sum("jgctop_gc_pause_seconds_count",
                                                      unit="shop.service") == after - before
    assert bool(int(results["capabilities"][0].split()[1], 16)
                & SYS_ADMIN) == (KERNELS[package] == "perf")


def test_how_a_reaped_jvm_ended_is_known(results):
    def ending(record):
        return record["ending"], record["exit_status"], record["signal"]

    watched = [ending(Records(results[name]).summary) for name in ("term", "kill", "oom")]
    assert ending(Records(results["watch"]).summary) == ("exit", 7, None)
    assert watched[:2] == [("exit", 143, None), ("signal", None, 9)]
    assert watched[2][0] == "oom_killed"
    assert [ending(summary) for summary in Records(results["recorded"])] == watched
    assert sorted(dump["ending"] for dump in Records(results["dumps"])) == [
        "exit", "oom_killed", "signal"]
