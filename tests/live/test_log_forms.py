# SPDX-License-Identifier: MIT
"""A log gives the same collections whatever has wrapped, prefixed, packed or encoded it."""
import bz2
import gzip
import io
import json
import lzma
import re
import subprocess
import tarfile
import zipfile
from contextlib import ExitStack
from datetime import datetime, timedelta, timezone

import pytest

import jdks
from jgctop import Jgctop, Records, complaint, records
from jvm import Jvm
from paths import JGCTOP

START = datetime.now(timezone.utc).replace(microsecond=0) - timedelta(days=2)
NOISE = ['{"level":"INFO","message":"order [7] shipped"}', "12:00:01 [main] INFO Shop - ready"]


def pause(n):
    return f"GC({n}) Pause Young (Normal) (G1 Evacuation Pause) {n + 9}M->3M(9999M) 100.000ms"


def timed(count, decorate=lambda second: f"[{second}.000s][info][gc] "):
    """A log as (second, line), with a collection that ends at each second."""
    messages = ["Using G1", *map(pause, range(count))]
    return [(second, decorate(second) + message) for second, message in enumerate(messages)]


def text(count, first=0):
    return "".join(line + "\n" for _, line in timed(count)[first:]).encode()


def iso(time):
    return f"{time:%Y-%m-%dT%H:%M:%S.%f}000Z"


