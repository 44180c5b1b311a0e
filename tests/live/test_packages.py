# SPDX-License-Identifier: MIT
"""What is installed, in each of its forms."""
import re
import subprocess

import pytest
import yaml

from jgctop import output, watch
from jvm import TINY_COLLECTIONS, Jvm
from paths import JGCTOP, ROOT


def run(*command, **options):
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    return done.stdout + done.stderr


def check_it_watches(scope, jdk, program, folder):
    jvm = Jvm(scope, jdk, TINY_COLLECTIONS)
    jgctop = watch(scope, jvm, "--json", program=program, cwd=folder, env=dict(PATH=""))
    count = jvm.churn(3)
    seen = jgctop.interrupt().records()
    assert (seen[0]["source"], seen[0]["user"], seen.summary["young"]) == (jdk.sources[0], "root",
                                                                           count)


def commands():
    return re.findall(r"^  (\w+) ", "\n".join(output("--help")), re.MULTILINE)


@pytest.mark.root
def test_install_honours_prefix_and_destdir(scope, jdk, tmp_path):
    run("make", "-C", ROOT, "install", "PREFIX=/opt/j", f"DESTDIR={tmp_path}/to")
    check_it_watches(scope, jdk, tmp_path / "to/opt/j/bin/jgctop", tmp_path)
    unit = tmp_path / "to/opt/j/lib/systemd/system/jgctop.service"
    assert "ExecStart=/opt/j/bin/jgctop serve" in unit.read_text()
    unit.write_text(unit.read_text().replace("/opt/j/bin/jgctop", str(JGCTOP)))
    assert run("systemd-analyze", "verify", "--man=no", unit) == ""
    run("systemd-analyze", "security", "--offline=true", "--threshold=45", unit)
    run("make", "-C", ROOT, "uninstall", "PREFIX=/opt/j", f"DESTDIR={tmp_path}/to")
    assert not [path for path in (tmp_path / "to").rglob("*") if path.is_file()]


@pytest.mark.root
def test_the_deb_is_lintian_clean_and_works(scope, jdk, tmp_path):
    run("make", "-C", ROOT, "deb")
    [deb] = (ROOT / "build").glob("jgctop_*.deb")
    run("lintian", "--allow-root", "--fail-on", "error,warning", deb)
    run("dpkg-deb", "-x", deb, tmp_path)
    check_it_watches(scope, jdk, tmp_path / "usr/bin/jgctop", tmp_path)
    assert output("--version")[0].split()[1] in deb.name


@pytest.mark.root
def test_the_static_program_needs_no_library(scope, jdk, tmp_path):
    run("make", "-C", ROOT, "static")
    assert "NEEDED" not in run("readelf", "-d", ROOT / "build/static/jgctop")
    check_it_watches(scope, jdk, ROOT / "build/static/jgctop", tmp_path)


def test_manual_and_completion_hold_every_option_of_the_help(tmp_path):
    (tmp_path / "jgctop.1").write_text("\n".join(output("help", "man")))
    manual = run("man", "--warnings", "-l", tmp_path / "jgctop.1")
    assert "warning" not in manual.replace("warnings", "")
    for command in commands():
        options = set(
            re.findall(r"^ .{4} (--[\w-]+)", "\n".join(output(command, "--help")), re.MULTILINE))
        offered = run(
            "bash", "-c", f'eval "$({JGCTOP} help bash)"; COMP_WORDS=(jgctop {command} --); '
            f'COMP_CWORD=2; _jgctop {JGCTOP}; echo "${{COMPREPLY[@]}}"')
        assert set(offered.split()) == options and all(option in manual for option in options)


def test_the_daemonsets_arguments_are_ours():
    pod = yaml.safe_load((ROOT / "deploy/daemonset.yaml").read_text())["spec"]["template"]["spec"]
    assert pod["hostPID"]
    assert output(*pod["containers"][0]["args"], "--dry-run", "--match", "no JVM has this") == []
