import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from pathcoder.serving.call import BULK, UNARY, Call
from pathcoder.serving.scheduler import Scheduler, Work
from scripts.processes import wait_until


def order_of(*calls):
    """The order in which one worker computes these (lane, items), all queued while it is busy."""
    scheduler, busy, release, done = Scheduler(1), threading.Event(), threading.Event(), []
    with ThreadPoolExecutor(len(calls) + 1) as pool:

        def submit(lane, works):
            pool.submit(scheduler.run, [Work(each, 1) for each in works], Call(lane, {}))

        submit(BULK, [lambda: (busy.set(), release.wait())])
        busy.wait()
        queued = 0
        for lane, items in calls:
            submit(lane, [partial(done.append, item) for item in items])
            queued += len(items)
            wait_until(lambda queued=queued: sum(map(len, scheduler._lanes.values())) == queued)
        release.set()
    return "".join(done)


def test_unary_work_overtakes_a_stream():
    assert order_of((BULK, "abcdef"), (UNARY, "U")) == "Uabcdef"


def test_unary_work_does_not_starve_a_stream():
    assert order_of((BULK, "ab"), (UNARY, "UUUUUUUUUU")) == "UUUUaUUUUbUU"


def test_a_long_call_does_not_hold_up_a_short_one():
    assert order_of((UNARY, "aaaaaaaa"), (UNARY, "B")) == "aaBaaaaaa"
