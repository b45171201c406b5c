import base64
import http.client
import json
import socket
import ssl
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import NamedTuple

import grpc
import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pathcoder
from benchmarks.wrappers import DOCUMENTS, WRAPPERS, hl7_message
from pathcoder.serving.channels import MAX_MESSAGE_BYTES
from pathcoder.writers.jsonl import as_json
from scripts.processes import HOST, Service, free_port, gateway, wait_until
from tests.services.serving.wire import await_calls, report, unary

MARK = "zqxmarked"
HL7 = "x-application/hl7-v2+er7"


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: object


def connection(service, tls=None):
    options = {"context": tls} if tls else {}
    kind = http.client.HTTPSConnection if tls else http.client.HTTPConnection
    return kind("localhost" if tls else HOST, service.http_port, timeout=60, **options)


def send(service, body, path="/v1/reports", media_type="application/json", headers=(), method="POST", tls=None):
    with closing(connection(service, tls)) as opened:
        body = json.dumps(body) if isinstance(body, dict) else body
        opened.request(method, path, body, {"Content-Type": media_type, **dict(headers)})
        response = opened.getresponse()
        return Reply(response.status, response.headers, json.load(response))


def conforms(service, path, reply):
    document = send(service, None, "/openapi.json", method="GET").body
    schema = document["paths"][path]["post"]["responses"][str(reply.status)]["content"]["application/json"]["schema"]
    for each in document["components"]["schemas"].values():
        each["additionalProperties"] = False
    return jsonschema.Draft202012Validator({**schema, "components": document["components"]}).is_valid(reply.body)


@pytest.fixture(scope="module")
def single(extractor, backends):
    """It has room for one call."""
    with gateway("--queue-size", 1, "--idle-seconds", 0.5, extractor=[extractor], coder=backends["coder"]) as service:
        yield service.ready()


def test_each_path_answers_as_json_lines_and_the_openapi_document_spell_it(front, local, lung_report):
    record, question = pathcoder.Record("r1", f"Résumé 🙂\n{lung_report}"), "What is the grade?"
    synopsis = pathcoder.Record("m1", "Plasma cells: 60%. Comment: myeloma.")
    for path, request, expected in (
        (
            "/v1/reports",
            {"id": "r1", "text": record.text, "review_threshold": 1},
            local.code(record, review_threshold=1),
        ),
        ("/v1/questions", {"id": "r1", "text": record.text, "question": question}, local.ask(question, record)),
        ("/v1/synopses", {"id": "m1", "text": synopsis.text, "explain": True}, local.label(synopsis, explain=True)),
    ):
        reply = send(front, request, path)
        assert (reply.status, reply.body) == (200, as_json(expected))
        assert conforms(front, path, reply)


@pytest.mark.parametrize(
    ("wrapper", "media_type"),
    [
        ("messages.hl7", HL7),
        ("narratives.json", "application/fhir+json"),
        ("attachments.ndjson", "application/fhir+ndjson"),
    ],
)
def test_hl7_and_fhir_bodies_give_a_result_for_each_report(front, local, new_reports, wrapper, media_type):
    reports = [(f"S{number}", text) for number, text in enumerate(new_reports(11))]

    reply = send(front, WRAPPERS[wrapper](reports), "/v1/reports?return_text=true", media_type)

    assert [(each["id"], each["text"].strip()) for each in reply.body] == reports
    assert all(each["tumors"] == as_json(local.code(each["text"]))["tumors"] for each in reply.body)
    assert conforms(front, "/v1/reports", reply)


def test_text_and_pdf_bodies_take_their_options_from_the_query(front, local, lung_report):
    text, options = f"Résumé\r\n{lung_report}", {"findings": ["laterality", "grade"], "review_threshold": 1}
    path = "/v1/reports?id=mine&findings=laterality,grade&review_threshold=1"

    (plain,) = send(front, text.encode("cp1252"), path, "text/plain; charset=windows-1252").body
    (printed,) = send(front, DOCUMENTS[".pdf"](lung_report), path, "application/pdf").body

    del plain["origin"]
    assert plain == as_json(local.code(pathcoder.Record("mine", text), **options))
    assert printed["tumors"][0]["site"]["candidates"][0]["code"].startswith("C34")


