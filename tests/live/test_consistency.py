# SPDX-License-Identifier: MIT
"""Properties of jgctop's figures, over every kind of input and output.

JGCTOP_EXTRA_INPUTS adds the logs, recordings and scenarios in folders, separated by colons.
"""
import functools
import os
import re
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

import jdks
import recipes
from jgctop import Jgctop, Records, output, records
from jvm import Jvm
from paths import JGCTOP, ROOT
from printed import COLLECTION_ROW, FIGURE, Page, adds_up, amount, prose, rounded
from process import environment, until

MB = 1 << 20
SECOND = 10 ** 9
KINDS = dict(young="young", mixed="mixed", full="full", pause="pauses", cycle="cycles")
NOUNS = ("collection|promotion|failure|pause|safepoint|stall|cycle|event|object|threshold|GC|thread"
         "|guarantee|region|sample|OutOfMemoryError")
ADJECTIVES = ("young|mixed|full|long|other|more|concurrent|degenerated|tenuring|evacuation"
              "|promotion|allocation|old gen")


class Outputs:
    """What each command makes of one input. A command that refuses it has no lines."""

    def __init__(self, path, folder):
        self.path = path
        self.watch = "simulate" if path.suffix == ".scenario" else "watch"
        self._page = folder / f"{path.name}.html"

    @functools.cache
    def lines(self, *command):
        done = subprocess.run([JGCTOP, *command, self.path], capture_output=True, text=True,
                              env=environment())
        assert done.returncode in (0, 1, 2), done.stderr
        return [] if done.returncode else done.stdout.splitlines()

    @functools.cache
    def runs(self, command):
        """Returns the records of each run of a JVM."""
        lines = self.lines(command, "--json")
        starts = [i for i, line in enumerate(lines) if line.startswith('{"type":"jvm"')]
        return [Records(lines[i:j]) for i, j in zip(starts, [*starts[1:], None])]

    @functools.cached_property
    def page(self):
        return Page(self._page) if self.lines("report", "-o", self._page) else None

    @functools.cached_property
    def texts(self):
        commands = [(self.watch,), (self.watch, "--explain"), ("report",), ("top", "--batch"),
                    ("tune",)]
        texts = {" ".join(command): prose(self.lines(*command)) for command in commands}
        texts["page"] = self.page.prose if self.page else ""
        texts["JSON"] = " ".join(
            value for command in (self.watch, "report") for run in self.runs(command)
            for record in run for value in record.values() if isinstance(value, str))
        return texts

    def find(self, pattern):
        """Yields each match in each text, and its surroundings for a failure's message."""
        for name, text in self.texts.items():
            for match in re.finditer(pattern, text):
                yield match, f"{name}: {text[max(match.start() - 60, 0):match.end() + 40]}"

    def assert_absent(self, pattern):
        for _, where in self.find(pattern):
            pytest.fail(where)


def log_flags(jdk, path):
    """A log in full and, where the JDK can write two, one with only totals and no times."""
    if jdk.version == 8:
        return [f"-Xloggc:{path.with_suffix('.log')}", "-XX:+PrintGCDetails",
                "-XX:+PrintTenuringDistribution", "-XX:+PrintGCApplicationStoppedTime"]
    return [f"-Xlog:gc*,gc+age=trace,safepoint:file={path.with_suffix('.log')}:time,uptime,tags",
            f"-Xlog:gc:file={path.with_suffix('.terse')}:tags"]


@functools.cache
def record_run(jdk, collector, folder):
    """Returns the recording of a short run in trouble. Its other forms lie beside it."""
    path = folder / f"{jdk}-{collector}.jgc"
    heap = recipes.FAILURE_HEAP if collector in jdks.STOPPING else recipes.CONCURRENT_HEAP
    with ExitStack() as scope:
        jvm = Jvm(scope, jdk, (*collector.flags, *heap, *log_flags(jdk, path)))
        sources = {path: jdk.sources[0], path.with_suffix(".counters"): "counters"}
        recorders = [Jgctop(scope, "record", "-o", file, "--source", source, "--interval", "50ms",
                            jvm.pid) for file, source in sources.items()]
        until(lambda: all(file.exists() and file.stat().st_size > 8 for file in sources),
              "the recordings to start")
        if collector in jdks.STOPPING:
            recipes.fail_promotion(jvm)
        else:
            jvm.run("keep live 70000", "garbage 600000")
        jvm.run("gc", "dump-threads")
        jvm.exit()
        for recorder in recorders:
            recorder.text()
    return path


