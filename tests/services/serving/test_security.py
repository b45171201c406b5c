import logging
import signal
from contextlib import ExitStack

import grpc
import pytest
import redis

import pathcoder
from pathcoder.limits import MAX_TEXT_BYTES
from pathcoder.serving.logs import JsonLines
from pathcoder.serving.status import AccessError
from pathcoder.serving.tasks import CODE
from pathcoder.v1.coder_pb2 import ClassifyRequest, Description
from pathcoder.v1.gateway_pb2 import CodeReportRequest
from scripts.processes import Redis, Service, gateway, wait_until
from tests.services.serving.wire import report, stream, unary

MARK = "zqxmarked"
MARKED = f"Colon {MARK}, biopsy: {MARK} adenocarcinoma {MARK}, grade 2."


@pytest.fixture(scope="module")
def keys(secrets):
    return {"tls_ca": secrets / "tls/ca.crt", "tls_cert": secrets / "tls/tls.crt", "tls_key": secrets / "tls/tls.key"}


@pytest.fixture(scope="module")
def locked(keys):
    """A gateway and its coder, with mutual TLS and tokens on every link, and TLS and a password to Redis."""
    ca, cert, key = keys.values()
    tls = ("--tls-cert", cert, "--tls-key", key, "--tls-client-ca", ca)
    with ExitStack() as stack:
        redis_tls = ("--tls-cert-file", cert, "--tls-key-file", key, "--tls-auth-clients", "no")
        store = stack.enter_context(Redis(*redis_tls, "--requirepass", "secret-redis", tls=True))
        models = {
            name: [stack.enter_context(Service(name, *tls, env={"PATHCODER_TOKEN": "secret-inner"}))]
            for name in ("extractor", "coder")
        }
        variables = {
            "PATHCODER_TOKEN": "secret-old,secret-new",
            "PATHCODER_BACKEND_TOKEN": "secret-inner",
            "PATHCODER_REDIS": f"rediss://:secret-redis@localhost:{store.ready().port}?ssl_ca_certs={ca}",
        }
        front = stack.enter_context(gateway(*tls, "--backend-ca", ca, env=variables, **models))
        yield front.ready(), models["coder"][0]


def code(address, **options):
    with pathcoder.connect(address, retry_seconds=0, **options) as client:
        return client.code(MARKED), *client.code_many([MARKED])


def test_a_caller_with_a_certificate_and_either_token_is_served_and_cached(locked, keys):
    front, _ = locked
    for token in ("secret-old", "secret-new"):
        assert all(each.model_version for each in code(front.address, token=token, **keys))
    wait_until(lambda: code(front.address, token=token, **keys) and front.metric("cache_lookups_total", result="hit"))
    assert "secret-" not in front.output()


@pytest.mark.parametrize("token", [None, "secret-", "secret-inner", "secret-old,secret-new"])
def test_a_wrong_token_is_refused(locked, keys, token):
    with pathcoder.connect(locked[0].address, token=token, **keys) as client:
        with pytest.raises(AccessError):
            client.code(MARKED)
        with pytest.raises(AccessError):
            list(client.code_many([MARKED]))


def test_plain_text_and_missing_or_foreign_certificates_are_refused(locked, keys, tool, root, tmp_path):
    tool("bash", root / "deploy/make-secrets.sh", tmp_path)
    foreign = {"tls_cert": tmp_path / "tls/tls.crt", "tls_key": tmp_path / "tls/tls.key"}
    for options in ({}, {"tls_ca": keys["tls_ca"]}, keys | foreign, keys | {"tls_ca": tmp_path / "tls/ca.crt"}):
        with pytest.raises(pathcoder.UnavailableError):
            code(locked[0].address, token="secret-new", **options)


