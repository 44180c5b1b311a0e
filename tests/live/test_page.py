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
        "Allocated classes", "Allocations listed apart", "Allocation by thread", "Busiest threads",
        "Flags that differ from their defaults"]
    assert [item.get_attribute("data-id") for item in browser.all(".finding")] == \
        [finding["id"] for finding in records("report", RECORDING).of("finding")]
    assert "The JVM expected to promote" in browser.all(".failures")[0].text
    assert len(browser.all("figure canvas")) == 9
    assert browser.value("performance.getEntriesByType('resource')") == []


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