def files():
    folders = [ROOT / "examples", ROOT / "tests/data",
               *map(Path, filter(None, os.environ.get("JGCTOP_EXTRA_INPUTS", "").split(":")))]
    return [pytest.param(path, id=path.name) for folder in folders
            for path in sorted(folder.iterdir())
            if {".scenario", ".jgc", ".log"} & {*path.suffixes}]


def newest_pairs(collectors):
    """Each collector on its newest JDK, and on JDK 8, whose logs are of another form."""
    pairs = sorted(jdks.combinations(collectors), key=lambda pair: pair[0].version)
    return [*{(collector.id, jdk.version == 8): (jdk, collector)
              for jdk, collector in pairs}.values()]


def real_runs():
    return [pytest.param((jdk, collector, suffix), id=f"{jdk}-{collector}{suffix}",
                         marks=pytest.mark.root)
            for jdk, collector in newest_pairs(jdks.STOPPING + jdks.CONCURRENT)
            for suffix in (".jgc", ".counters", ".log", ".terse")[:3 if jdk.version == 8 else 4]]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("consistency")


@pytest.fixture(scope="module", params=files() + real_runs())
def outputs(request, folder):
    path = request.param
    if not isinstance(path, Path):
        jdk, collector, suffix = path
        path = record_run(jdk, collector, folder).with_suffix(suffix)
    outputs = Outputs(path, folder)
    assert outputs.runs(outputs.watch), "the input is refused"
    return outputs


def total(items, key):
    return sum(item[key] or 0 for item in items)


def test_parts_add_up_in_json(outputs):
    for run in outputs.runs(outputs.watch):
        summary, collections = run.summary, run.of("gc")
        for kind, key in KINDS.items():
            assert (summary[key] or 0) == len(run.collections(kind))
        assert (summary["failures"] or 0) == sum(gc["outcome"] == "failed" for gc in collections)
        assert (summary["pause_total_ns"] or 0) == total(collections + run.of("lost"), "pause_ns")
        assert (summary["promoted"] or 0) == total(collections, "promoted") == sum(
            summary.get(f"promoted_{part}") or 0
            for part in ("by_age", "by_overflow", "unattributed"))
        for gc in collections:
            if gc["promoted_by_age"] is not None:
                assert gc["promoted_by_age"] + gc["promoted_by_overflow"] == gc["promoted"], gc
        for stop in run.of("safepoint"):
            parts = sum(stop.get(key) or 0 for key in ("reach_ns", "gc_ns", "other_ns"))
            assert parts == pytest.approx(stop["stopped_ns"], rel=0.02), stop


def test_parts_add_up_in_text(outputs):
    part = rf"(?:up to )?{FIGURE} (?:by age|by survivor overflow|of unknown cause)(?:, )?"
    whole = rf"(?P<whole>{FIGURE})"
    for pattern in (rf"Promotion \S+ \({whole} in all\)(?:;[^.]*?)? (?P<parts>(?:{part})+)",
                    rf"STOPPED for {whole} by [\w' ]+(?P<parts>(?:[:,] [A-Za-z ]+{FIGURE})+)",
                    rf"Resident (?P<parts>heap .*?) = {whole}",
                    rf"CPU {whole}% = (?P<parts>.*?);"):
        for match, where in outputs.find(pattern):
            assert adds_up(re.findall(FIGURE, match["parts"]), match["whole"]), where


