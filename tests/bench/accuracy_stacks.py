# SPDX-License-Identifier: MIT
"""Stacks of real programs: how many are whole, and whether JFR finds the same code."""
import tempfile
from collections import Counter

import jdks
import jfr
from programs import PROGRAMS, Runner, sources_of
from table import Row

H2, JAVAC, TOMCAT = PROGRAMS[0], PROGRAMS[5], PROGRAMS[6]
SECONDS = 5
LEADING = 10
EXACT_PLACES = ("-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints")


def whole_row(runner, jdk, program):
    stacks = runner.run(jdk, jdks.SERIAL, program, SECONDS, ["stacks", "--duration", "1h"], [])
    samples = Counter()
    for stack in stacks.of("stack"):
        if any("." in frame and frame[0] != "[" for frame in stack["frames"]) or stack["truncated"]:
            samples[stack["truncated"]] += stack["samples"]
    return Row(f"{program.name} on JDK {jdk.version}: unwound to the entry", "%",
               100 * samples[False] / samples.total(), at_least=95)


def top_method(event):
    frames = (event.get("stackTrace") or {}).get("frames")
    if not frames:
        return None
    method = frames[0]["method"]
    return f"{jfr.as_in_source(method['type']['name'])}.{method['name']}"


def shared_row(label, ours, theirs):
    """Places near the tenth are close, so one of JFR's ten counts if it is among our fifteen."""
    leading = {name for name, _ in ours.most_common(LEADING * 3 // 2)}
    found = sum(name in leading for name, _ in theirs.most_common(LEADING))
    return Row(label, f"of {LEADING}", found, at_least=7)


def methods_row(runner, jdk, program):
    profile = jfr.settings(runner.folder, ExecutionSample=dict(period="2 ms"))
    seen = runner.run(jdk, jdks.SERIAL, program, 2 * SECONDS,
                      ["stacks", "--duration", "1h", "--hertz", 499],
                      [*EXACT_PLACES, jfr.start_flag(profile)])
    ours = Counter()
    for stack in seen.of("stack"):
        if stack["frames"]:
            ours[stack["frames"][0]] += stack["samples"]
    theirs = Counter(map(top_method, jfr.events(jdk, runner.scratch / "run.jfr",
                                                "ExecutionSample")))
    # JFR does not sample threads in native code, or in the JVM's own.
    java = Counter({name: count for name, count in ours.items() if name in theirs})
    return shared_row(f"{program.name}: JFR's hottest methods", java, theirs)


def sites_row(runner, jdk, program):
    seen = runner.run(jdk, jdks.SERIAL, program, SECONDS, ["alloc", "--by", "stack"],
                      [jfr.start_flag(jfr.allocation_settings(runner.folder))])
    ours = Counter()
    for site in seen.of("alloc"):
        if site["stack"]:
            ours[site["stack"][0]] += site["bytes"]
    return shared_row(f"{program.name}: JFR's busiest allocation sites", ours,
                      jfr.allocation(jdk, runner.scratch / "run.jfr", top_method))


def measure():
    able = [jdk for jdk in jdks.find_all() if jdk.version >= 11]
    with tempfile.TemporaryDirectory() as folder:
        runner = Runner(folder)
        return "Stacks of real programs", [
            *(whole_row(runner, jdk, program) for program in (H2, JAVAC, TOMCAT) for jdk in able
              if program is not JAVAC or sources_of(jdk)),
            *(row(runner, jdks.default(), program) for row in (methods_row, sites_row)
              for program in (H2, TOMCAT))]
