# SPDX-License-Identifier: MIT
"""Holds jgctop's records against the JVM's log."""


def used(sizes, space):
    return sizes["eden"] + sizes["survivor"] if space == "young" else sizes[space]


def occupancy_differences(records, logged, slack=lambda record, when: 0):
    """Returns each size that differs from the log's by its printed unit or more."""
    return [(record["seq"], record["kind"], when, space, used(record[when], space), size)
            for record, entry in zip(records, logged, strict=True)
            for when in ("before", "after")
            for space, size in getattr(entry, when).items()
            if not size.matches(used(record[when], space), slack(record, when))]


def assert_same_collections(records, logged):
    assert [(r["kind"], r["cause"]) for r in records] == [(c.kind, c.cause) for c in logged]
    assert occupancy_differences(records, logged) == []
