# SPDX-License-Identifier: MIT
"""Workloads that are known to bring a JVM into a given state."""
from jdks import G1

FAILURE_HEAP = ("-Xms84m", "-Xmx84m", "-Xmn32m")
CONCURRENT_HEAP = ("-Xms128m", "-Xmx128m")
MAX_ROUNDS = 100


def fail_promotion(jvm):
    """Fills old slowly, lets the JVM's average decay, then promotes more than fits."""
    for name, megabytes in (("dropped", 20), ("kept", 22)):
        for _ in range(megabytes // 2):
            jvm.run(f"keep {name} 2048", "churn 1")
    jvm.run("churn 30", "drop dropped", "keep burst 34816", "churn 2")


def repeat_until(jvm, command, reached):
    for _ in range(MAX_ROUNDS):
        jvm.run(command)
        if reached():
            return
    raise TimeoutError(f"'{command}' never had its effect")


def every_kind_of_collection(jvm, collector, read_log):
    fail_promotion(jvm)
    jvm.run("thin kept", "thin burst", "churn 5")
    if collector == G1:
        repeat_until(jvm, "churn 2", lambda: any(c.kind == "mixed" for c in read_log().pauses))
    jvm.run("drop kept", "drop burst")


def outrun_concurrent_collector(jvm, collector, read_log):
    jvm.run("keep live 70000")
    repeat_until(jvm, "garbage 400000", lambda: read_log().stalls)
    jvm.run("drop live", "gc", "drain-beans")
