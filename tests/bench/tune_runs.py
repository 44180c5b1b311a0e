# SPDX-License-Identifier: MIT
"""Runs a load once for each set of flags, and keeps its recording and its GC logs."""
import contextlib
import functools
import os
import shutil
import signal
import time
from dataclasses import dataclass
from pathlib import Path

import jdks
import procfs
from programs import Program, Runner

COLLECTORS = {collector.name: collector for collector in jdks.STOPPING}
POLL_S = 0.5
# First touches of the heap's pages would else be most of the early pauses.
COMMON = ("-XX:+AlwaysPreTouch",
          "-Xlog:gc*,gc+age=trace:file=usual.log",
          "-Xlog:gc*,gc+age=trace,gc+heap=debug,gc+plab=debug,gc+ergo*=debug,gc+ihop=debug"
          ":file=detailed.log:tags:filecount=0")


def label_of(flags):
    return "".join(flags).replace("-XX:", "_")


@dataclass(frozen=True)
class Run:
    load: object
    collector: str
    flags: tuple
    stem: str

    @property
    def recording(self):
        return Path(f"{self.stem}.jgc")

    @property
    def usual_log(self):
        return Path(f"{self.stem}.log")

    @property
    def detailed_log(self):
        return Path(f"{self.stem}.detailed.log")

    @property
    def complaint(self):
        """Exists if the program did not get through its work."""
        return Path(f"{self.stem}.died")


class Runs:
    """Those in `folder`. With no `scratch`, nothing is run."""

    def __init__(self, folder, scratch=None):
        self.folder, self.scratch = Path(folder), scratch

    @functools.cached_property
    def runner(self):
        return Runner(self.scratch)

    def get(self, load, collector, flags, label=None, for_tuning=False, is_lost=None):
        """None if it is not kept, and cannot be run. It is ended early if `is_lost(log)`."""
        label = label or label_of(flags)
        folder = self.folder / "aside" if load.is_aside else self.folder
        run = Run(load, collector, tuple(flags),
                  f"{folder}/{load.name}.{collector}.{label}{'.tune' * for_tuning}")
        if self.scratch and not run.detailed_log.exists():
            folder.mkdir(exist_ok=True)
            self._record(run, for_tuning, is_lost)
        return run if run.detailed_log.exists() else None

    def _end_if(self, is_lost, jgctop):
        log = self.runner.scratch / "detailed.log"
        while (jvm := procfs.last_descendant(jgctop.pid)) != jgctop.pid or not log.exists():
            if log.exists() and is_lost(log):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(jvm, signal.SIGKILL)
                raise ChildProcessError("ended early")
            time.sleep(POLL_S)

    def _record(self, run, for_tuning, is_lost):
        load = run.load
        jdk = next((jdk for jdk in jdks.find_all() if jdk.version == load.jdk), jdks.default())
        try:
            self.runner.run(
                jdk, COLLECTORS[run.collector], Program(load.driver, load.shape, None, None),
                load.seconds, ("record", *["--tune"] * for_tuning, "-o", run.recording),
                (*COMMON, f"-Dsteps={load.steps}", f"-Dscale={load.scale}"), run.flags,
                meanwhile=is_lost and functools.partial(self._end_if, is_lost))
        except (AssertionError, ChildProcessError, TimeoutError) as failure:
            run.complaint.write_text(str(failure))
        shutil.move(self.runner.scratch / "usual.log", run.usual_log)
        shutil.move(self.runner.scratch / "detailed.log", run.detailed_log)
