# SPDX-License-Identifier: MIT
"""What /proc says about a process."""
import os
from contextlib import suppress
from pathlib import Path


def status(pid):
    """Returns each field of the status file as a list of words."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return {name: value.split() for name, _, value in (line.partition(":") for line in lines)}


def descriptors(pid):
    """Returns what each descriptor above standard error refers to."""
    links = Path(f"/proc/{pid}/fd").iterdir()
    return [os.path.basename(os.path.realpath(link)) for link in links if int(link.name) > 2]


def is_probed(pid):
    """Tells whether libjvm's code in memory differs from its file, as under a breakpoint."""
    mappings = [line.split(maxsplit=5)
                for line in Path(f"/proc/{pid}/maps").read_text().splitlines()]
    code = [m for m in mappings if m[-1].endswith("/libjvm.so") and "x" in m[1]]
    assert code, f"process {pid} has no libjvm"
    for addresses, _, offset, _, _, path in code:
        start, end = (int(address, 16) for address in addresses.split("-"))
        with open(f"/proc/{pid}/mem", "rb") as memory, open(path, "rb") as file:
            original = os.pread(file.fileno(), end - start, int(offset, 16))
            if os.pread(memory.fileno(), len(original), start) != original:
                return True
    return False


def children(pid):
    """Of all its threads."""
    found = []
    for thread in Path(f"/proc/{pid}/task").iterdir():
        with suppress(FileNotFoundError, ProcessLookupError):
            found += map(int, (thread / "children").read_text().split())
    return found


def has_ended(pid):
    try:
        return status(pid)["State"][0] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


def last_descendant(pid):
    found = children(pid)
    return last_descendant(found[0]) if found else pid


def size_or_zero(path):
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0
