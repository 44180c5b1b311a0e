# SPDX-License-Identifier: MIT
"""A real Prometheus, with the rules and the dashboard that are shipped."""
import json
import socket
import subprocess
import time
from urllib.error import URLError
from urllib.parse import quote

import pytest

from daemon import Daemon, fetch
from paths import ROOT
from process import Process, until

pytestmark = pytest.mark.root

RULES = ROOT / "deploy/alerts.yml"


class Prometheus:
    def __init__(self, scope, folder, target):
        with socket.create_server(("127.0.0.1", 0)) as spare:
            self._address = f"127.0.0.1:{spare.getsockname()[1]}"
        (folder / "prometheus.yml").write_text(
            json.dumps({
                "global": dict(scrape_interval="250ms", scrape_timeout="250ms",
                               evaluation_interval="250ms"),
                "rule_files": [str(RULES)],
                "scrape_configs": [
                    dict(job_name="jgctop", static_configs=[dict(targets=[target])])]}))
        scope.enter_context(
            Process([
                "prometheus", f"--config.file={folder}/prometheus.yml",
                f"--storage.tsdb.path={folder}/data", f"--web.listen-address={self._address}"]))

    def query(self, expression):
        try:
            return json.loads(
                fetch(f"http://{self._address}/api/v1/query?query={quote(expression)}")
            )["data"]["result"]
        except URLError as error:
            assert getattr(error, "code", 503) == 503, expression
            return []

    def number(self, expression):
        return sum(float(series["value"][1]) for series in self.query(expression))


def test_counts_equal_the_log_and_a_leak_raises_the_alerts(scope, tmp_path):
    subprocess.run(["promtool", "check", "rules", RULES], check=True, capture_output=True)
    daemon = Daemon(scope, tmp_path)
    prometheus = Prometheus(scope, tmp_path, daemon.address)
    log = tmp_path / "gc.log"
    jvm = daemon.start_watched(("-XX:+UseSerialGC", "-Xms64m", "-Xmx64m", "-Xmn12m",
                                f"-Xlog:gc:file={log}", "-XX:MaxTenuringThreshold=0"))
    until(lambda: prometheus.query("jgctop_jvm_up == 1"), "the first scrape")
    assert not prometheus.query("ALERTS")

    def firing():
        return {alert["metric"]["alertname"]: alert["metric"]["severity"]
                for alert in prometheus.query('ALERTS{alertstate="firing"}')}

    for step in range(40):
        jvm.run(f"keep leak{step} 800", "keep passing 5000", "churn 1", "drop passing")
        time.sleep(0.02)
    until(firing, "the forecast")
    assert firing()["JvmLeakForecast"] == "ticket"
    for panel in json.loads((ROOT / "deploy/dashboard.json").read_text())["panels"]:
        query = panel["targets"][0]["expr"].replace("$__rate_interval", "1m")
        assert prometheus.query(query.replace("$application", ".*").replace("$instance",
                                                                            ".*")), query

    jvm.send("keep last 99000")
    until(lambda: {"JvmOutOfMemory", "JvmDied"} <= set(firing()), "the pages")
    assert firing()["JvmDied"] == "page"
    for action, pause in (("minor", "Pause Young"), ("major", "Pause Full")):
        query = f'jgctop_gc_pause_seconds_count{{action="end of {action} GC"}}'
        assert prometheus.number(query) == log.read_text().count(pause)


DEATHS = 'exits_total{reason="signal"}'
OLD, NEW = "-9000x20", "_x9 590x10"


@pytest.mark.parametrize("series, alerts", (
    # One sample a minute. The rules are evaluated in minute 12.
    ({"out_of_memory_errors_total": "0x10 1x9", "jvm_start_time_seconds": OLD}, ["JvmOutOfMemory"]),
    ({"out_of_memory_errors_total": "_x9 1x10", "gc_failures_total": "_x9 2x10", DEATHS: "_x9 1x10",
      "jvm_start_time_seconds": NEW}, ["JvmOutOfMemory", "JvmPromotionFailure", "JvmDied"]),
    ({'exits_total{reason="exit"}': "0x10 1x9", DEATHS: "1x20", "gc_failures_total": "3x20",
      "jvm_start_time_seconds": "-9000x10 650x9"}, []),
    ({"gc_failures_total": "3x2 stale _x5 3x10", "jvm_start_time_seconds": OLD}, []),
    ({"gc_failures_total": "3x10 0x9", "jvm_start_time_seconds": OLD}, []),
    ({"gc_pinned_total": "0+9x20", "gc_failures_total": "0x20", "jvm_up": "1x20",
      "resident_memory_bytes": "9x20", "stopped_seconds_total": "0+1x20"}, []),
    ({"waiting_jvms": "1x20"}, ["JgctopMissesJvms"])),
    ids=("error", "before the first scrape", "deploy", "gap in the scrapes", "jgctop restarts",
         "healthy", "unwatched"))
def test_alerts_fire_on_new_trouble_alone(tmp_path, series, alerts):
    (tmp_path / "test.yml").write_text(json.dumps(dict(rule_files=[str(RULES)], tests=[dict(
        interval="1m",
        input_series=[dict(series=f"jgctop_{name}", values=series[name]) for name in series],
        promql_expr_test=[dict(
            expr="count by (alertname) (ALERTS)", eval_time="12m",
            exp_samples=[dict(labels=f'{{alertname="{name}"}}', value=1) for name in alerts])])])))
    subprocess.run(["promtool", "test", "rules", tmp_path / "test.yml"], check=True)
