# SPDX-License-Identifier: MIT
"""Reads the traces of a recording that was made with --tune."""


def traces_of(seen):
    """Returns the live sets that are complete, each with its `cohorts`."""
    traces = []
    for record in seen:
        if record["type"] == "live_set":
            traces.append({**record, "cohorts": []})
        elif record["type"] == "cohort":
            traces[-1]["cohorts"].append(record)
    return [trace for trace in traces if not trace["why"]]
