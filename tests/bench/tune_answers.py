# SPDX-License-Identifier: MIT
"""Asks tune, and follows its advice as a user would."""
import sys

from jgctop import records


def ask(*arguments):
    """tune's records, or none if it declines."""
    try:
        return records("tune", *arguments)
    except AssertionError as refusal:
        print(refusal, file=sys.stderr)
        return []


def advised(run, role):
    return next((outlook for outlook in ask(run.recording) if outlook.get("role") == role), None)


def flag_name(flag):
    if flag.startswith("-XX:"):
        return flag.removeprefix("-XX:").lstrip("+-").split("=")[0]
    return flag[:len("-Xmx")]


def applied(outlook, flags):
    """The run's `flags` after the advice."""
    gone = {flag_name(flag) for flag in (outlook["remove_flags"] or "").split()}
    kept = [flag for flag in flags if flag_name(flag) not in gone]
    return tuple({flag_name(flag): flag for flag in (*kept, *outlook["flags"].split())}.values())
