import json
import re
from urllib.parse import urlencode

import yaml

from scripts.processes import HOST, Listener, Process, fetch, free_port, wait_until

SELECTOR = re.compile(r"\b(?:pathcoder|process)_\w+(?:\{[^}]*\})?")


def test_promtool_accepts_the_configuration_and_the_alerts_fire_when_they_should(root, tool):
    assert "SUCCESS" in tool("promtool", "check", "config", root / "deploy/prometheus/prometheus.yml")
    assert "SUCCESS" in tool("promtool", "test", "rules", root / "deploy/prometheus/alerts_test.yml")


def test_a_real_prometheus_finds_every_metric_that_a_rule_or_panel_reads(
    root, tool, running, tmp_path, front, backends, remote, lung_report
):
    tool("prometheus", "--version")
    rules = yaml.safe_load((root / "deploy/prometheus/alerts.yml").read_text())
    dashboard = json.loads((root / "deploy/grafana/dashboards/pathcoder.json").read_text())
    queries = [rule["expr"] for group in rules["groups"] for rule in group["rules"]]
    queries += [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
    remote.code(lung_report)
    remote.label("Cellularity: increased. Plasma cells: 60%.")

    listener = running(Listener(tmp_path / "review.db", "--server", front.address)).ready()
    jobs = [
        {"job_name": f"pathcoder-{name}", "static_configs": [{"targets": [f"{HOST}:{service.metrics_port}"]}]}
        for name, (service,) in {"gateway": [front], "listener": [listener], **backends}.items()
    ]
    config, address = tmp_path / "prometheus.yml", f"{HOST}:{free_port()}"
    config.write_text(json.dumps({"global": {"scrape_interval": "200ms"}, "scrape_configs": jobs}))
    options = [f"--config.file={config}", f"--storage.tsdb.path={tmp_path}/data", f"--web.listen-address={address}"]
    running(Process(["prometheus", *options], "Server is ready")).ready()

    def ask(query):
        return json.loads(fetch(f"http://{address}/api/v1/query?{urlencode({'query': query})}"))["data"]["result"]

    wait_until(lambda: len(ask("count_over_time(pathcoder_serving[1m]) > 1")) == 4)
    wait_until(lambda: ask("pathcoder_listener_connections"))
    for query in queries:
        ask(query)
        selectors = SELECTOR.findall(query)
        assert selectors and all(map(ask, selectors)), query
        for labels in re.findall(r"by \(([^)]*)\)", query):
            assert all(set(labels.split(", ")) <= ask(each)[0]["metric"].keys() for each in selectors), query
