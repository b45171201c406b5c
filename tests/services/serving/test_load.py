"""A paused extractor holds calls in flight, so that none of these tests depends on speed."""

import signal
import time
from contextlib import contextmanager

import grpc
import psutil
import pytest

import pathcoder
from scripts.processes import Service, gateway, wait_until
from tests.services.serving.wire import is_serving, report, stream, unary

FULL = grpc.StatusCode.RESOURCE_EXHAUSTED


@pytest.fixture(scope="module")
def extractor():
    with Service("extractor", "--workers", 1, "--queue-size", 4) as service:
        yield service


@pytest.fixture(scope="module")
def small(extractor, backends):
    options = ("--queue-size", 4, "--max-streams", 2, "--no-cache")
    with gateway(*options, extractor=[extractor], coder=backends["coder"]) as service:
        yield service.ready()


@pytest.fixture
def channel(small):
    with grpc.insecure_channel(small.address) as opened:
        yield opened
    wait_until(lambda: not small.metric("calls_in_flight"))


@contextmanager
def paused(service):
    service.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        service.process.send_signal(signal.SIGCONT)


def await_calls(service, count):
    wait_until(lambda: service.metric("calls_in_flight") == count, 8)


def test_a_full_queue_refuses_at_once_and_health_still_answers(small, extractor, channel, new_reports):
    with paused(extractor):
        held = [unary(channel).future(report(text)) for text in new_reports(4)]
        await_calls(small, 4)
        assert unary(channel).future(report("Colon: carcinoma")).code() == FULL
        assert is_serving(small.address)
    assert all(call.result().model_version for call in held)


def test_streams_have_their_own_bound(small, extractor, channel, new_reports):
    with paused(extractor):
        held = [stream(channel)(iter([report(text)])) for text in new_reports(2)]
        await_calls(small, 2)
        assert stream(channel)(iter([])).code() == FULL
        admitted = unary(channel).future(report("Colon: carcinoma"))
        await_calls(small, 3)
    assert admitted.result().model_version
    assert [len(list(each)) for each in held] == [1, 1]


def test_a_full_model_service_slows_a_stream_and_loses_nothing(small, running, new_reports):
    retries = small.metric("backend_retries_total")
    responses = list(running(pathcoder.connect(small.address)).code_many(new_reports(150)))

    assert [each.id for each in responses if each.model_version] == [str(n) for n in range(1, 151)]
    assert small.metric("backend_retries_total") > retries


def test_a_deadline_frees_the_gateway_while_the_model_hangs(small, extractor, channel, new_reports):
    with paused(extractor):
        call = unary(channel).future(report(new_reports(1)[0]), timeout=0.3)
        assert call.code() == grpc.StatusCode.DEADLINE_EXCEEDED
        await_calls(small, 0)


def test_a_cancelled_streams_queued_work_is_dropped(small, extractor, channel, lung_report):
    dropped = extractor.metric("dropped_items_total")
    responses = stream(channel)(report(f"{n} {lung_report * 150}") for n in range(1000))
    for _ in range(10):
        next(responses)
    responses.cancel()

    await_calls(extractor, 0)
    assert extractor.metric("dropped_items_total") > dropped


def test_identical_requests_in_flight_are_computed_once(small, extractor, channel, new_reports):
    (text,) = new_reports(1)
    computed = extractor.metric("batch_size_sum")
    with paused(extractor):
        calls = [unary(channel).future(report(text, id=id)) for id in "abc"]
        await_calls(small, 3)
        time.sleep(0.2)

    assert [call.result().id for call in calls] == list("abc")
    assert extractor.metric("batch_size_sum") == computed + 1


def test_a_waiting_duplicate_outlives_the_caller_it_waited_for(small, extractor, channel, new_reports):
    (text,) = new_reports(1)
    with paused(extractor):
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