def test_a_rate_times_its_time_is_the_amount(outputs):
    for summary in (run.summary for run in outputs.runs(outputs.watch)):
        allocated_ns = summary.get("allocated_ns", summary["elapsed_ns"])
        for rate, ns, key in (("alloc_rate", allocated_ns, "allocated"),
                              ("promotion_rate", summary["elapsed_ns"], "promoted")):
            if summary[rate] is not None:
                assert summary[rate] * ns / SECOND == pytest.approx(summary[key],
                                                                    abs=1 + ns / SECOND)
        if summary["gc_percent"] is not None:
            assert summary["gc_percent"] == pytest.approx(
                100 * summary["pause_total_ns"] / summary["elapsed_ns"], abs=1e-5)
    for label in ("Allocation", "Promotion"):
        for match, where in outputs.find(rf"Summary of ({FIGURE})(?:(?!Summary).)*? {label} [a-z ]*"
                                         rf"({FIGURE})/s \(({FIGURE}) in (all|{FIGURE})"):
            ns, ns_error = amount(match[1] if match[4] == "all" else match[4])
            assert amount(match[2])[0] * ns / SECOND == pytest.approx(
                amount(match[3])[0], rel=0.02 + ns_error / ns), where


def test_charts_agree_with_the_summary(outputs):
    for charts, run in zip(outputs.page.charts if outputs.page else [], outputs.runs("report")):
        work, summary = charts["work"], run.summary
        pauses = [ns for kind in ("young", "full", "other", "failed") for ns in work[kind] if ns]
        assert max(pauses, default=None) == (summary["elapsed_ns"] and summary["pause_max_ns"])
        rates = [(us, rate) for us, rate in zip(work["first"], work["allocRate"])
                 if rate is not None]
        # Merged points keep their highest rate. A gap, and the first interval, have no length.
        if work["merged"] == 1 and len(rates) > 2 and not summary["lost"]:
            area = sum(rate * (us - earlier) / 1e6
                       for (earlier, _), (us, rate) in zip(rates, rates[1:]))
            assert area < 1.5 * summary["allocated"]


def test_no_share_passes_the_whole(outputs):
    for run in outputs.runs(outputs.watch):
        assert (run.summary["gc_percent"] or 0) <= 100
        for forecast in run.of("forecast"):
            assert (forecast["p_failure"] or 0) <= 1 and (forecast["p_full"] or 0) <= 1
    for match, where in outputs.find(r"(?<!CPU )(?<!quota )\b(\d[\d.]*)%(?! (more|longer))"):
        assert float(match[1]) <= 100, where
    for match, where in outputs.find(r"(?<![\d.,])(\d[\d,]*) of (?:the |its )?(\d[\d,]*) [a-z]"):
        assert int(match[1].replace(",", "")) <= int(match[2].replace(",", "")), where


def test_sentences_are_whole(outputs):
    outputs.assert_absent(r"[ (]-([ .,;:)%]|/s|$)|\b(nan|inf)\b|\(null\)| \(\)| [.,;] |%[sd]\b")
    for match, where in outputs.find(rf"(?<![\w.,:-])(?<!JDK )(\d[\d,]*) (?:(?:{ADJECTIVES}) )*"
                                     rf"(?:{NOUNS})(s?)\b(?! (?:{NOUNS}))"):
        assert (match[1] == "1") != bool(match[2]), where


def test_what_cannot_be_seen_is_not_counted_as_none(outputs):
    for run in outputs.runs(outputs.watch):
        if run[0]["source"] == "counters":
            assert [run.summary[key] for key in ("out_of_memory", "long_stops")] == [None, None]
            assert re.search("Anomalies .*cannot see .*OutOfMemoryErrors", outputs.texts["report"])


def test_commands_give_the_same_summary(outputs):
    summaries = [run.summary for run in outputs.runs(outputs.watch)]
    for command in ("report", "top"):
        assert [run.summary for run in outputs.runs(command)] in ([], summaries), command
    for key, pattern in dict(allocated=rf"Allocation [a-z ]*\S+/s \(({FIGURE}) in",
                             promoted=rf"Promotion \S+/s \(({FIGURE}) in",
                             pause_total_ns=rf"Time in GC \S+ \(({FIGURE})\)",
                             pause_max_ns=rf"p99 \S+ max ({FIGURE})").items():
        for match, where in outputs.find(pattern):
            assert rounded(match[1]) in [summary[key] for summary in summaries], where


