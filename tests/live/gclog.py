# SPDX-License-Identifier: MIT
"""Reads a JVM's own GC log. It shares no code with jgctop, so that it can check it."""
import re
from dataclasses import dataclass, field

UNITS = {"B": 1, "K": 1 << 10, "M": 1 << 20, "G": 1 << 30}
SIZE = r"[\d.]+[BKMG]"
CHANGE = rf"({SIZE})(?:\({SIZE}\))?->({SIZE})"
YOUNG = "DefNew|ParNew|PSYoungGen"
OLD = "Tenured|CMS|ParOldGen|PSOldGen"
CAUSE = r"\(((?:[^()]|\(\))+)\)"


@dataclass
class Size:
    """A figure as it was printed: `bytes`, give or take less than one `unit`."""
    bytes: float
    unit: float

    @classmethod
    def parse(cls, text):
        scale = UNITS[text[-1]]
        return cls(float(text[:-1]) * scale, scale / 10 if "." in text else scale)

    def matches(self, actual, slack=0):
        return abs(actual - self.bytes) < self.unit + slack


@dataclass
class Pause:
    """Sizes are by space: eden, survivor, young (those two), old and heap, where printed."""
    kind: str
    cause: str = None
    pause_ns: float = None
    before: dict = field(default_factory=dict)
    after: dict = field(default_factory=dict)
    failed: bool = False
    threshold: int = None
    ages: list = None

    def read_change(self, space, label, text):
        match = re.search(label + CHANGE, text)
        if match:
            self.before[space], self.after[space] = map(Size.parse, match.groups())

    def read_tenuring(self, text):
        if match := re.search(r"new threshold (\d+)", text):
            self.threshold = int(match[1])
        for age, size in re.findall(r"- age +(\d+): +(\d+) bytes", text):
            self.ages = self.ages or [0] * 16
            self.ages[int(age)] = int(size)


def flags(jdk, path):
    if jdk.version == 8:
        return [f"-Xloggc:{path}", "-XX:+PrintGCDetails", "-XX:+PrintTenuringDistribution",
                "-XX:+PrintGCApplicationStoppedTime", "-XX:-PrintGCTimeStamps"]
    return [f"-Xlog:gc*,gc+age=trace,safepoint:file={path}:tags:filecount=0"]


class Log:
    def __init__(self, path):
        self.text = path.read_text()
        unified = re.search(r"^\[gc[ ,\]]", self.text, re.MULTILINE)
        self.pauses = _read_unified(self.text) if unified else _read_jdk8(self.text)
        self.collections = [pause for pause in self.pauses if pause.kind != "pause"]
        self.stalls = len(re.findall(r"\] (Allocation Stall|Failed to allocate) ", self.text))

    def times_to_safepoint_ns(self):
        return ([float(s) * 1e9 for s in re.findall(r"threads took: ([\d.]+) s", self.text)]
                + [int(ns) for ns in re.findall(r"Reaching safepoint: (\d+) ns", self.text)])


def _read_unified(text):
    pauses, unfinished = [], []
    for tags, message in re.findall(r"^\[(\S+) *\] (?:GC\(\d+\) )?(.*)$", text, re.MULTILINE):
        title = re.match(r"(?:[YyO]: )?Pause (\w+)", message)
        duration = re.search(r" ([\d.]+)ms$", message)
        if title and tags == "gc,start":
            unfinished.append(_start_unified(title[1], message))
            pauses.append(unfinished[-1])
        elif title and duration and tags == "gc" and unfinished:
            _end_unified(unfinished.pop(), pauses, float(duration[1]) * 1e6, message)
        elif title and duration and tags == "gc,phases":
            pauses.append(Pause("pause", pause_ns=float(duration[1]) * 1e6))  # ZGC
        elif pauses:
            _read_detail((unfinished or pauses)[-1], message)
    return [pause for pause in pauses if pause.pause_ns is not None]


