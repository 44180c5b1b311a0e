# SPDX-License-Identifier: MIT
"""JFR, as an independent answer and as a peer."""
import json
from collections import Counter

PRIMITIVES = dict(B="byte", C="char", D="double", F="float", I="int", J="long", S="short",  # noqa
                  Z="boolean")


def settings(folder, **events):
    """Writes a profile with just these events, each with its own settings."""
    path = folder / "profile.jfc"
    path.write_text('<configuration version="2.0">' + "".join(
        f'<event name="jdk.{name}"><setting name="enabled">true</setting>' + "".join(
            f'<setting name="{key}">{value}</setting>' for key, value in more.items()) + "</event>"
        for name, more in events.items()) + "</configuration>")
    return path


def allocation_settings(folder):
    return settings(folder, ObjectAllocationInNewTLAB=dict(stackTrace="true"),
                    ObjectAllocationOutsideTLAB=dict(stackTrace="true"))


def start_flag(profile):
    return f"-XX:StartFlightRecording=filename=run.jfr,settings={profile}"


def events(jdk, recording, names):
    text = "\n".join(jdk.run("jfr", "print", "--json", "--stack-depth", 1, "--events", names,
                             recording))
    return [event["values"] for event in json.loads(text)["recording"]["events"]]


def as_in_source(name):
    element = name.lstrip("[")
    dimensions = len(name) - len(element)
    if dimensions:
        element = PRIMITIVES.get(element, element[1:-1])
    return element.replace("/", ".") + "[]" * dimensions


def allocation(jdk, recording, key):
    """Returns bytes by key, each sample weighted as JFR's own tools do."""
    sums = Counter()
    for event in events(jdk, recording, "ObjectAllocationInNewTLAB,ObjectAllocationOutsideTLAB"):
        sums[key(event)] += event.get("tlabSize", event["allocationSize"])
    return sums