def test_a_bad_message_costs_no_other_and_a_payload_fits_in_json(front):
    good = hl7_message("S1", "Colon, biopsy: adenocarcinoma.")

    first, second = send(front, f"MSH|^~\\&|cut\r{good}", media_type=HL7).body
    wrapped = send(front, {"payload": {"content": base64.b64encode(good.encode()).decode()}}).body

    assert first["error"]["code"] == "INVALID_ARGUMENT"
    assert second["id"] == wrapped["id"] == "S1" and second["tumors"] == wrapped["tumors"] != []


def test_a_long_response_arrives_whole(front):
    text = "Colon, biopsy: adenocarcinoma. " * 5000
    assert send(front, text, "/v1/reports?return_text=true", "text/plain").body[0]["text"] == text


def test_http_shares_grpcs_cache_metrics_and_request_ids(front, remote, backends, new_reports):
    def counts():
        answered = front.metric("requests_total", method="CodeReport", status="OK")
        return answered, front.metric("cache_lookups_total", result="hit"), front.metric("case_findings_total")

    (text,), before = new_reports(1), counts()
    reply = send(front, {"text": text}, headers={"X-Request-Id": "trace-http"})
    remote.code(text)

    assert [now - then for now, then in zip(counts(), before, strict=True)] == [2, 1, 2]
    assert reply.headers["x-request-id"] == "trace-http"
    wait_until(lambda: "trace-http" in backends["coder"][0].output())


@pytest.mark.parametrize(
    ("request_", "status", "cause"),
    [
        ({"body": {"text": " "}}, 400, "empty"),
        ({"body": f'{{"text": "{MARK}\n"}}'}, 400, "line 1"),
        ({"body": b'{"text": "\xff"}'}, 400, "UTF-8"),
        ({"body": "[" * 100_000}, 400, "no valid JSON"),
        ({"body": "[" + "{}," * 300_000 + "{}]"}, 400, "objects and arrays"),
        (
            {"body": "[" + '{"a":1},' * 300_000 + "{}]", "media_type": "application/fhir+json"},
            400,
            "objects and arrays",
        ),
        ({"body": {MARK: MARK}}, 400, "application/fhir+json"),
        ({"body": {"text": [MARK]}}, 400, "field text"),
        ({"body": {"text": MARK, "review_threshold": MARK}}, 400, "field review_threshold"),
        ({"body": {"text": MARK}, "path": "/v1/reports?id=1"}, 400, "in the body"),
        ({"body": {"text": MARK}, "headers": {"X-Timeout-Seconds": MARK}}, 400, "must be a number"),
        ({"body": MARK, "media_type": "text/plain", "path": f"/v1/reports?{MARK}=1"}, 400, "may have only"),
        ({"body": MARK, "media_type": "text/plain", "path": f"/v1/reports?review_threshold={MARK}"}, 400, "0 to 1"),
        ({"body": MARK, "media_type": f"text/plain; charset={MARK}"}, 400, "encoding"),
        ({"body": "", "media_type": "text/plain"}, 400, "empty"),
        ({"body": f"%PDF-1.4 {MARK}", "media_type": "application/pdf"}, 400, "PDF"),
        ({"body": bytes(MAX_MESSAGE_BYTES + 1)}, 413, "16 MB"),
        ({"body": [bytes(MAX_MESSAGE_BYTES), b" "]}, 413, "16 MB"),
        ({"body": MARK, "media_type": "application/x-www-form-urlencoded"}, 415, "text/plain"),
        ({"body": MARK, "media_type": "text/plain", "path": "/v1/synopses"}, 415, "application/json"),
        ({"body": MARK, "headers": {"Content-Encoding": "gzip"}}, 415, "compressed"),
        ({"body": None, "path": f"/{MARK}"}, 404, "/openapi.json"),
        ({"body": None, "method": "GET"}, 405, "POST"),
    ],
    ids=lambda each: "" if isinstance(each, dict) else None,
)
def test_bad_requests_are_told_why_and_are_never_quoted(front, request_, status, cause):
    reply = send(front, **request_)
    assert reply.status == status and cause in reply.body["error"]["message"]
    assert MARK not in str(reply.body) + front.output() + front.metrics()


_SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=5)
_NAMES = st.sampled_from(["id", "text", "findings", "reviewThreshold", "payload", "content", "encoding"])


@settings(max_examples=60)
@given(st.dictionaries(_NAMES, st.recursive(_SCALARS, lambda inner: st.lists(inner) | st.dictionaries(_NAMES, inner))))
def test_no_json_is_an_internal_error(front, body):
    assert send(front, body).status in (200, 400)