def halves(line):
    return line[:len(line) // 2], line[len(line) // 2:]


def docker(time, line):
    first, second = halves(line)
    parts = (first, "stdout"), ("warning\n", "stderr"), (second + "\n", "stdout")
    return "\n".join(json.dumps(dict(log=log, stream=stream, time=iso(time)))
                     for log, stream in parts)


def cri(time, line):
    first, second = halves(line)
    return "\n".join(f"{iso(time)} {part}"
                     for part in (f"stdout P {first}", "stderr F warning", f"stdout F {second}"))


DATED = {
    "docker": docker,
    "cri": cri,
    "timestamps": lambda time, line: f"{iso(time)} {line}",
    "kubectl": lambda time, line: f"[pod/shop-0/app] {iso(time)} {line}",
    "compose": lambda time, line: f"shop-1  | {iso(time)} {line}\ndb-1    | {iso(time)} [ok",
    "journal": lambda time, line: f"{time.astimezone():%b %d %H:%M:%S} Host java[7]: {line}",
    "journal-precise": lambda time, line: f"{time.astimezone():%b %d %T.%f} host java[7]: {line}",
    "journal-iso": lambda time, line: f"{time:%Y-%m-%dT%H:%M:%S%z} host java[7]: {line}",
    "journal-full": lambda time, line: f"{time:%a %Y-%m-%d %H:%M:%S} UTC host java[7]: {line}",
    "journal-unix": lambda time, line: f"{time.timestamp():.6f} host java[7]: {line}",
    "journal-json": lambda time, line: json.dumps(
        dict(MESSAGE=line, _PID="7", __REALTIME_TIMESTAMP=f"{time.timestamp() * 1e6:.0f}")),
    "rsyslog": lambda time, line: f"{time.isoformat()} host shop: {line.strip()}",
    "rfc5424": lambda time, line: f"<14>1 {iso(time)} host java 7 - - {line}",
}
UNDATED = {
    "kubectl-prefix": lambda time, line: f"[pod/shop-0/app] {line}",
    "compose-colour": lambda time, line: f"\033[36mshop_1  |\033[0m {line}",
}


def wrap(form, lines):
    return "".join(form(START + timedelta(seconds=second), line) + "\n"
                   for second, line in lines).encode()


def read(folder, content, *options):
    (folder / "input").write_bytes(content)
    return records("watch", *options, folder / "input")


def piped(content):
    return subprocess.run([JGCTOP, "watch", "--json", "-"], input=content, capture_output=True)


def essence(seen, *ignored):
    return [{key: value for key, value in record.items() if key not in ("remark", *ignored)}
            for record in seen]


@pytest.fixture(scope="module")
def real_logs(tmp_path_factory):
    """A log of G1 in each style that the JDKs here write."""
    logs = []
    for jdk in {jdk.version > 8: jdk for jdk in jdks.installed()}.values():
        path = tmp_path_factory.mktemp("log") / "gc.log"
        flags = ([f"-Xlog:gc*,safepoint:file={path}"] if jdk.version > 8 else
                 [f"-Xloggc:{path}", "-XX:+PrintGCDetails", "-XX:+PrintTenuringDistribution"])
        with ExitStack() as scope:
            jvm = Jvm(scope, jdk, [*jdks.G1.flags, "-Xmx64m", "-Xmn4m", *flags])
            jvm.churn(5)
            jvm.exit()
        logs.append(path)
    return logs


@pytest.mark.parametrize("form", [*DATED, *UNDATED])
def test_prefixed_log_gives_what_the_clean_log_gives(tmp_path, real_logs, form):
    for log in real_logs:
        clean = records("watch", log)
        lines = [(1, line) for line in NOISE + log.read_text().splitlines() + NOISE]
        seen = read(tmp_path, wrap({**DATED, **UNDATED}[form], lines))
        assert clean.summary["young"] >= 5 and clean[0]["version"]
        assert essence(seen, "time") == essence(clean, "time")


@pytest.mark.parametrize("form", DATED)
@pytest.mark.parametrize("decorators", ["", "[{}.000s][info][gc] "])
def test_the_prefix_is_the_clock(tmp_path, form, decorators):
    seen = read(tmp_path, wrap(DATED[form], timed(9, decorators.format)))
    assert essence(seen, "time") == essence(read(tmp_path, text(9)), "time")
    assert seen.collections()[0]["time"] == f"{START:%Y-%m-%dT%H:%M:%S}.900000Z"


def test_log_with_dates_alone_gives_what_uptimes_give(tmp_path):
    lines = timed(30, lambda second: f"[{START + timedelta(seconds=second):%FT%T}.000+0000][gc] ")
    seen = read(tmp_path, wrap(lambda time, line: line, lines))
    assert essence(seen, "time") == essence(read(tmp_path, text(30)), "time")
    assert seen.summary["gc_percent"] == pytest.approx(10)


def test_window_may_be_given_as_uptimes(tmp_path):
    for content in (text(30) + text(5), wrap(docker, timed(30))):
        seen = read(tmp_path, content, "--from", "20s", "--to", "25s")
        assert [gc["before"]["heap"] >> 20 for gc in seen.collections()] == [29, 30, 31, 32, 33]


def test_jvms_that_share_a_log_are_read_apart(tmp_path):
    counts = {"a-1": 3, "b-1": 5, "c-1": 4}
    lines = [(second, f"{name}  | {line}") for name, count in counts.items()
             for second, line in timed(count)]
    mixed = wrap(lambda time, line: line, sorted(lines, key=lambda entry: entry[0]))
    seen = read(tmp_path, mixed)
    assert [summary["young"] for summary in seen.of("summary")] == [3, 5, 4]
    assert "b-1" in seen.of("jvm")[1]["remark"]
    refused = piped(mixed)
    assert refused.returncode == 1 and b"mixes the lines of" in refused.stderr
    in_turn = Records(piped(wrap(lambda time, line: line, lines)).stdout.splitlines())
    assert essence(in_turn) == essence(seen)


def rotated_set():
    lines = text(3000).splitlines(keepends=True)
    return {"logs/gc.log": b"".join(lines[2000:]), "logs/notes.txt": b"no log\n", "logs/empty": b"",
            "logs/gc.log.2.gz": gzip.compress(b"".join(lines[:1000])),
            "logs/gc.log.1": b"".join(lines[1000:2000])}


def tar(files, compression=""):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=f"w:{compression}") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def zstd(content):
    return subprocess.run(["zstd", "-c"], input=content, capture_output=True, check=True).stdout


PACKED = {
    "gzip": lambda: gzip.compress(text(3000)),
    "xz": lambda: lzma.compress(text(3000)),
    "bzip2": lambda: bz2.compress(text(3000)),
    "zstd": lambda: zstd(text(3000)),
    "zip": lambda: zipped(rotated_set()),
    "tar": lambda: tar(rotated_set()),
    "tar.gz": lambda: tar(rotated_set(), "gz"),
    "tar.zst": lambda: zstd(tar(rotated_set())),
}
ENCODED = {
    "utf-16-le": lambda: ("\ufeff\U0001f600\r\n" + text(3000).decode()).encode("utf-16-le"),
    "utf-16-be": lambda: ("\ufeff" + text(3000).decode()).encode("utf-16-be"),
    "bom-crlf": lambda: b"\xef\xbb\xbf" + text(3000).replace(b"\n", b"\r\n"),
    "hole": lambda: bytes(100_000) + text(3000),
}


