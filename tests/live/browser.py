# SPDX-License-Identifier: MIT
"""Chromium, for looking at pages as their readers do."""
from contextlib import contextmanager

from selenium import webdriver
from selenium.webdriver.chrome.service import Service


class Browser(webdriver.Chrome):
    def __init__(self):
        options = webdriver.ChromeOptions()
        for argument in ("--headless=new", "--no-sandbox", "--disable-dev-shm-usage",
                         "--hide-scrollbars", "--disable-background-networking"):
            options.add_argument(argument)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        super().__init__(service=Service("/usr/bin/chromedriver"), options=options)

    def show(self, path, width=1280, height=900, scheme="light"):
        self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                             dict(width=width, height=height, deviceScaleFactor=1, mobile=False))
        self.execute_cdp_cmd("Emulation.setEmulatedMedia",
                             dict(features=[dict(name="prefers-color-scheme", value=scheme)]))
        self.get(path.as_uri())
        self.settle()

    def settle(self):
        self.execute_async_script(
            "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")
        assert self.get_log("browser") == []

    def value(self, expression):
        return self.execute_script(f"return {expression}")

    def all(self, selector):
        return self.find_elements("css selector", selector)


@contextmanager
def open_browser():
    browser = Browser()
    try:
        yield browser
    finally:
        browser.quit()
