import queue
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat

import grpc
import psutil
import pytest

import pathcoder
from benchmarks.memory import long_messages
from pathcoder.serving.channels import MAX_MESSAGE_BYTES
from scripts.processes import gateway, wait_until
from tests.services.serving.wire import await_calls, is_serving, report, stream, unary

FULL = grpc.StatusCode.RESOURCE_EXHAUSTED


@pytest.fixture(scope="module")
def small(extractor, backends):
    options = ("--queue-size", 4, "--max-streams", 2, "--idle-seconds", 1000, "--no-cache")
    with gateway(*options, extractor=[extractor], coder=backends["coder"]) as service:
        yield service.ready()


@pytest.fixture
def channel(small):
    with grpc.insecure_channel(small.address) as opened:
        yield opened
    wait_until(lambda: not small.metric("calls_in_flight"))


@pytest.fixture(scope="module")
def impatient(extractor, backends):
    options = ("--max-streams", 4, "--idle-seconds", 0.3, "--no-cache")
    with gateway(*options, extractor=[extractor], coder=backends["coder"]) as service:
        yield service.ready()


@pytest.fixture
def outbox():
    """Makes a stream's requests, which end with the test."""
    made = []
    yield lambda: made.append(queue.SimpleQueue()) or made[-1]
    for each in made:
        each.put(None)


def test_a_full_queue_refuses_at_once_and_health_still_answers(small, held, channel, new_reports):
    with held():
        waiting = [unary(channel).future(report(text)) for text in new_reports(4)]
        await_calls(small, 4)
        assert unary(channel).future(report("Colon: carcinoma")).code() == FULL
        assert is_serving(small.address)
    assert all(call.result().model_version for call in waiting)


def test_streams_have_their_own_bound(small, held, channel, new_reports):
    with held():
        waiting = [stream(channel)(iter([report(text)])) for text in new_reports(2)]
        await_calls(small, 2)
        assert stream(channel)(iter([])).code() == FULL
        admitted = unary(channel).future(report("Colon: carcinoma"))
        await_calls(small, 3)
    assert admitted.result().model_version
    assert [len(list(each)) for each in waiting] == [1, 1]


def test_a_full_model_service_slows_a_stream_and_loses_nothing(small, extractor, running, outbox, new_reports):
    retries, client = small.metric("backend_retries_total"), running(pathcoder.connect(small.address))
    extract = running(grpc.insecure_channel(extractor.address)).stream_unary("/pathcoder.v1.Extractor/Extract")
    others = [extract.future(iter(outbox().get, None), metadata=[("pathcoder-lane", "bulk")]) for _ in range(4)]
    await_calls(extractor, 4)

    with ThreadPoolExecutor(1) as pool:
        responses = pool.submit(list, client.code_many(new_reports(60)))
        wait_until(lambda: small.metric("backend_retries_total") > retries)
        for call in others:
            call.cancel()

    assert [each.id for each in responses.result() if each.model_version] == [str(n) for n in range(1, 61)]


def test_a_deadline_frees_the_gateway_while_the_model_hangs(small, held, channel, new_reports):
    with held():
        call = unary(channel).future(report(new_reports(1)[0]), timeout=0.3)
        assert call.code() == grpc.StatusCode.DEADLINE_EXCEEDED
        await_calls(small, 0)


def test_a_cancelled_streams_queued_work_is_dropped(small, extractor, held, channel, outbox, new_reports):
    def counts():
        return extractor.metric("dropped_items_total"), extractor.metric("stage_seconds_count", stage="queue")

    await_calls(extractor, 0)
    dropped, begun = counts()
    with held():
        first, *others = map(report, new_reports(4))
        (requests := outbox()).put(first)
        responses = stream(channel)(iter(requests.get, None))
        wait_until(lambda: counts() == (dropped, begun + 1))
        for each in others:
            requests.put(each)
        wait_until(lambda: extractor.metric("queued_items") == 3)
        responses.cancel()
        wait_until(lambda: extractor.metric("queued_items") == 0)

    await_calls(extractor, 0)
    assert counts() == (dropped + 3, begun + 1)


