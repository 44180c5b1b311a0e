# SPDX-License-Identifier: MIT
"""A benchmark's results beside their targets."""
from dataclasses import dataclass

LAYOUT = "{:<52} {:>10} {:>10} {:>7} {:>11}  {}"


@dataclass
class Row:
    """The target limits the ratio to the peer, or with no peer the figure itself."""
    name: str
    unit: str
    measured: float
    peer: float = None
    target: float = None  # at most
    at_least: float = None

    @property
    def ratio(self):
        return self.measured / self.peer if self.peer else None

    @property
    def met(self):
        if self.target is None and self.at_least is None:
            return None
        figure = self.ratio if self.peer else self.measured
        return ((self.target is None or figure <= self.target)
                and (self.at_least is None or figure >= self.at_least))

    def cells(self):
        figure, ratio = f"{{:.1f}} {self.unit}", "{:.3f}"
        return (self.name, figure.format(self.measured), _cell(figure, self.peer),
                _cell(ratio, self.ratio),
                " ".join(sign + (ratio if self.peer else "{:g}").format(limit)
                         for sign, limit in ((">=", self.at_least), ("<=", self.target))
                         if limit is not None) or "-",
                {True: "met", False: "MISSED", None: "-"}[self.met])


def _cell(layout, value):
    return "-" if value is None else layout.format(value)


def show(title, rows):
    print(f"\n{title}")
    print(LAYOUT.format("", "measured", "peer", "ratio", "target", "result"))
    for row in rows:
        print(LAYOUT.format(*row.cells()))
