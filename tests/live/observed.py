# SPDX-License-Identifier: MIT
"""One JVM run as its log, its beans and several jgctops saw it."""
import functools
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import beans
import gclog
from jdks import SERIAL, Collector, Jdk
from jgctop import Records, watch
from jvm import Jvm


@dataclass(frozen=True)
class Setup:
    jdk: Jdk
    collector: Collector
    source: str
    attach: str = None

    def __str__(self):
        return "-".join(map(str, filter(None, vars(self).values())))

    @property
    def arguments(self):
        """Forces only what jgctop would not choose by itself."""
        return ((["--source", self.source] if self.source != self.jdk.sources[0] else [])
                + (["--attach", self.attach] if self.attach else []))


@dataclass
class Observed:
    setup: Setup
    pid: int
    log: gclog.Log
    beans: list
    records: Records
    text: list


def setups(jdk, collector):
    # The fallback does not depend on the collector, and is slow to detach.
    fallback = [Setup(jdk, collector, jdk.sources[0], "perf")] if collector == SERIAL else []
    return [Setup(jdk, collector, source) for source in jdk.sources] + fallback


def observe(setup, heap, recipe):
    """Every setup into one JDK and collector shares a run, which also shares a failure."""
    result = _shared_run(setup.jdk, setup.collector, heap, recipe)
    if isinstance(result, Exception):
        raise result
    return result[setup]


@functools.cache
def _shared_run(*arguments):
    try:
        with ExitStack() as scope:
            return _run(scope, *arguments)
    except Exception as error:
        return error


def _run(scope, jdk, collector, heap, recipe):
    folder = Path(scope.enter_context(tempfile.TemporaryDirectory()))
    log_path, beans_path = folder / "gc.log", folder / "beans.jsonl"
    jvm = Jvm(scope, jdk, [*collector.flags, *heap, *gclog.flags(jdk, log_path)],
              first=[f"record-beans {beans_path}"])
    watchers = {setup: watch(scope, jvm, "--json", *setup.arguments)
                for setup in setups(jdk, collector)}
    text_watcher = watch(scope, jvm)
    assert jvm.run("count") == 0, "the JVM collected before the probes were live"

    recipe(jvm, collector, lambda: gclog.Log(log_path))
    # With the heap emptied, nothing collects between the last notification and the exit.
    jvm.run("gc", "drain-beans")
    jvm.exit()

    log, notifications, text = gclog.Log(log_path), beans.read(beans_path), text_watcher.text()
    return {setup: Observed(setup, jvm.pid, log, notifications, watcher.records(), text)
            for setup, watcher in watchers.items()}