@pytest.mark.parametrize("form", [*PACKED, *ENCODED])
def test_packed_log_gives_what_the_clean_log_gives(tmp_path, form):
    content = {**PACKED, **ENCODED}[form]()
    clean = read(tmp_path, text(3000))
    assert read(tmp_path, content) == clean
    assert Records(piped(content).stdout.splitlines()) == clean


@pytest.mark.parametrize("form", PACKED)
@pytest.mark.parametrize("damage", ["cut", "flipped"])
def test_damaged_file_is_an_error_or_a_loss(scope, tmp_path, form, damage):
    content = bytearray(PACKED[form]())
    if damage == "cut":
        del content[len(content) * 3 // 4:]
    else:
        # A plain tar has checksums of its headers alone.
        content[content.index(b"logs/empty") if form == "tar" else len(content) * 3 // 4] ^= 0x55
    (tmp_path / "input").write_bytes(content)
    jgctop = Jgctop(scope, "watch", "--json", tmp_path / "input")
    if jgctop.wait():
        assert re.search("cannot unpack .*input", jgctop.stderr.all()[0])
    else:
        assert any(summary["lost"] for summary in jgctop.records().of("summary"))


@pytest.mark.parametrize("inside, outside", [
    (bytes, bytes),
    (lambda log: tar({"gc.log": log}), bytes),
    (bytes, lambda packed: tar({"gc.log.gz": packed}, "gz")),
    (bytes, lambda packed: zipped({"gc.log.gz": packed})),
], ids=["alone", "around-tar", "in-tar", "in-zip"])
def test_wrong_gzip_crc_is_a_loss(tmp_path, inside, outside):
    """libarchive's gzip filter would not notice it."""
    plain = inside(text(3000))
    content = bytearray(b"".join(map(gzip.compress, halves(plain))))
    assert read(tmp_path, outside(content + bytes(100))) == read(tmp_path, text(3000))
    content[-8] ^= 1
    assert sum(summary["lost"] for summary in read(tmp_path, outside(content)).of("summary")) > 0


@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["tar", "tar.gz"])
@pytest.mark.parametrize("start, end", [(0, 1), (148, 156), (257, 265), (0, 512)],
                         ids=["name", "checksum", "magic", "all"])
def test_tar_with_damaged_first_header_is_not_read_as_text(scope, tmp_path, pack, start, end):
    content = bytearray(tar({"gc.log.1": text(9), "gc.log": text(20, 10)} if end == 512
                            else {"gc.log": text(20)}))
    content[start:end] = b"x" * (end - start)
    (tmp_path / "input").write_bytes(pack(content))
    assert "first header is damaged" in complaint(Jgctop(scope, "report", tmp_path / "input"))
    assert b"first header is damaged" in piped(pack(content)).stderr


@pytest.mark.parametrize("content, words", [
    (lambda: zipped({"notes.txt": b"no log\n"}), "holds no GC log"),
    (lambda: zstd(bytes(64 << 20)) * 20, "unpacks to over"),
    (lambda: b"started\nshop app " + pause(0).encode(), "line 2 is not understood"),
])
def test_refusal_names_its_cause(scope, tmp_path, content, words):
    (tmp_path / "input").write_bytes(content())
    assert words in complaint(Jgctop(scope, "report", tmp_path / "input"))


def test_a_stamp_that_goes_back_across_from_loses_nothing_before_it(tmp_path):
    log = tmp_path / "gc.log"
    log.write_text("[0.001s][info][gc] Using Serial\n" + "".join(
        f"[{end:.3f}s][info][gc] GC({i}) Pause Young (Allocation Failure) 30M->10M(64M) 1.000ms\n"
        for i, end in enumerate((1, 2.002, 2, 3))))
    summary = records("watch", "--summary", "--from", "2s", log).summary
    assert (summary["young"], summary["allocated"]) == (3, 60 << 20)