def test_a_gateway_whose_token_a_model_refuses_is_not_ready(locked, keys, backends, running):
    ca, cert, key = keys.values()
    options = ("--tls-cert", cert, "--tls-key", key, "--backend-ca", ca, "--backend-token", "wrong")
    front = running(gateway(*options, extractor=backends["extractor"], coder=[locked[1]]))

    wait_until(lambda: "coder replica: unauthenticated" in front.output())
    assert front.metric("serving") == front.metric("backend_replicas") == 0


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ("--host 0.0.0.0", "--insecure"),
        ("--host 0.0.0.0 --token secret", "--insecure"),
        ("--host 0.0.0.0 --tls-cert {tls_cert} --tls-key {tls_key}", "--insecure"),
        ("--tls-cert {tls_ca} --tls-key {tls_key}", "no certificate and its key"),
        ("--tls-client-ca {tls_ca}", "needs --tls-cert"),
        ("--token ,", "is empty"),
        ("--redis secret@localhost", "takes a URL"),
    ],
)
def test_unsafe_or_broken_options_stop_the_start(keys, running, options, advice):
    service = running(Service("gateway", *options.format(**keys).split()))
    assert service.process.wait(60) == 1
    assert advice in service.logs()[-1]["message"]
    assert "secret@" not in service.output()


def test_a_marked_report_is_in_no_log_status_metric_or_cache_entry(running, backends):
    server, coder = running(Redis()), running(Service("coder"))
    options = ("--redis", server.ready().url, "--token", "secret", "--queue-size", 1)
    front = running(gateway(*options, **{**backends, "coder": [coder]})).ready()
    client = running(pathcoder.connect(front.address, token="secret"))
    channel, store = running(grpc.insecure_channel(front.address)), running(redis.Redis.from_url(server.url))
    token = [("authorization", "Bearer secret"), ("x-request-id", MARKED)]

    def send(message, metadata=token, **options):
        return unary(channel).future(message, metadata=metadata, **options)

    def ended(call):
        call.code()
        wait_until(lambda: not front.metric("calls_in_flight"))
        return call

    wait_until(lambda: client.code(pathcoder.Record(MARK, MARKED)) and store.keys())
    errors = [each.error for each in client.ask_many(MARK * 100, [MARKED])]
    errors += [each.error for each in client.label_many([MARKED * 1000, f"Blasts: {MARK} 80%."], explain=True)]
    cached = store.mget(store.keys())
    bad = [report(MARKED * (MAX_TEXT_BYTES // 40)), report(MARKED, findings=[MARK]), report(MARKED) + b"\x0a\x01\xff"]
    errors += [each.error for each in stream(channel)(iter(bad), metadata=token)]
    calls = [ended(send(message)) for message in (*bad, report(MARKED * (MAX_TEXT_BYTES // 3)))]
    calls.append(ended(send(report(MARKED), [("authorization", MARKED)])))
    classify = running(grpc.insecure_channel(coder.address)).unary_unary("/pathcoder.v1.Coder/Classify")
    description = Description(site=MARKED, context=MARK.encode())
    calls.append(ended(classify.future(ClassifyRequest(descriptions=[description]).SerializeToString())))
    metrics = coder.metrics()

    server.kill()
    coder.process.send_signal(signal.SIGSTOP)
    calls.append(ended(send(report(MARKED + "1"), timeout=0.3)))
    held = send(report(MARKED + "2"))
    wait_until(lambda: front.metric("calls_in_flight"))
    calls.append(send(report(MARKED + "3")))
    calls[-1].code()
    held.cancel()
    calls.append(ended(held))
    coder.kill()
    calls.append(ended(send(report(MARKED + "4"))))

    assert {call.code().name for call in calls} == {
        *("INVALID_ARGUMENT", "RESOURCE_EXHAUSTED", "UNAUTHENTICATED", "DEADLINE_EXCEEDED", "CANCELLED", "UNAVAILABLE")
    }
    others = [front, *backends["extractor"], *backends["aspirate"]]
    seen = [metrics, *(each.metrics() for each in others), *errors, *cached, *(call.details() for call in calls)]
    front.stop()
    seen += [each.output() for each in (coder, server, *others)]
    assert [each for each in seen if MARK in str(each).lower()] == []


def test_a_crash_that_quotes_a_report_is_not_repeated_and_costs_no_other(local, capfd):
    def flow(requests):
        return [local.code(str(int(each.text))) for each in requests]

    handler = JsonLines("test")
    logging.getLogger().addHandler(handler)
    try:
        responses = CODE.run(flow, [CodeReportRequest(text=text) for text in ("1", MARKED, "2")])
        logging.getLogger("library").error("cannot read %s", MARKED)
        handler.flush()
    finally:
        logging.getLogger().removeHandler(handler)

    logged = capfd.readouterr().err
    assert [each.error.code for each in responses] == ["", "INTERNAL", ""]
    assert "ValueError" in logged and "library" in logged
    assert MARK not in logged + str(responses)
