import queue
import sys
from collections import Counter

import grpc
import pytest

import pathcoder
from benchmarks.wrappers import hl7_message
from pathcoder.limits import MAX_TEXT_BYTES
from pathcoder.v1.extractor_pb2 import ExtractRequest
from scripts.processes import gateway, wait_until
from tests.services.serving.wire import is_serving, report, stream, unary

NOT_UTF8 = b"\x12\x02\xff\xfe"


@pytest.fixture
def channel(front, running):
    return running(grpc.insecure_channel(front.address))


def test_a_report_gets_one_answer_local_or_remote_alone_or_streamed_cached_or_not(local, remote, front, lung_report):
    record = pathcoder.Record("r", "Résumé 🙂\r\n" + lung_report.replace("\n", "\r\n"))
    expected = local.code(record)
    hits = front.metric("cache_lookups_total", result="hit")

    assert expected.tumors[0].histology.evidence.text
    assert remote.code(record) == expected
    assert remote.code(record) == expected
    assert list(remote.code_many(["Skin, shave: naevus.", record]))[1] == expected
    assert front.metric("cache_lookups_total", result="hit") == hits + 2


def test_questions_and_synopses_get_the_librarys_answers(local, remote, root, lung_report):
    synopses = list(pathcoder.read(root / "examples/synopses.jsonl"))
    for _ in ("computed", "cached"):
        assert remote.ask("What is the grade?", lung_report) == local.ask("What is the grade?", lung_report)
        assert remote.label(synopses[0], explain=True) == local.label(synopses[0], explain=True)
        assert list(remote.label_many(synopses, embed=True)) == list(local.label_many(synopses, embed=True))


def test_options_are_part_of_the_cache_key(local, remote, lung_report):
    for options in ({}, {"findings": ["laterality"]}, {"review_threshold": 0}, {"review_threshold": 1}):
        assert remote.code(lung_report, **options) == local.code(lung_report, **options)


def test_a_stream_keeps_order_and_ids_past_bad_reports(channel, new_reports):
    good = [report(text, id=f"good {n}") for n, text in enumerate(new_reports(30))]
    bad = [report(" ", id="empty"), NOT_UTF8, report("a" * 2 * MAX_TEXT_BYTES, id="long")]
    bad.append(report("Colon: carcinoma", id="option", findings=["unheard of"]))

    responses = list(stream(channel)(iter(good[:15] + bad + good[15:])))

    assert [each.id for each in responses[:15] + responses[19:]] == [f"good {n}" for n in range(30)]
    assert [each.id for each in responses if each.HasField("error")] == ["empty", "", "long", "option"]
    assert {(each.error.code, each.needs_review) for each in responses[15:19]} == {("INVALID_ARGUMENT", True)}


def test_a_stream_answers_before_the_next_request_is_sent(channel, new_reports):
    outbox = queue.SimpleQueue()
    responses = stream(channel)(iter(outbox.get, None), timeout=30)
    for number, text in enumerate(new_reports(3)):
        outbox.put(report(text, id=str(number)))
        assert next(responses).id == str(number)
    outbox.put(None)
    assert list(responses) == []


def test_a_report_may_reach_the_limit_and_the_refusal_past_it_names_it(channel, lung_report):
    longest = (lung_report * 3000)[:MAX_TEXT_BYTES]
    assert unary(channel)(report(longest)).model_version

    refusal = unary(channel).future(report(longest + "."))
    assert refusal.code() == grpc.StatusCode.INVALID_ARGUMENT
    assert f"{MAX_TEXT_BYTES:,}" in refusal.details()


def test_a_model_service_has_the_same_limit(backends, running):
    extract = running(grpc.insecure_channel(backends["extractor"][0].address)).unary_unary(
        "/pathcoder.v1.Extractor/Extract"
    )
    refusal = extract.future(ExtractRequest(inquiries=[{"text": "a " * MAX_TEXT_BYTES}]).SerializeToString())
    assert f"{MAX_TEXT_BYTES:,}" in refusal.details()


def test_a_request_id_crosses_the_services(channel, front, backends, new_reports):
    _, call = unary(channel).with_call(report(new_reports(1)[0]), metadata=[("x-request-id", "trace-17")])

    assert ("x-request-id", "trace-17") in call.trailing_metadata()
    for service in (front, *backends["extractor"], *backends["coder"]):
        wait_until(lambda service=service: any(line.get("request_id") == "trace-17" for line in service.logs()))


def test_every_service_has_health_reflection_and_metrics(front, backends, tool):
    for name, (service,) in {"gateway": [front], **backends}.items():
        full_name = f"pathcoder.v1.{name.title()}"
        assert is_serving(service.address) and is_serving(service.address, full_name)
        assert "rpc " in tool("grpcurl", "-plaintext", service.address, "describe", full_name)
        assert service.metric("serving") == 1
        assert service is front or service.metric("model_info", provider="CPUExecutionProvider") == 1


def test_case_findings_are_counted_as_the_caller_gets_them(channel, front):
    def counts():
        names = ("reportable", "known_cancer", "not_reportable", "unsure")
        return Counter({name: front.metric("case_findings_total", case_finding=name) for name in names})

    before, preliminary = counts(), hl7_message("S1", "Skin, excision: lipoma.").replace("||F\r", "||P\r")
    requests = [
        report("Colon, biopsy: invasive adenocarcinoma."),
        report("", payload={"content": preliminary.encode()}),
    ]

    responses = list(stream(channel)(iter([*requests, report("")])))

    assert counts() - before == Counter(each.case_finding or "unsure" for each in responses[:2])


def test_a_gateway_without_a_model_says_so(backends, running):
    front = running(gateway(aspirate=backends["aspirate"])).ready()
    client = running(pathcoder.connect(front.address))

    assert client.label("Cellularity: normal. Blasts: 1%.").model_version
    with pytest.raises(pathcoder.PathcoderError, match="without the models"):
        client.code("Colon: carcinoma")


def test_the_grpcurl_line_of_the_docs_works(front, root, tool):
    tool("grpcurl", "-version")
    (line,) = [each for each in (root / "docs/api.md").read_text().splitlines() if each.startswith("grpcurl ")]
    assert '"candidates"' in tool("bash", "-c", line.replace("localhost:50051", front.address))


def test_the_ehr_example_needs_only_the_protos(front, local, lung_report, root, tool, tmp_path):
    (tmp_path / "protos").symlink_to(root / "protos")
    (tmp_path / "examples").symlink_to(root / "examples")
    lines = (root / "examples/ehr_client.py").read_text().split('"""')[1].splitlines()
    steps = [line for line in lines if line.startswith("    ") and "pip install" not in line]
    script = "\n".join(["set -e", *steps]).replace("python ", f"{sys.executable} ")

    output = tool("bash", "-c", script.replace("localhost:50051", front.address), cwd=tmp_path)

    assert local.code(lung_report).tumors[0].site.candidates[0].code in output
