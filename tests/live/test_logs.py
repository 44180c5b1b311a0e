# SPDX-License-Identifier: MIT
"""`watch LOG` against the live view of the same run, and the ways in which a log arrives."""
import gzip

import pytest

import gclog
import jdks
import recipes
from jgctop import Jgctop, watch
from jvm import Jvm

KB = 1024
OTHER_LOGS = ("gc:file={}:uptime", "gc*:file={}:none",
              "gc*=debug,gc+age=trace,safepoint:file={}:t,utc,u,tm,um,tn,un,hn,p,ti,l,tg")


def read(scope, *paths):
    return Jgctop(scope, "watch", "--json", *paths).records()


def run_with_logs(scope, folder, jdk, collector, heap, recipe):
    """Returns the live records, and those of each log. The first log is the usual one."""
    shapes = OTHER_LOGS if jdk.version > 8 else ()
    paths = [folder / f"{number}.log" for number in range(len(shapes) + 1)]
    jvm = Jvm(scope, jdk, [*collector.flags, *heap, *gclog.flags(jdk, paths[0]),
                           *(f"-Xlog:{shape.format(path)}:filecount=0"
                             for shape, path in zip(shapes, paths[1:]))],
              first=[f"record-beans {folder / 'beans'}"])
    watcher = watch(scope, jvm, "--json")
    recipe(jvm, collector, lambda: gclog.Log(paths[0]))
    jvm.exit()
    return watcher.records(), [read(scope, path) for path in paths]


def column(records, *keys):
    return [[record[key] for key in keys] for record in records.collections()]


@pytest.mark.root
@pytest.mark.parametrize("java, collector", jdks.combinations(jdks.STOPPING), ids=str)
def test_log_has_the_collections_of_the_live_view(scope, tmp_path, java, collector):
    live, logs = run_with_logs(scope, tmp_path, java, collector, recipes.FAILURE_HEAP,
                               recipes.every_kind_of_collection)
    for log in logs:
        assert [first["collector"] for first in log.of("jvm")] == [collector.name]
        assert column(log, "kind", "cause") == column(live, "kind", "cause")
        assert log.summary["lost"] == 0
    for log in logs[:1] + logs[2:]:
        assert column(log, "outcome") == column(live, "outcome")
    for log in logs[1:2]:
        for logged, seen in zip(column(log, "outcome"), column(live, "outcome")):
            assert seen != ["failed"] or logged in (seen, [None])
    # Only the log shows that CMS was at the very end of a cycle.
    assert all(logged in (seen, ["concurrent_mode_failure"])
               for logged, seen in zip(column(logs[0], "reason"), column(live, "reason")))
    error = 2 * KB * KB if collector == jdks.G1 else 2 * KB
    for logged, seen in zip(logs[0].collections(), live.collections()):
        if seen["outcome"] == "ok" and None not in (seen["promoted"], logged["promoted"]):
            assert logged["promoted"] == pytest.approx(seen["promoted"], abs=error)
            assert logged["threshold"] in (None, seen["threshold"])
            assert logged["ages"] in (None, seen["ages"])
        for when in ("before", "after"):
            for space in ("eden", "survivor", "old"):
                if seen["outcome"] == "ok" and logged[when][space] is not None:
                    assert logged[when][space] == pytest.approx(seen[when][space], abs=2 * error)


@pytest.mark.root
@pytest.mark.parametrize("java, collector", jdks.combinations(jdks.CONCURRENT), ids=str)
def test_log_has_the_cycles_and_pauses_of_the_live_view(scope, tmp_path, java, collector):
    live, logs = run_with_logs(scope, tmp_path, java, collector, recipes.CONCURRENT_HEAP,
                               recipes.outrun_concurrent_collector)
    for log in logs[2:]:
        assert [first["collector"] for first in log.of("jvm")] == [collector.name]
        # The collector may be at work as the JVM exits.
        slacks = {"cycles": 1, "pauses": 4, "full": 0, "lost": 1}
        if collector.id == "genshenandoah":
            del slacks["cycles"]  # a known difference: see the limits in docs/logs.md
        for key, slack in slacks.items():
            assert log.summary[key] == pytest.approx(live.summary[key], abs=slack), key


def lines(numbers):
    return "".join(f"[{n + 1}.000s][info][gc] GC({n}) Pause Young (Allocation Failure) "
                   f"{n + 9}M->3M(999M) 1.000ms\n" for n in numbers).encode()


def test_rotated_files_are_read_in_the_order_of_their_contents(scope, tmp_path):
    (tmp_path / "gc.log").write_bytes(lines([5]))
    (tmp_path / "gc.log.0.gz").write_bytes(gzip.compress(lines([3])) + gzip.compress(lines([4])))
    (tmp_path / "gc.log.1").write_bytes(lines([1, 2]))
    logs = sorted(tmp_path.iterdir())
    (tmp_path / "notes.txt").write_text("not a log\n")
    for operands in (logs, [tmp_path]):
        sizes = [gc["before"]["heap"] >> 20 for gc in read(scope, *operands).collections()]
        assert sizes == [10, 11, 12, 13, 14]


def test_gzip_that_breaks_off_is_read_as_far_as_it_goes(scope, tmp_path):
    (tmp_path / "gc.gz").write_bytes(gzip.compress(lines(range(900)))[:-900])
    summary = read(scope, tmp_path / "gc.gz").summary
    assert 0 < summary["young"] < 900 and summary["lost"] == 1


def test_pipe_is_followed_as_it_grows_until_ctrl_c(scope):
    jgctop = Jgctop(scope, "watch", "--json", "-")
    jgctop.write(lines([0]).decode())
    jgctop.expect_record("gc")
    assert jgctop.interrupt().records().summary["young"] == 1


@pytest.mark.parametrize("content", [None, b"", b"name,size\n", bytes(range(256))])
def test_what_is_no_log_is_refused_by_name(scope, tmp_path, content):
    path = tmp_path / "other.txt"
    if content is not None:
        path.write_bytes(content)
    jgctop = Jgctop(scope, "watch", path)
    assert jgctop.wait() == 1
    assert str(path) in jgctop.stderr.all()[0] and not jgctop.stdout.all()
