import threading
from concurrent.futures import CancelledError, ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pathcoder.serving.local import _LocalStream
from pathcoder.v1.gateway_pb2 import CodeReportRequest


def batches_of(lengths, workers):
    """Drives a stream as the client does, and checks that every request comes back in order."""
    requests = [CodeReportRequest(id=str(number), text="x" * length) for number, length in enumerate(lengths)]
    batches, answers = [], []
    with ThreadPoolExecutor(workers) as pool:
        stream = _LocalStream(lambda batch: batches.append(batch) or batch, pool, workers)
        for count, request in enumerate(requests, 1):
            stream.send(request)
            if count >= stream.window:
                answers.append(stream.receive())
        answers += [stream.receive() for _ in requests[len(answers) :]]
    assert answers == requests
    return batches


@given(st.lists(st.sampled_from([1, 5000, 120_000]), max_size=40), st.integers(1, 8), st.integers(1, 3))
@settings(deadline=None)
def test_every_request_is_answered_in_order_and_a_long_one_closes_its_batch(lengths, repeats, workers):
    assert all(len(each.text) < 100_000 for batch in batches_of(lengths * repeats, workers) for each in batch[:-1])


def test_batches_stay_full_where_the_workers_outrun_the_sender():
    sizes = list(map(len, batches_of([1] * 2000, 4)))
    assert sizes[0] == 1 and sizes.count(16) > 100


def test_a_stream_of_a_closed_client_raises_and_does_not_hang():
    pool, release = ThreadPoolExecutor(1), threading.Event()
    pool.submit(release.wait)
    stream = _LocalStream(list, pool, 1)
    for _ in range(5):
        stream.send(CodeReportRequest())
    pool.shutdown(wait=False, cancel_futures=True)
    release.set()
    with pytest.raises(CancelledError):
        stream.receive()
    with pytest.raises(RuntimeError):
        stream.receive()
