# SPDX-License-Identifier: MIT
"""Runs tests/java/Bursts.java, in heaps where some of its bursts fail."""
import math

import jdks
from paths import CLASSES
from process import Process
from scoring import seconds_of


def arguments(collector, eden=64, heap=160, adaptive=False, **properties):
    """Sizes are in megabytes. Old is left with room for about a quarter of eden.

    With `adaptive`, the collector sizes its young generation itself, as it does by default.
    """
    young = eden * 9 // 8 if collector == jdks.G1 else eden * 5 // 4
    sizes = [f"-Xmn{young}m"]
    if collector == jdks.PARALLEL and not adaptive:
        sizes += ["-XX:-UseAdaptiveSizePolicy", "-XX:SurvivorRatio=8"]
    elif collector == jdks.G1 and adaptive:
        sizes = []
    properties = {"eden": eden, "ballast": heap - young - eden / 4, "least": eden / 16,
                  "most": eden * 3 / 4, "seconds": 3600, **properties}
    return [*collector.flags, f"-Xms{heap}m", f"-Xmx{heap}m", *sizes,
            *(f"-D{name}={value}" for name, value in properties.items()), "-cp", CLASSES, "Bursts"]


def start(scope, jdk, arguments):
    """Returns a service that has said that it is ready, and starts on a line of input."""
    service = scope.enter_context(Process([jdk.java, *arguments]))
    service.expect(service.stdout, lambda line: line == "ready")
    return service


def holders(said, until_s=math.inf):
    """Of the bursts that had begun by then, in order."""
    return [words[2] for words in map(str.split, said)
            if words[1:2] == ["burst"] and int(words[0]) <= until_s * 1000]


def names_holder(said, warning):
    """Whether a warning names the holder of the last burst that had begun by then."""
    begun = holders(said, seconds_of(warning))
    return bool(begun) and begun[-1] in " ".join(warning.get("holder") or ())
