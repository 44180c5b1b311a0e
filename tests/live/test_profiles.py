# SPDX-License-Identifier: MIT
"""Profiles under overload, and the agreement of their forms: text, JSON, folded stacks, pages."""
import os
import re
import signal
import subprocess
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import pytest

import jdks
from jgctop import attach, output, records
from jvm import Jvm
from paths import CLASSES, JGCTOP
from process import Process, until

pytestmark = pytest.mark.root

RECURSION = """
static volatile long sink;
static void down(int depth) {
    if (depth) down(depth - 1);
    else for (int i = 0; i < 1000000; i++) sink++;
}
void Java_Deep_recurse(void *env, void *class, int depth) { down(depth); }
"""


def deep(scope, threads, *flags, **popen):
    jvm = scope.enter_context(
        Process([jdks.default().java, *flags, "-cp", CLASSES, "Deep", *threads], **popen))
    jvm.expect(jvm.stdout)
    return jvm


def cpu_seconds(jvm):
    """Of each thread, by the scheduler's account."""
    return Counter({
        (task / "comm").read_text().strip(): int((task / "schedstat").read_text().split()[0]) / 1e9
        for task in Path(f"/proc/{jvm.pid}/task").iterdir()})


def run_for(jvm, thread, seconds):
    goal = cpu_seconds(jvm)[thread] + seconds
    until(lambda: cpu_seconds(jvm)[thread] > goal, "the thread's CPU time")


def by_thread(seen):
    samples = Counter()
    for stack in seen.of("stack"):
        samples[stack["name"]] += stack["samples"]
    return samples


def test_an_overloaded_profile_ends_and_favours_no_thread(scope):
    """A sample of the deep thread takes 64 times the room, and more time than there is."""
    jvm = deep(scope, ["descend-1900", "descend-1"], "-Xint")
    profile = attach(scope, "stacks", jvm, "--json", "--duration", "10m", "--hertz", 2000)
    before = cpu_seconds(jvm)
    run_for(jvm, "descend-1900", 1.5)
    jvm.signal(signal.SIGSTOP)
    spent = cpu_seconds(jvm) - before
    seen = profile.interrupt().records()
    samples, summary = by_thread(seen), seen.summary
    assert summary["estimated"] > 0 and samples.total() == summary["samples"]
    assert summary["lost"] == samples["[lost]"]
    assert summary["samples"] == pytest.approx(2000 * spent.total(), rel=0.25)
    assert samples["descend-1900"] / (samples["descend-1900"] + samples["descend-1"]) == \
        pytest.approx(spent["descend-1900"] / spent.total(), abs=0.1)


def test_stacks_that_are_never_whole_hold_up_neither_a_snapshot_nor_a_profile(scope):
    """On one CPU with six threads, jgctop cannot unwind samples as fast as they come."""
    cpu = {min(os.sched_getaffinity(0))}
    pinned = dict(preexec_fn=lambda: os.sched_setaffinity(0, cpu))
    jvm = deep(scope, ["descend-2100"] * 6, "-Xint", **pinned)
    run_for(jvm, "descend-2100", 0.02)
    assert "    (truncated)" in output("stacks", jvm.pid, **pinned)
    summary = records("stacks", "--duration", "1s", "--hertz", 2000, jvm.pid, **pinned).summary
    assert summary["truncated"] > 0.9 * summary["samples"]


def test_samples_that_grew_too_old_to_read_are_counted_as_lost(scope):
    jvm = deep(scope, ["descend-1"], "-Xint")
    profile = attach(scope, "stacks", jvm, "--json", "--duration", "10m")
    profile.signal(signal.SIGSTOP)
    run_for(jvm, "descend-1", 0.9)
    profile.signal(signal.SIGCONT)
    seen = profile.interrupt().records()
    assert seen.summary["lost"] == by_thread(seen)["[lost]"] > 20


def test_native_stacks_keep_their_callers_or_count_as_cut_short(scope, tmp_path):
    library = tmp_path / "librecursion.so"
    subprocess.run(["cc", "-O0", "-shared", "-fPIC", "-o", library, "-xc", "-"], input=RECURSION,
                   text=True, check=True)
    jvm = deep(scope, ["native-100", "native-600"], "-Xint", f"-Dlibrary={library}")
    profile = attach(scope, "stacks", jvm, "--json", "--duration", "10m", "--hertz", 499)
    run_for(jvm, "native-600", 0.2)
    stacks = profile.interrupt().records().of("stack")
    whole, cut = (next(stack for stack in stacks if stack["name"] == name)
                  for name in ("native-100", "native-600"))
    assert whole["native"] == ["down"] * 101 + ["Java_Deep_recurse"] and not whole["truncated"]
    assert cut["truncated"] and cut["frames"] == whole["frames"]


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    """Some 40,000 boxes, nearly all of one sample."""
    path = tmp_path_factory.mktemp("profile") / "branches.jgc"
    with ExitStack() as scope:
        jvm = deep(scope, ["branch-200", "descend-3"], "-Xint")
        record = scope.enter_context(Process([JGCTOP, "record", "--stacks", "-o", path, jvm.pid]))
        until(path.exists, "the recording")
        run_for(jvm, "branch-200", 1.5)
        record.signal(signal.SIGINT)
        assert record.wait() == 0
    return path