def test_two_halves_add_up_to_the_whole(outputs):
    [run, *others] = outputs.runs(outputs.watch)
    collections = run.of("gc")
    if others or len(collections) < 10 or not collections[0]["time"]:
        return
    middle = collections[len(collections) // 2]["time"]
    halves = [records("watch", "--summary", option, middle, outputs.path).summary
              for option in ("--to", "--from")]
    for key in ("allocated", "promoted"):
        # The collection in the middle may be in both, with what was allocated during a cycle.
        assert 0 <= total(halves, key) - (run.summary[key] or 0) <= max(
            (gc["before"]["heap"] or 0) + (gc["after"]["heap"] or 0) * (gc["kind"] == "cycle")
            for gc in collections), key


def test_tune_observes_what_the_summary_has(outputs):
    summary = outputs.runs(outputs.watch)[-1].summary
    for observed in Records(outputs.lines("tune", "--json")).of("outlook")[:1]:
        assert observed["young"] == summary["young"] + summary["mixed"]
        for key in ("full", "failures", "promoted", "pause_total_ns", "pause_max_ns"):
            assert observed[key] == summary[key], key
        said = re.search(rf"({FIGURE}) allocated", outputs.texts["tune"])
        assert summary["allocated"] == (said and rounded(said[1]))


def test_a_warning_starts_from_the_room_in_the_row_above_it(outputs):
    room, notes = None, []
    for line in [*outputs.lines(outputs.watch), ""]:
        if line.startswith(" "):
            notes.append(line)
            continue
        named = re.search(rf"WARNING.*?(?:of the|has) ({FIGURE}) of headroom", prose(notes))
        assert not named or room in (named[1], "-"), prose(notes)
        room, notes = line.split()[-1] if COLLECTION_ROW.match(line) else None, []


def test_the_report_has_no_scores(outputs):
    assert not re.search("Forecast|agreed on", outputs.texts["report"] + outputs.texts["page"])


def test_only_an_average_that_was_read_is_the_jvms(outputs):
    jvm = outputs.runs(outputs.watch)[0][0]
    if jvm["collector"] == "g1" or jvm["source"] in ("log", "scenario"):
        outputs.assert_absent("expected to promote|JVM's average")
    if all(run.summary["promoted"] is None for run in outputs.runs(outputs.watch)):
        outputs.assert_absent("promotion had averaged")
    if jvm["source"] == "scenario":
        outputs.assert_absent("agreed")


@pytest.mark.root
@pytest.mark.parametrize("jdk, collector", newest_pairs(jdks.CONCURRENT), ids=str)
def test_allocation_that_cycles_hide_is_not_called_measured(jdk, collector, folder):
    path = record_run(jdk, collector, folder)
    for suffix in (".jgc", ".log", ".terse"):
        summary = records("watch", path.with_suffix(suffix)).summary
        assert summary["allocated_accuracy"] in ("estimate", "lower_bound"), suffix


def test_allocation_under_shenandoah_is_what_the_heap_gained(tmp_path):
    """100M a second: two cycles far apart, a degenerated pause, then cycles without a break."""
    lines, left, left_at = ["[0.010s][info][gc] Using Shenandoah"], 0, 0
    for number, end in enumerate([10, 20, 32, *range(34, 61, 2)]):
        change = f"{left + 100 * (end - left_at)}M->500M(4096M)"
        start = f"[{end - 1.998:.3f}s][info][gc] GC({number})"
        finish = f"[{end:.3f}s][info][gc] GC({number})"
        lines += [f"{finish} Pause Degenerated GC (Mark) {change} 1.000ms"] if end == 32 else [
            f"{start} Concurrent reset 0.100ms", f"{start} Pause Init Mark 0.100ms",
            f"{finish} Concurrent marking 1997.000ms", f"{finish} Pause Final Mark 0.100ms",
            f"{finish} Concurrent cleanup {change} 0.050ms"]
        left, left_at = 500, end
    (tmp_path / "gc.log").write_text("\n".join(lines) + "\n")
    summary = records("watch", tmp_path / "gc.log").summary
    assert summary["allocated"] == 6000 * MB
    assert summary["alloc_rate"] == pytest.approx(100 * MB, rel=0.01)
    output("report", "-o", tmp_path / "page.html", tmp_path / "gc.log")
    rates = [*filter(None, Page(tmp_path / "page.html").charts[0]["work"]["allocRate"])]
    assert rates == pytest.approx([100 * MB] * 17, rel=0.01)