def _start_unified(title, message):
    if title not in ("Young", "Full"):
        return Pause("pause")
    remarks = re.findall(CAUSE, message)
    return Pause("mixed" if "Mixed" in remarks else title.lower(), remarks[-1] if remarks else None)


def _read_detail(pause, message):
    pause.failed |= message in ("Promotion failed", "To-space exhausted")
    # G1 prints the last young collection's ages again in a full one.
    if pause.kind != "full":
        pause.read_tenuring(message)
    for space, label in (("young", YOUNG), ("old", OLD), ("eden", "Eden"), ("survivor", "From")):
        pause.read_change(space, f"(?:{label}): ", message)


def _end_unified(pause, pauses, pause_ns, message):
    pause.pause_ns = pause_ns
    pause.failed |= "(Evacuation Failure" in message
    previous = pauses[-2] if len(pauses) > 1 else None
    wraps_full = pause is previous and pauses[-1].kind == "full"
    # Serial and CMS print one set of sizes for a young and a full collection together.
    if (pause.kind == "full" and previous and previous.kind == "young" and previous.pause_ns
            and "old" not in previous.before):
        previous.before |= pause.before
        pause.before = {}
    pause.read_change("heap", " ", message)
    if wraps_full:
        pause.pause_ns -= pauses[-1].pause_ns
        pauses[-1].after |= pause.after
        pause.after = {}


def _read_jdk8(text):
    # Concurrent threads write into the middle of a pause's lines.
    text = re.sub(r"\[(?:CMS-|GC )concurrent-[^]]*\]| \[Times: [^]]*\] *|\n", "", text)
    pauses = []
    for entry in re.split(r"(?=\[(?:Full GC|GC) (?:\(|pause|remark|cleanup))", text)[1:]:
        # A running JVM may not have finished the last entry.
        if "secs]" not in entry:
            continue
        if re.match(r"\[GC (\(CMS |remark|cleanup)", entry):
            pauses.append(Pause("pause", pause_ns=_times_ns(entry)[-1]))
        elif "[Eden: " in entry:
            _add_g1_jdk8(pauses, entry)
        else:
            pauses += _read_generations_jdk8(entry)
    return pauses


def _times_ns(entry):
    return [float(seconds) * 1e9 for seconds in re.findall(r", ([\d.]+) secs\]", entry)]


def _start_jdk8(entry):
    kind = "full" if entry.startswith("[Full") else "mixed" if "(mixed)" in entry else "young"
    pause = Pause(kind, re.search(CAUSE, entry)[1], _times_ns(entry)[-1])
    pause.failed = bool(re.search(r"promotion failed|to-space exhausted|--\[PSYoungGen", entry))
    pause.read_tenuring(entry)
    return pause


def _add_g1_jdk8(pauses, entry):
    pause = _start_jdk8(entry)
    pause.read_change("heap", "Heap: ", entry)
    # The table is printed as a pause starts, so it describes the collection before.
    previous = next((p for p in reversed(pauses) if p.kind != "pause"), None)
    if previous and previous.kind != "full":
        previous.ages = pause.ages
    pause.ages = None
    pauses.append(pause)


def _read_generations_jdk8(entry):
    pause = _start_jdk8(entry)
    pause.read_change("young", rf"\[(?:{YOUNG})[^\[]*?: ", entry)
    pause.read_change("old", rf"\[(?:{OLD})[^\[]*?: ", entry)
    pause.read_change("heap", r"\] ", entry)
    if pause.kind == "full" or "old" not in pause.before:
        return [pause]
    # One entry holds a young collection and the full one that took over from it.
    young_ns, full_ns = _times_ns(entry)[:2]
    full = Pause("full", pause.cause, full_ns, {"old": pause.before.pop("old")},
                 {space: pause.after.pop(space) for space in ("old", "heap")})
    pause.after["old"] = full.before["old"]
    pause.pause_ns = young_ns
    return [pause, full]
