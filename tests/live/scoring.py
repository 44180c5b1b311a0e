# SPDX-License-Identifier: MIT
"""Scores forecasts against what came next, from the records alone."""
import re
from dataclasses import dataclass
from datetime import datetime

WARM_UP = 10
# The least and the greatest of 19 values hold the next one 9 times in 10, if all are alike.
BASELINE_VALUES = 19
# From here on, Serial tests a young collection before it begins it, as Parallel does.
SERIAL_TESTS_FIRST = 23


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


def seconds_of(record):
    return datetime.fromisoformat(record["time"]).timestamp()


def with_all_forecasts(records):
    """Yields each collection that starts a stop, with the forecasts printed before it began."""
    forecasts, last = [], None
    for record in records:
        if record["type"] in ("jvm", "lost"):
            forecasts, last = [], None
        elif record["type"] == "forecast":
            forecasts.append(record)
        elif record["type"] == "gc" and record["kind"] in ("young", "mixed", "full"):
            follows = record["kind"] == "full" and last and (
                last["outcome"] in ("failed", "refused") or last["kind"] == "full"
                or not record["before"]["eden"])
            if not follows:
                yield record, [forecast for forecast in forecasts if not forecast.get("lookahead")
                               or forecast["uptime_ns"] < record["uptime_ns"]]
            forecasts, last = [], record


def with_forecasts(records):
    """The same with the forecast that stood last, for those collections that had one."""
    return ((gc, forecasts[-1]) for gc, forecasts in with_all_forecasts(records) if forecasts)


class Warnings(Tally):
    """A warning counts once for its collection, even if a later look withdrew it."""

    def __init__(self, records, counts=lambda gc: True):
        super().__init__()
        self.collections = 0
        self.borne_out = []  # the last warning of each failure
        for gc, forecasts in with_all_forecasts(records):
            if not counts(gc):
                continue
            warnings = [forecast for forecast in forecasts if forecast["warn"]]
            self.collections += 1
            self.add(bool(warnings), gc["outcome"] == "failed")
            if gc["outcome"] == "failed":
                self.borne_out += warnings[-1:]


def pinball(truth, low, high):
    """The loss of a range's ends, as the 5% and the 95% quantile."""
    return sum(max(share * (truth - end), (share - 1) * (truth - end))
               for share, end in ((0.05, low), (0.95, high)))


def expects_full(forecast):
    return (forecast["p_full"] or 0) > 0.5


def shows_refusals(jvm):
    """Whether a refusal is seen, as a young collection that does nothing, or only inferred."""
    return jvm["collector"] == "cms" or (jvm["collector"] == "serial"
                                         and (jvm["jdk"] or 0) < SERIAL_TESTS_FIRST)


def logged_pauses(log):
    """Returns (kind, cause, whether it is the first of its safepoint) for each pause."""
    stops = [re.findall(r"Pause (Young|Full) \((.*?)\)", stop)
             for stop in re.split(r'Safepoint "|Total time for which', log)]
    return [(kind.lower(), cause, not turn)
            for stop in stops for turn, (kind, cause) in enumerate(stop)]


def refusals(records, log):
    """Tallies `p_full` against refusals, which never come from jgctop's own promotion guarantee.

    Where they are not seen, the JVM's log tells: it meets a failed allocation with a full
    collection, and no young one before it in that safepoint.
    """
    if shows_refusals(records[0]):
        return Score(records).refusals
    tally, pauses, forecast, pairs = Tally(), logged_pauses(log), None, []
    for record in records:
        if record["type"] == "lost":
            forecast, pairs = None, []
        elif record["type"] == "forecast":
            forecast = record
        elif record["type"] == "gc":
            pairs.append((record, forecast))
    for (gc, forecast), (kind, cause, is_first) in zip(reversed(pairs), reversed(pauses)):
        assert gc["kind"] == kind, (gc, cause)
        if (forecast and is_first and gc["outcome"] != "failed"
                and cause in ("Allocation Failure", "Ergonomics")):
            tally.add(expects_full(forecast), kind == "full")
    return tally


class Score:
    def __init__(self, records, counts=lambda gc: True):
        pairs = list(with_forecasts(records))
        young = [pair for pair in pairs if pair[0]["kind"] != "full"]
        known = [(gc["promoted"], forecast, counts(gc)) for gc, forecast in young
                 if gc["outcome"] == "ok" and gc["promoted"] is not None]
        truths = [truth for truth, _, _ in known]
        scored = [(truth, forecast, truths[max(at - BASELINE_VALUES, 0):at])
                  for at, (truth, forecast, is_counted) in enumerate(known)
                  if is_counted and at >= WARM_UP - 1 and forecast["promoted"] is not None]
        self.collector = records[0]["collector"]
        self.has_ages = any(gc["ages"] or gc["ages_before"] for gc, _ in young)
        self.collections = len(young)
        self.scored = len(scored)
        self.in_range = sum(f["low"] <= truth <= f["high"] for truth, f, _ in scored)
        self.error = sum(abs(truth - f["promoted"]) for truth, f, _ in scored)
        self.jvm_error = sum(abs(truth - f["jvm_estimate"]) for truth, f, _ in scored)
        self.last_value_error = sum(abs(truth - past[-1]) for truth, _, past in scored)
        self.range_width = sum(f["high"] - f["low"] for _, f, _ in scored)
        self.range_loss = sum(pinball(truth, f["low"], f["high"]) for truth, f, _ in scored)
        self.baseline_width = sum(max(past) - min(past) for _, _, past in scored)
        self.baseline_loss = sum(pinball(truth, min(past), max(past)) for truth, _, past in scored)
        self.promoted = sum(truth for truth, _, _ in scored)
        # Promotion varies if the promotion average is off by over a tenth of it.
        self.varies = 10 * self.jvm_error > self.promoted
        self.failures, self.first_failures, self.refusals = Tally(), Tally(), Tally()
        failed_before = False
        for gc, forecast in young:
            failed = gc["outcome"] == "failed"
            self.failures.add(forecast["warn"], failed)
            self.first_failures.add(forecast["warn"], failed and not failed_before)
            failed_before = failed
        for gc, forecast in young if shows_refusals(records[0]) else ():
            if gc["outcome"] != "failed":
                self.refusals.add(expects_full(forecast), gc["outcome"] == "refused")

    @property
    def score(self):
        return self.jvm_error / max(self.error, 1)

    @property
    def last_value_score(self):
        return self.jvm_error / max(self.last_value_error, 1)
