import shutil
import signal
import socket
import time

import grpc
import psutil
import pytest

import pathcoder
from pathcoder.bundle import Bundle, seal
from pathcoder.serving import replicas
from pathcoder.serving.channels import Dialer
from pathcoder.serving.models import CODER
from scripts.processes import HOST, Service, free_port, gateway, wait_until
from tests.services.serving.wire import is_serving, report, unary


@pytest.fixture
def bundle_copy(tmp_path):
    return shutil.copytree(Bundle().folder, tmp_path / "bundle")


def refusal(service):
    """What a service that must not start says."""
    with service:
        assert service.process.wait(60) == 1
        return " ".join(line["message"] for line in service.logs())


def test_every_input_gets_one_result_while_processes_die_in_mid_stream(running, local, new_reports):
    extractor, coder = running(Service("extractor")), running(Service("coder"))
    front = running(gateway(extractor=[extractor], coder=[coder])).ready()
    texts, responses = new_reports(400), []
    faults = {40: extractor.kill, 120: coder.kill, 200: front.kill, 280: front.stop}

    for response in running(pathcoder.connect(front.address)).code_many(texts):
        responses.append(response)
        if fault := faults.get(len(responses)):
            fault()
            fault.__self__.start()

    assert responses == list(local.code_many(texts))


def test_health_and_calls_follow_a_back_end_down_and_up(running, backends, new_reports):
    coder = running(Service("coder"))
    front = running(gateway(**{**backends, "coder": [coder]})).ready()
    call = unary(running(grpc.insecure_channel(front.address)))

    coder.kill()
    wait_until(lambda: not is_serving(front.address))
    assert [is_serving(front.address, name) for name in ("reports", "marrow", "alive")] == [False, True, True]
    refused = call.future(report(new_reports(1)[0]))
    assert (refused.code(), refused.details()) == (grpc.StatusCode.UNAVAILABLE, "no coder service is ready")

    coder.start()
    wait_until(lambda: is_serving(front.address))
    assert call(report(new_reports(1)[0])).model_version


def test_sigterm_finishes_the_calls_in_flight(running, backends, new_reports):
    coder, health = running(Service("coder")), f"{HOST}:{free_port()}"
    front = running(gateway("--health-port", health.split(":")[1], **{**backends, "coder": [coder]})).ready()
    coder.process.send_signal(signal.SIGSTOP)
    held = unary(running(grpc.insecure_channel(front.address))).future(report(new_reports(1)[0]))
    wait_until(lambda: front.metric("calls_in_flight"))

    front.process.terminate()
    wait_until(lambda: not is_serving(health))
    assert is_serving(health, "alive")
    coder.process.send_signal(signal.SIGCONT)

    assert held.result().model_version
    assert front.process.wait(60) == 0


def test_the_gateway_balances_over_replicas_and_leaves_one_that_hangs(running, backends, new_reports):
    first, second = running(Service("coder")), running(Service("coder"))
    front = running(gateway(extractor=backends["extractor"], coder=[first, second]))
    wait_until(lambda: front.ready().metric("backend_replicas", backend="coder") == 2)
    client = running(pathcoder.connect(front.address))

    for text in new_reports(40):
        client.code(text)
    assert min(first.metric("batch_size_sum"), second.metric("batch_size_sum")) >= 5

    first.process.send_signal(signal.SIGSTOP)
    assert all(client.code(text).model_version for text in new_reports(20))
    assert front.metric("backend_replicas", backend="coder") == 1


def test_replicas_are_found_as_a_names_addresses_change(running, backends, monkeypatch):
    added, addresses = running(Service("coder")), [backends["coder"][0].address]
    monkeypatch.setattr(replicas, "look_up", lambda *_: addresses)
    backend = running(replicas.Backend(CODER, "coder:50051", Dialer(), changed=lambda: None))
    wait_until(lambda: len(backend.serving()) == 1)

    addresses.append(added.ready().address)
    wait_until(lambda: len(backend.serving()) == 2)

    addresses.clear()
    added.stop()
    time.sleep(replicas.LOOKUP_SECONDS + 0.5)
    assert len(backend.serving()) == 1, "a replica that serves must outlast a fault of the name server"


def test_a_roll_to_a_new_bundle_serves_nothing_mixed_or_stale(running, bundle_copy, lung_report):
    (bundle_copy / "reports/note.txt").write_text("Any change makes a new version.")
    old_version, new_version = Bundle().version, seal(bundle_copy, "int8").version
    old = {name: running(Service(name)) for name in ("extractor", "coder")}
    new = {name: running(Service(name, "--models", bundle_copy)) for name in old}
    new["coder"].kill()
    front = running(gateway(**{name: [old[name], new[name]] for name in old}))
    wait_until(lambda: front.ready().metric("backend_replicas") == 3)
    client = running(pathcoder.connect(front.address, retry_seconds=0))

    assert {client.code(f"{lung_report}{n % 3}").model_version for n in range(9)} == {old_version}

    old["extractor"].stop()
    with pytest.raises(pathcoder.UnavailableError, match="different models"):
        client.code(f"{lung_report}0")

    new["coder"].start()
    wait_until(lambda: is_serving(front.address))
    assert {client.code(f"{lung_report}{n % 3}").model_version for n in range(9)} == {new_version}


@pytest.mark.parametrize("name", ["extractor", ""])
def test_a_corrupt_bundle_is_refused_by_name(bundle_copy, name):
    damaged = bundle_copy / "reports/encoder.onnx"
    damaged.write_bytes(damaged.read_bytes()[:-1])
    assert f"{damaged} is damaged" in refusal(Service(name, "--models", bundle_copy))


def test_a_port_in_use_is_never_shared(front, running):
    assert "choose another --port" in refusal(Service("gateway", port=front.port))
    assert "choose another --port" in refusal(Service("gateway", "--host", "localhost", port=front.port))
    taken = running(socket.create_server((HOST, free_port()), reuse_port=True)).getsockname()[1]
    assert "choose another --port" in refusal(Service("gateway", port=taken))
    assert "choose another --metrics-port" in refusal(Service("gateway", "--metrics-port", taken))


def test_cuda_never_falls_back_to_the_cpu():
    assert "fp16" in refusal(Service("coder", "--device", "cuda"))


def test_serve_restarts_a_dead_child_and_leaves_no_orphan(running, new_reports):
    services = running(Service("")).ready()
    client, supervisor = running(pathcoder.connect(services.address)), psutil.Process(services.process.pid)

    for child in supervisor.children():
        if child.cmdline()[-1] in ("extractor", "gateway"):
            child.kill()
    assert client.code(new_reports(1)[0]).model_version

    children = supervisor.children()
    assert len(children) == 4
    services.kill()
    wait_until(lambda: not any(map(is_alive, children)))


def test_ctrl_c_stops_all_the_services_cleanly(running):
    services = running(Service("")).ready()
    children = psutil.Process(services.process.pid).children()
    assert [services.metric("serving", offset) for offset in range(4)] == [1] * 4

    services.process.send_signal(signal.SIGINT)

    assert services.process.wait(60) == 0
    assert not any(map(is_alive, children))
    assert {line["level"] for line in services.logs()} == {"info"}


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
