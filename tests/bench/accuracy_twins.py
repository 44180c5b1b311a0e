# SPDX-License-Identifier: MIT
"""How often the reference heap and a real JVM agree on a random scenario."""
import jdks
import twins
from table import Row

SCENARIOS = 20
# Name, flags, JDK releases, target.
SETUPS = (
    ("Serial", ("-XX:+UseSerialGC",), range(8, 100), 95),
    ("ParNew, Serial old", ("-XX:+UseParNewGC",), range(8, 9), None),
    ("ParNew+CMS, late cycles", ("-XX:+UseConcMarkSweepGC", "-XX:+UseCMSInitiatingOccupancyOnly",
                                 "-XX:CMSInitiatingOccupancyFraction=100"), range(8, 14), None),
    ("ParNew+CMS", ("-XX:+UseConcMarkSweepGC",), range(8, 14), None),
)


def measure():
    rows = []
    for name, flags, versions, target in SETUPS:
        played = [pair for jdk in jdks.find_all() if jdk.version in versions
                  for pair in twins.play_random(
                      jdk, flags, range(1000 * jdk.version, 1000 * jdk.version + SCENARIOS))]
        if played:
            share = 100 / len(played)
            rows += [
                Row(f"{name}: same sequence", "%", share * sum(t.same_sequence for t in played)),
                Row(f"{name}: and old within 2%", "%", share * sum(t.agree for t in played),
                    at_least=target)]
    return f"The reference heap beside real JVMs, {SCENARIOS} scenarios on each JDK", rows