def folded_stacks(recording):
    return [(frames.split(";"), int(samples)) for frames, samples in (
        line.rsplit(" ", 1) for line in output("stacks", "--folded", recording))]


def share(stacks, is_wanted):
    return 100 * sum(samples for frames, samples in stacks if any(map(is_wanted, frames))) / sum(
        samples for _, samples in stacks)


def method_rows(lines):
    return [match.groups() for line in lines
            if (match := re.fullmatch(r" *([\d.]+) +([\d.]+|-) +(\S.*)", line))]


def search(browser, term):
    field = browser.all(".flame input")[0]
    field.clear()
    field.send_keys(term)
    return matches(browser)


def matches(browser):
    return float(browser.all(".flame p span")[0].text.split("%")[0])


def click(browser, selector):
    browser.value(f"document.querySelector('{selector}').dispatchEvent(new MouseEvent('click'))")
    browser.settle()


def show(browser, tmp_path, *arguments):
    output("stacks", "-o", tmp_path / "page.html", *arguments)
    browser.show(tmp_path / "page.html")
    return browser.all("article")[0].text


def test_every_form_has_the_same_totals_and_shares(recording, browser, tmp_path):
    folded, text = folded_stacks(recording), output("stacks", recording)
    seen = records("stacks", recording)
    as_json = [(stack["frames"] + stack["native"], stack["samples"]) for stack in seen.of("stack")]
    page = show(browser, tmp_path, recording)
    rows = method_rows(output("stacks", "--all", recording))
    total = seen.summary["samples"]
    assert len({tuple(frames[:i]) for frames, _ in folded for i in range(len(frames))}) > 20000
    assert sum(samples for _, samples in folded) == sum(samples for _, samples in as_json) == total
    assert f"{total:,} samples, " in page and f"{total:,} samples, " in " ".join(text)

    for method in ("Deep.spin", "Deep.left", "Deep.descend"):
        expected = pytest.approx(share(folded, method.__eq__), abs=0.051)
        assert search(browser, method) == expected
        assert share(as_json, method.__eq__) == expected
        assert [float(row[1]) for row in rows if row[2] == method] == [expected]
    assert search(browser, "t") == pytest.approx(
        share(folded, lambda name: "t" in name.lower()), abs=0.051)
    assert method_rows(page.splitlines()) == method_rows(text)

    own = [float(row[0]) for row in method_rows(text)]
    listed = [float(match[1]) for line in text if (match := re.match(r"([\d.]+)%[: ]", line))]
    for parts in (own, listed):
        assert sum(parts) == pytest.approx(100, abs=0.05 * len(parts))
    for row in rows:
        assert float(row[0]) <= float(row[1]) <= 100
    assert not re.search(r"\b1 (samples|other \w+s)\b|-%|\bnan\b", page + "\n".join(text))


def test_a_search_while_zoomed_is_still_of_the_whole(recording, browser, tmp_path):
    show(browser, tmp_path, recording)
    expected = pytest.approx(share(folded_stacks(recording), "Deep.descend".__eq__), abs=0.051)
    click(browser, 'g[name="Deep.branch"]')
    assert not browser.all('g[name="Deep.descend"]')
    assert search(browser, "descend") == expected
    browser.all(".flame button")[0].click()
    assert matches(browser) == expected and browser.all('g[name="Deep.descend"]')


def test_what_is_too_narrow_to_draw_is_named_and_unfolds(recording, browser, tmp_path):
    output("stacks", "-o", tmp_path / "page.html", recording)
    browser.show(tmp_path / "page.html", width=400)
    folded = 'g[name$="narrow frames]"]'
    label = browser.value(f"document.querySelector('{folded} title').textContent")
    count = re.fullmatch(r"\[(\d+) narrow frames\]: \d+ samples, [\d.]+%; click to unfold", label)
    click(browser, folded)
    assert browser.value(f"document.querySelector('{folded}').__data__.children.length") == \
        int(count[1])


def test_a_snapshots_page_counts_threads_and_an_empty_profile_claims_nothing(
        scope, jdk, browser, tmp_path):
    jvm = Jvm(scope, jdk, first=["park 3 asleep", "burn"])
    threads = records("stacks", jvm.pid)
    asleep = next(thread["tid"] for thread in threads if thread["name"] == "asleep")
    page = show(browser, tmp_path, jvm.pid)
    assert "Thread dump" in page and "CPU" not in page and "sample" not in page
    assert re.search(r"\b\d+ threads, ", page)
    assert "1 thread, " in show(browser, tmp_path, "--force", "--tid", asleep, jvm.pid)
    empty = ("--duration", "50ms", "--tid", asleep, jvm.pid)
    for said in (show(browser, tmp_path, "--force", *empty), " ".join(output("stacks", *empty))):
        assert "No sample was taken" in said and "idle" not in said and "%" not in said
