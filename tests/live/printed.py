# SPDX-License-Identifier: MIT
"""Reads figures and sentences back out of jgctop's text and pages."""
import json
import re
from html.parser import HTMLParser

import pytest

UNITS = {"": 1, "B": 1, "K": 1 << 10, "M": 1 << 20, "G": 1 << 30, "T": 1 << 40, "us": 1e3,
         "ms": 1e6, "s": 1e9, "min": 60e9, "h": 3600e9, "d": 86400e9}
FIGURE = r"\d[\d.]*(?:[BKMGT]|us|ms|min|[shd])?\b"
COLLECTION_ROW = re.compile(r"(\S+|line \d+) +(young|mixed|full|pause|cycle) .* \S+ +\S+ +\S+$")
OTHER_ROW = re.compile(r" *\d+ \S+ +\S+ +\S+ +\S+ (app|gc|jit|vm) |.*\S {3,}\S+ {3,}\S")


def amount(text):
    """Returns the bytes or nanoseconds in a figure such as 1.5M, and its rounding error."""
    digits, unit = re.fullmatch(r"([\d.]+)(.*)", text).groups()
    return float(digits) * UNITS[unit], 0.501 * UNITS[unit] / 10 ** len(digits.partition(".")[2])


def rounded(text):
    """Equals each number that jgctop would print as this text."""
    value, error = amount(text)
    return pytest.approx(value, abs=error)


def adds_up(parts, total):
    values, errors = zip(*map(amount, [total, *parts]))
    return abs(sum(values[1:]) - values[0]) <= sum(errors)


def prose(lines):
    """Returns the text without its tables, on one line."""
    return " ".join(" ".join(line.split()) for line in lines
                    if not COLLECTION_ROW.match(line) and not OTHER_ROW.match(line))


class Page(HTMLParser):
    """A report's page: its `prose` outside tables, and the data of each run's `charts`."""

    def __init__(self, path):
        super().__init__()
        self.prose, self.charts, self._inside = "", [], None
        self.feed(path.read_text())
        self.prose = " ".join(self.prose.split())

    def handle_starttag(self, tag, attributes):
        if tag in ("table", "style", "script"):
            self._inside = tag

    def handle_endtag(self, tag):
        if tag == self._inside:
            self._inside = None
        if tag != "code":
            self.prose += " "

    def handle_data(self, data):
        if not self._inside:
            self.prose += data
        elif self._inside == "script" and data.startswith('{"startedAt"'):
            self.charts.append(json.loads(data))
