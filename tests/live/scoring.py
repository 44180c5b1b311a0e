# SPDX-License-Identifier: MIT
"""Scores forecasts against what came next, from the records alone."""
from dataclasses import dataclass

WARM_UP = 10


@dataclass
class Tally:
    """Alarms against events."""
    events: int = 0
    alarms: int = 0
    hits: int = 0

    def add(self, alarm, event):
        self.events += event
        self.alarms += alarm
        self.hits += alarm and event


def with_forecasts(records):
    """Yields each collection that starts a stop, with the forecast that stood before it."""
    forecast = last = None
    for record in records:
        if record["type"] in ("jvm", "lost"):
            forecast = last = None
        elif record["type"] == "forecast":
            forecast = record
        elif record["type"] == "gc" and record["kind"] in ("young", "mixed", "full"):
            follows = record["kind"] == "full" and last and (
                last["outcome"] in ("failed", "refused") or last["kind"] == "full"
                or not record["before"]["eden"])
            if forecast and not follows:
                yield record, forecast
            last = record


class Score:
    def __init__(self, records):
        pairs = list(with_forecasts(records))
        young = [pair for pair in pairs if pair[0]["kind"] != "full"]
        known = [(gc["promoted"], forecast) for gc, forecast in young
                 if gc["outcome"] == "ok" and gc["promoted"] is not None]
        scored = [(truth, forecast, last) for (last, _), (truth, forecast)
                  in zip(known[WARM_UP - 2:], known[WARM_UP - 1:])
                  if forecast["promoted"] is not None]
        self.collector = records[0]["collector"]
        self.has_ages = any(gc["ages"] or gc["ages_before"] for gc, _ in young)
        self.collections = len(young)
        self.scored = len(scored)
        self.in_range = sum(f["low"] <= truth <= f["high"] for truth, f, _ in scored)
        self.error = sum(abs(truth - f["promoted"]) for truth, f, _ in scored)
        self.jvm_error = sum(abs(truth - f["jvm_estimate"]) for truth, f, _ in scored)
        self.last_value_error = sum(abs(truth - last) for truth, _, last in scored)
        # Promotion varies if the JVM's average is off by over a tenth of it.
        self.varies = 10 * self.jvm_error > sum(truth for truth, _, _ in scored)
        self.failures, self.first_failures, self.refusals = Tally(), Tally(), Tally()
        failed_before = False
        for gc, forecast in young:
            failed = gc["outcome"] == "failed"
            self.failures.add(forecast["warn"], failed)
            self.first_failures.add(forecast["warn"], failed and not failed_before)
            failed_before = failed
        for gc, forecast in pairs:
            if gc["outcome"] != "failed" and gc["reason"] not in ("requested", "metaspace"):
                self.refusals.add((forecast["p_full"] or 0) > 0.5,
                                  "refused" in (gc["outcome"], gc["reason"]))

    @property
    def score(self):
        return self.jvm_error / max(self.error, 1)

    @property
    def last_value_score(self):
        return self.jvm_error / max(self.last_value_error, 1)
