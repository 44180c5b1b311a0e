# SPDX-License-Identifier: MIT
"""The report's page, in Chromium."""
import subprocess
from urllib.parse import quote

import pytest
from selenium.webdriver import ActionChains

from jgctop import output, records
from jvm import Jvm
from paths import ROOT, TOOLS

RECORDING = ROOT / "tests/data/version-1.jgc"
PLOTS = "document.querySelector('.charts').plots"
RANGES = f"{PLOTS}.map(plot => [plot.scales.x.min, plot.scales.x.max])"


def page_of(tmp_path, *arguments):
    output("report", "-o", tmp_path / "page.html", *arguments)
    return tmp_path / "page.html"


def test_findings_come_first_and_nothing_is_loaded(browser, tmp_path):
    browser.show(page_of(tmp_path, RECORDING))
    assert [title.text for title in browser.all("h2")] == [
        "Findings", "Charts", "Summary", "What led to each failure", "Promoted classes",
        "Allocated classes", "Humongous, direct-to-old and GC-triggering allocations",
        "Allocation by thread", "Busiest threads",
        "Flags that differ from their defaults"]
    assert [item.get_attribute("data-id") for item in browser.all(".finding")] == \
        [finding["id"] for finding in records("report", RECORDING).of("finding")]
    assert "The JVM expected to promote" in browser.all(".failures")[0].text
    assert len(browser.all("figure canvas")) == 9
    assert browser.value("performance.getEntriesByType('resource')") == []


def test_charts_and_tables_share_one_named_time_zone(browser, tmp_path):
    output("report", "-o", tmp_path / "page.html", RECORDING, env=dict(TZ="IST-5:30"))
    browser.execute_cdp_cmd("Emulation.setTimezoneOverride", dict(timezoneId="America/New_York"))
    browser.show(tmp_path / "page.html")
    browser.execute_cdp_cmd("Emulation.setTimezoneOverride", dict(timezoneId=""))
    plot = f"{PLOTS}[1]"
    in_chart = browser.value(f"{plot}.data[0].map(time => {plot}.series[0].value(null, time))")
    assert in_chart[0].startswith("17:53:1")
    assert browser.all(".failures td")[0].text[:10] in [time[:10] for time in in_chart]
    assert "IST (UTC+05:30)" in browser.all(".charts p")[0].text


def test_charts_follow_a_change_of_the_clocks(browser, tmp_path):
    (tmp_path / "gc.log").write_text("".join(
        f"[2024-03-10T{hour:02}:30:00.001+0000][{hour * 3600}.001s][gc] GC({hour}) Pause Young "
        "(Allocation Failure) 20M->4M(64M) 1.000ms\n" for hour in (5, 6, 7, 8)))
    output("report", "-o", tmp_path / "page.html", tmp_path / "gc.log",
           env=dict(TZ="EST5EDT,M3.2.0,M11.1.0"))
    browser.show(tmp_path / "page.html")
    plot = f"{PLOTS}[1]"
    assert browser.value(f"{plot}.data[0].map(time => {plot}.series[0].value(null, time))") == [
        "00:30:00.000", "01:30:00.000", "03:30:00.000", "04:30:00.000"]
    assert "EST (UTC-05:00) and EDT (UTC-04:00)" in browser.all(".charts p")[0].text


def test_zooming_one_chart_zooms_them_all(browser, tmp_path):
    browser.show(page_of(tmp_path, RECORDING), height=1600)
    whole = browser.value(RANGES)
    ActionChains(browser).drag_and_drop_by_offset(browser.all(".u-over")[1], 100, 0).perform()
    browser.settle()
    zoomed = browser.value(RANGES)
    assert zoomed == [zoomed[0]] * len(whole)
    assert 0.1 < (zoomed[0][1] - zoomed[0][0]) / (whole[0][1] - whole[0][0]) < 0.3
    browser.all(".charts button")[0].click()
    browser.settle()
    assert browser.value(RANGES) == whole


def test_it_fits_a_narrow_window_and_has_a_dark_side(browser, tmp_path):
    page, papers = page_of(tmp_path, RECORDING), set()
    for scheme in ("light", "dark"):
        browser.show(page, width=360, scheme=scheme)
        assert browser.value("document.documentElement.scrollWidth") == 360
        papers.add(browser.value("getComputedStyle(document.body).backgroundColor"))
    assert len(papers) == 2


@pytest.mark.root
def test_markup_in_a_name_stays_text(scope, jdk, browser, tmp_path):
    name = '</script></td><img src=x onerror="window.hacked=1">&amp;'
    jvm = Jvm(scope, jdk, first=[f"allocate 50 {quote(name)}"])
    browser.show(page_of(tmp_path, "--alloc", "--interval", "200ms", "--duration", "700ms",
                         jvm.pid))
    assert name in [cell.text for cell in browser.all("td.name")]
    assert not browser.all("img") and not browser.value("window.hacked")


def test_a_million_collections_make_a_small_page_that_keeps_the_spike(browser, tmp_path):
    subprocess.run([TOOLS / "multiply", RECORDING, tmp_path / "long.jgc", "1000000"], check=True)
    page = page_of(tmp_path, tmp_path / "long.jgc")
    assert page.stat().st_size < 5_000_000
    browser.show(page)
    assert browser.value(f"Math.max(...{PLOTS}[1].data.slice(1).flat())") == 9e9
