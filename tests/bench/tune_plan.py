# SPDX-License-Identifier: MIT
"""The loads that tune is tried on, and the flags that each is run with."""
from dataclasses import dataclass

COLLECTORS = ("g1", "serial", "parallel")
# tune is given the runs with these flags, and foretells the others.
BASES = ("a", "b")


@dataclass(frozen=True)
class Load:
    """A fixed amount of work: `steps` for each of `seconds`. Sizes are in megabytes."""
    name: str
    driver: str
    shape: str
    jdk: int
    steps: int
    young: int
    heap: int
    seconds: int = 4
    scale: int = 1
    is_aside: bool = False

    @property
    def is_large(self):
        return self.scale > 1


LOADS = (
    Load("h2", "H2Orders", "steady", 17, 120000, 32, 160),
    Load("lucene", "LuceneIndexer", "steady", 21, 13000, 16, 128),
    Load("javac", "JavacBuilds", "phased", 25, 3, 24, 128),
    Load("tomcat", "TomcatShop", "steady", 11, 24000, 16, 96),
    Load("rhino", "RhinoPricing", "steady", 25, 65000, 32, 128),
    Load("hsqldb", "HsqlLedger", "phased", 17, 13000, 32, 128),
    Load("rhino-large", "RhinoPricing", "steady", 21, 45000, 0, 2048, seconds=10, scale=100),
    Load("hsqldb-large", "HsqlLedger", "steady", 17, 27000, 0, 2048, seconds=10, scale=30),
    Load("xalan", "XalanReports", "steady", 21, 200, 32, 160, is_aside=True),
    Load("jsoup", "JsoupCrawler", "phased", 17, 4500, 32, 192, is_aside=True),
    Load("jsoup-large", "JsoupCrawler", "steady", 25, 9000, 0, 2048, seconds=10, scale=20,
         is_aside=True),
)


def heap_flags(megabytes):
    return f"-Xms{int(megabytes)}m", f"-Xmx{int(megabytes)}m"


def _g1(load):
    def sized(factor, goal_ms, *more):
        return *heap_flags(load.heap * factor), f"-XX:MaxGCPauseMillis={goal_ms}", *more

    if load.is_large:
        return dict(a=sized(1, 200), b=sized(1, 30), c=sized(1.5, 80), d=sized(0.5, 50))
    return dict(a=sized(1, 200), b=sized(2.5, 10), c=sized(1, 5), d=sized(2.5, 200),
                e=sized(2, 20, "-XX:G1HeapRegionSize=4m", "-XX:MaxTenuringThreshold=3"),
                f=sized(1, 5, "-XX:+UnlockExperimentalVMOptions", "-XX:G1NewSizePercent=30",
                        "-XX:G1ReservePercent=25"))


def _generations(load, factor, survivor_ratio, threshold):
    """Old keeps its size."""
    young = int(load.young * factor)
    return (*heap_flags(load.heap - load.young + young), f"-Xmn{young}m",
            f"-XX:SurvivorRatio={survivor_ratio}", f"-XX:MaxTenuringThreshold={threshold}")


def _serial(load):
    return dict(a=_generations(load, 1, 8, 15), b=_generations(load, 3, 3, 15),
                c=_generations(load, 2.25, 8, 3), d=_generations(load, 0.5, 8, 15),
                e=_generations(load, 2, 2, 1))


def _parallel(load):
    def fixed(*sizes):
        return *_generations(load, *sizes), "-XX:-UseAdaptiveSizePolicy"

    return dict(a=heap_flags(load.heap), b=fixed(1, 8, 15), c=heap_flags(load.heap * 2.5),
                d=fixed(3, 3, 15), e=fixed(2, 8, 2))


def flag_sets(load, collector):
    """By label. A large load runs on G1 alone."""
    if load.is_large and collector != "g1":
        return {}
    return {"g1": _g1, "serial": _serial, "parallel": _parallel}[collector](load)
