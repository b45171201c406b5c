import json

import grpc
import pytest
import redis

from benchmarks.wrappers import WRAPPERS, fhir_report, hl7_message
from pathcoder.v1 import gateway_pb2 as pb
from scripts.processes import Redis, gateway, wait_until
from tests.services.serving.wire import report, stream, unary


def payload(content, **fields):
    return report("", payload={"content": content.encode(), "return_text": fields.pop("return_text", False)}, **fields)


@pytest.fixture
def channel(front, running):
    return running(grpc.insecure_channel(front.address))


@pytest.mark.parametrize("name", ["messages.hl7", "attachments.ndjson", "narratives.json"])
def test_a_payload_is_coded_as_its_text_is(channel, local, lung_report, name):
    response = unary(channel)(payload(WRAPPERS[name]([("S25-007", lung_report)]).decode(), return_text=True))

    assert (response.id, response.origin.report_count) == ("S25-007", 1)
    assert response.text.split() == lung_report.split()
    assert response.tumors and response.tumors == local.code(response.text).tumors


def test_a_stream_answers_each_report_of_a_payload_in_order(channel, new_reports):
    messages = [hl7_message(f"S{number}", text) for number, text in enumerate(new_reports(10))]
    messages[4] = "MSH|^~\\&|cut\r"
    requests = [
        report("Colon", id="before"),
        payload("".join(messages), id="mine"),
        b"\xff",
        report("Colon", id="after"),
    ]

    before, *found, garbage, after = stream(channel)(iter(requests))

    assert (before.id, garbage.error.code, after.id) == ("before", "INVALID_ARGUMENT", "after")
    assert [(each.id, each.origin.report_number, each.origin.report_count) for each in found] == [
        ("mine", number, 10) for number in range(1, 11)
    ]
    assert [each.origin.report_id for each in found if not each.error.code] == [f"S{n}" for n in range(10) if n != 4]
    assert "payload:17 " in found[4].error.message and found[4].needs_review
    assert not any(each.HasField("text") for each in found)


@pytest.mark.parametrize(
    ("request_bytes", "cause"),
    [
        (payload(hl7_message("a", "secret") * 2), "a unary call takes one"),
        (payload("secret"), "neither HL7"),
        (payload('{"resourceType": "Patient"}'), "no report"),
        (report("secret", payload={"content": b"MSH"}), "not both"),
        (report("", payload={"content": b"MSH", "encoding": "secret"}), "encoding"),
    ],
    ids=range(5),
)
def test_a_payload_that_cannot_be_answered_is_refused(channel, request_bytes, cause):
    with pytest.raises(grpc.RpcError) as caught:
        unary(channel)(request_bytes)
    assert caught.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    assert cause in caught.value.details() and "secret" not in caught.value.details()


def test_questions_and_synopses_take_payloads(channel):
    content = {"content": hl7_message("M1", "Plasma cells: 60%. Comment: myeloma.").encode()}
    for method, request, kind in (
        ("AskQuestion", pb.AskQuestionRequest(payload=content, question="What is the grade?"), pb.AskQuestionResponse),
        ("LabelSynopsis", pb.LabelSynopsisRequest(payload=content), pb.LabelSynopsisResponse),
    ):
        call = channel.unary_unary(f"/pathcoder.v1.Gateway/{method}", None, kind.FromString)
        response = call(request.SerializeToString())
        assert response.id == "M1" and response.model_version


def test_the_cache_holds_nothing_of_a_payload(backends, running):
    server = running(Redis()).ready()
    cached = running(gateway("--redis", server.url, **backends)).ready()
    call, store = unary(running(grpc.insecure_channel(cached.address))), running(redis.Redis.from_url(server.url))
    text = "COLON, BIOPSY: INVASIVE ADENOCARCINOMA."
    first = payload(json.dumps(fhir_report("ACCESSION-1", conclusion=text, status="preliminary")), return_text=True)
    wait_until(lambda: call(first) and store.keys())

    hits = cached.metric("cache_lookups_total", result="hit")
    again = payload(hl7_message("ACCESSION-2", text))
    wait_until(lambda: call(again) and cached.metric("cache_lookups_total", result="hit") > hits)
    second = call(again)

    (key,) = store.keys()
    assert not any(word in key + store.get(key) for word in (b"ACCESSION", b"COLON", b"CARCINOMA", b"preliminary"))
    assert (second.id, second.text) == ("ACCESSION-2", "") and "preliminary_report" not in second.review_reasons
    assert "preliminary_report" in call(first).review_reasons
    assert "ACCESSION" not in cached.output()