def test_one_queue_holds_both_transports_and_overload_says_when_to_retry(single, extractor, held, running, new_reports):
    first, second = new_reports(2)
    await_calls(extractor, 0)
    with held():
        waiting = unary(running(grpc.insecure_channel(single.address))).future(report(first))
        await_calls(extractor, 1)
        reply = send(single, {"text": second})
    assert (reply.status, reply.headers["retry-after"]) == (429, "1") and conforms(single, "/v1/reports", reply)
    assert waiting.result().model_version


def test_a_deadline_or_hanging_up_frees_the_calls_place(single, held, new_reports):
    with held():
        assert send(single, {"text": new_reports(1)[0]}, headers={"X-Timeout-Seconds": "0.2"}).status == 504
        with closing(connection(single)) as opened:
            opened.request("POST", "/v1/reports", new_reports(1)[0], {"Content-Type": "text/plain"})
            await_calls(single, 1)
        wait_until(lambda: single.metric("requests_total", status="CANCELLED") == 1)
        await_calls(single, 0)


def test_a_caller_who_never_sends_the_body_gives_way(single, running, new_reports):
    stalled = running(closing(connection(single)))
    stalled.request("POST", "/v1/reports", None, {"Content-Type": "text/plain", "Content-Length": "100"})
    await_calls(single, 1)

    wait_until(lambda: send(single, {"text": new_reports(1)[0]}).status == 200)

    response = stalled.getresponse()
    assert (response.status, response.headers["retry-after"]) == (503, "1")


def test_a_caller_who_never_reads_gives_way_and_gets_no_half_answer(single, running, new_reports):
    messages = "".join(hl7_message(str(number), "Colon: adenocarcinoma." + " " * 900_000 + ".") for number in range(16))
    stalled = running(closing(connection(single)))
    stalled.request("POST", "/v1/reports?return_text=true", messages, {"Content-Type": HL7})
    response = stalled.getresponse()

    wait_until(lambda: send(single, {"text": new_reports(1)[0]}).status == 200)

    with pytest.raises((http.client.IncompleteRead, ConnectionError)):
        response.read()


def test_sigterm_finishes_the_call_in_flight_and_refuses_the_next(backends, extractor, held, running, new_reports):
    front = running(gateway(extractor=[extractor], coder=backends["coder"])).ready()
    assert send(front, None, "/health", method="GET").status == 200
    with ThreadPoolExecutor(1) as pool, held():
        waiting = pool.submit(send, front, {"text": new_reports(1)[0]})
        await_calls(front, 1)
        front.process.terminate()
        wait_until(lambda: send(front, None, "/health", method="GET").status == 503)
        assert send(front, {"text": "Colon"}).status == 503
    assert waiting.result().status == 200
    assert front.process.wait(60) == 0


def test_http_needs_the_same_certificate_and_token(backends, secrets, running):
    ca, cert, key = (secrets / "tls" / name for name in ("ca.crt", "tls.crt", "tls.key"))
    options = ("--tls-cert", cert, "--tls-key", key, "--tls-client-ca", ca, "--token", "secret")
    front = running(gateway(*options, **backends)).ready()
    anonymous, known = ssl.create_default_context(cafile=ca), ssl.create_default_context(cafile=ca)
    known.load_cert_chain(cert, key)
    body, token = {"text": "Colon: adenocarcinoma."}, {"Authorization": "Bearer secret"}

    assert send(front, body, headers=token, tls=known).status == 200
    for headers in ({}, {"Authorization": "Bearer s\xe9cret"}):
        refused = send(front, body, headers=headers, tls=known)
        assert (refused.status, refused.headers["www-authenticate"]) == (401, "Bearer")
    for tls in (None, anonymous):
        with pytest.raises((OSError, http.client.HTTPException)):
            send(front, body, headers=token, tls=tls)


def test_a_port_in_use_stops_the_start(running):
    taken = running(socket.create_server((HOST, free_port()))).getsockname()[1]
    service = running(Service("gateway", "--http-port", taken))
    assert service.process.wait(60) == 1
    assert "choose another --http-port" in service.output()


def test_the_curl_lines_of_the_docs_work_on_all_four_services(root, tool, running):
    services = running(Service("")).ready()
    lines = [each for each in (root / "docs/api.md").read_text().splitlines() if each.startswith("curl ")]
    assert lines
    for line in lines:
        line = line.replace("curl ", "curl --noproxy '*' ").replace("localhost:8080", f"{HOST}:{services.http_port}")
        assert '"candidates"' in tool("bash", "-c", line, cwd=root)
