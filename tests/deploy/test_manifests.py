import json
import re

import pytest
import yaml

from pathcoder.cli import main


@pytest.fixture(scope="module")
def variables():
    """Those that `pathcoder serve` reads."""
    return {option.envvar for option in main.get_command(main.make_context("", ["serve"]), "serve").params}


def test_the_images_set_real_options_and_are_not_root(root, variables):
    dockerfile = (root / "deploy/Dockerfile").read_text()
    assert set(re.findall(r"PATHCODER_\w+", dockerfile)) <= variables
    assert re.findall(r"^USER (\d+)", dockerfile, re.MULTILINE) == ["65532"]


def test_compose_is_valid_and_protects_every_service(secrets, tool, variables):
    services = json.loads(tool("docker-compose", "-f", secrets / "compose.yaml", "config", "--format", "json"))[
        "services"
    ]

    assert services.keys() == {"gateway", "extractor", "coder", "aspirate", "redis", "prometheus", "grafana"}
    for name in ("gateway", "extractor", "coder", "aspirate"):
        assert {"PATHCODER_TLS_CERT", "PATHCODER_TOKEN"} <= services[name]["environment"].keys() <= variables
    assert {port["host_ip"] for each in services.values() for port in each.get("ports", ())} == {"127.0.0.1"}


def test_the_listener_sets_real_options_needs_certificates_and_keeps_its_database(secrets, tool):
    command = ["-f", secrets / "compose.yaml", "--profile", "listener", "config", "--format", "json"]
    listener = json.loads(tool("docker-compose", *command))["services"]["listener"]
    known = {option.envvar for option in main.get_command(main.make_context("", ["listen"]), "listen").params}

    assert {"PATHCODER_TLS_CERT", "PATHCODER_TLS_CLIENT_CA"} <= listener["environment"].keys() <= known
    assert listener["environment"]["PATHCODER_DB"].startswith(listener["volumes"][0]["target"])
    assert [port["host_ip"] for port in listener["ports"]] == ["127.0.0.1"]


@pytest.mark.parametrize("overlay", ["kubernetes", "kubernetes-gpu"])
def test_kubernetes_manifests_build_and_fit_together(root, secrets, tool, variables, overlay):
    built = yaml.safe_load_all(tool("kubectl", "kustomize", root / "deploy" / overlay))
    specs = {(each["kind"], each["metadata"]["name"]): each["spec"] for each in built}
    secret_names = set(re.findall(r"^\w+", (secrets / ".env").read_text(), re.MULTILINE))

    for name in (f"pathcoder-{each}" for each in ("gateway", "extractor", "coder", "aspirate")):
        pod = specs["Deployment", name]["template"]
        (container,) = pod["spec"]["containers"]
        env = {each["name"]: each for each in container["env"]}
        references = [each.get("valueFrom", {}).get("secretKeyRef") for each in env.values()]
        assert {each for each in env if each.startswith("PATHCODER_")} <= variables
        assert {each["key"] for each in references if each} <= secret_names
        assert container["readinessProbe"]["grpc"] and container["resources"]["limits"]
        assert specs["Service", name]["selector"] == pod["metadata"]["labels"]
        assert specs["HorizontalPodAutoscaler", name]["scaleTargetRef"]["name"] == name
        assert (specs["Service", name].get("clusterIP") == "None") == (name != "pathcoder-gateway")


def test_the_protos_are_lint_clean(root, tool):
    assert tool("buf", "lint", root / "protos") == ""


def test_the_images_http_port_reaches_callers(root, secrets, tool):
    (port,) = map(int, re.findall(r"PATHCODER_HTTP_PORT=(\d+)", (root / "deploy/Dockerfile").read_text()))
    compose = json.loads(tool("docker-compose", "-f", secrets / "compose.yaml", "config", "--format", "json"))
    built = yaml.safe_load_all(tool("kubectl", "kustomize", root / "deploy/kubernetes"))
    gateway = {each["kind"]: each["spec"] for each in built if each["metadata"]["name"] == "pathcoder-gateway"}

    assert port in [each["target"] for each in compose["services"]["gateway"]["ports"]]
    assert {"name": "https", "port": port} in gateway["Service"]["ports"]
    assert {"port": port} in gateway["NetworkPolicy"]["ingress"][0]["ports"]
