# SPDX-License-Identifier: MIT
"""What /proc says about a process."""
import os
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


def last_descendant(pid):
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return last_descendant(int(children[0])) if children else pid


def size_or_zero(path):
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0