def test_identical_requests_in_flight_are_computed_once(small, extractor, held, channel, new_reports):
    (text,) = new_reports(1)
    await_calls(extractor, 0)
    computed, shared = extractor.metric("batch_size_sum"), small.metric("shared_results_total")
    with held():
        calls = [unary(channel).future(report(text, id=id)) for id in "abc"]
        wait_until(lambda: small.metric("shared_results_total") == shared + 2)

    assert [call.result().id for call in calls] == list("abc")
    assert extractor.metric("batch_size_sum") == computed + 1


def test_a_waiting_duplicate_outlives_the_caller_it_waited_for(small, held, channel, new_reports):
    (text,) = new_reports(1)
    with held():
        first = unary(channel).future(report(text))
        await_calls(small, 1)
        second = unary(channel).future(report(text))
        await_calls(small, 2)
        first.cancel()
        await_calls(small, 1)
    assert second.result().model_version


def test_a_fast_sender_who_never_reads_is_slowed_and_grows_no_memory(small, channel):
    # An empty report costs nothing, and its long id comes back, so this fills both directions quickly.
    request, sent = report("", id="x" * 100_000), []

    def flood():
        for number in range(5000):
            sent.append(number)
            yield request

    def has_stalled():
        before = len(sent)
        time.sleep(0.5)
        return len(sent) == before

    memory = psutil.Process(small.process.pid).memory_info
    before = memory().rss
    responses = stream(channel)(flood())
    wait_until(has_stalled)

    assert len(sent) < 1000
    assert memory().rss - before < 60e6
    responses.cancel()


def test_the_idlest_stream_gives_way_and_its_client_resumes(impatient, running, outbox, new_reports):
    channel, client = running(grpc.insecure_channel(impatient.address)), running(pathcoder.connect(impatient.address))
    # Its stream is open, with requests answered and more to send.
    resting = client.code_many(new_reports(140))
    first = next(resting)
    wait_until(lambda: impatient.metric("inputs_total") >= 128)
    dismissed = impatient.metric("dismissed_calls_total")
    idle = []
    while impatient.metric("dismissed_calls_total") < dismissed + 5:
        idle.append(stream(channel)(iter(outbox().get, None)))
        time.sleep(0.1)

    assert [each.id for each in (first, *resting)] == [str(n) for n in range(1, 141)]
    assert any(each.done() and each.code() == grpc.StatusCode.UNAVAILABLE and "idle" in each.details() for each in idle)


def test_large_payloads_wait_their_turn_and_small_requests_pass_them(impatient, held, running):
    await_calls(impatient, 0)
    channel, message = running(grpc.insecure_channel(impatient.address)), long_messages()
    with held():
        floods = [stream(channel)(repeat(message)) for _ in range(3)]
        wait_until(lambda: impatient.metric("bytes_in_flight", budget="bulk_receiving") == 2 * len(message))

        assert impatient.metric("bytes_in_flight", budget="bulk_working") < 1.1 * MAX_MESSAGE_BYTES
        assert [each.id for each in stream(channel)(iter([report("", id="small")]))] == ["small"]
        for flood in floods:
            flood.cancel()

    await_calls(impatient, 0)
    assert impatient.metric("bytes_in_flight") == 0


def test_a_stream_that_is_never_read_gives_up_its_memory_to_one_that_waits(impatient, running):
    await_calls(impatient, 0)
    # It is refused without a model's work, and its long id comes back.
    message = report("", id="x" * 6_000_000)
    deaf = running(grpc.insecure_channel(impatient.address, [("grpc.http2.bdp_probe", 0)]))
    unread = stream(deaf)(repeat(message))
    wait_until(lambda: impatient.metric("bytes_in_flight", budget="bulk_working") > 4e6)

    channel = running(grpc.insecure_channel(impatient.address, [("grpc.max_receive_message_length", -1)]))
    assert len(list(stream(channel)(repeat(message, 3)))) == 3
    await_calls(impatient, 0)
    unread.cancel()


def test_more_streams_than_may_receive_at_once_are_all_answered(front, running):
    channel = running(grpc.insecure_channel(front.address))
    streams = [stream(channel)(repeat(report("", id=str(number)), 20)) for number in range(30)]
    assert [[each.id for each in responses] for responses in streams] == [[str(n)] * 20 for n in range(30)]
