# SPDX-License-Identifier: MIT
"""Reads what tests/java/BeanRecorder.java wrote, in jgctop's terms."""
import json
from dataclasses import dataclass

# The first word that a pool's name contains decides.
SPACES = (("Eden", "eden"), ("Young", "eden"), ("Survivor", "survivor"), ("Old", "old"),
          ("Tenured", "old"), ("ZHeap", "old"), ("Shenandoah", "old"), ("Metaspace", "metaspace"))
YOUNG_MANAGERS = ("Copy", "ParNew", "PS Scavenge", "G1 Young Generation")


@dataclass
class Notification:
    kind: str  # "young" covers mixed too
    cause: str
    before: dict
    after: dict
    capacity: dict


def _kind(manager, cause):
    if manager in YOUNG_MANAGERS:
        return "young"
    if manager.endswith("Pauses") or manager == "G1 Concurrent GC":
        return "pause"
    # CMS has one manager for its cycles and its full collections.
    if manager.endswith("Cycles") or cause in ("No GC", "CMS Concurrent Mark"):
        return "cycle"
    return "full"


def _spaces(pools, figure):
    spaces = {}
    for pool, usage in pools.items():
        space = next((space for word, space in SPACES if word in pool), None)
        if space:
            spaces[space] = usage[figure]
    return spaces


def read(path):
    return [Notification(_kind(bean["manager"], bean["cause"]), bean["cause"],
                         _spaces(bean["before"], "used"), _spaces(bean["after"], "used"),
                         _spaces(bean["after"], "committed"))
            for bean in map(json.loads, path.read_text().splitlines())]
