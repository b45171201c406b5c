import threading
from concurrent.futures import ThreadPoolExecutor

from pathcoder.serving.call import BULK, UNARY, Call
from pathcoder.serving.scheduler import Scheduler, Work
from scripts.processes import wait_until


def turns_of(*calls):
    """The turns in which one worker computes these (lane, items), all queued while it is busy."""
    scheduler, busy, release, done = Scheduler(1), threading.Event(), threading.Event(), []
    with ThreadPoolExecutor(len(calls) + 1) as pool:
        pool.submit(scheduler.run, Work(lambda _: (busy.set(), release.wait()), [1]), Call(BULK, {}))
        busy.wait()
        queued = 0
        for lane, items in calls:
            sizes = [1_000_000 if each == "!" else 1 for each in items]
            work = Work(lambda turn, items=items: done.append(items[turn]), sizes)
            pool.submit(scheduler.run, work, Call(lane, {}))
            queued += len(items)
            wait_until(lambda queued=queued: scheduler.queued() == queued)
        release.set()
    return done


def order_of(*calls):
    return "".join(turns_of(*calls))


def test_bulk_calls_end_one_by_one_in_long_turns():
    assert turns_of((BULK, "a" * 20), (BULK, "bbb")) == ["a" * 16, "aaaa", "bbb"]


def test_turns_shorten_with_the_queue_so_that_workers_share_its_end():
    turns = Scheduler(2).run(Work(lambda turn: "abcdefgh"[turn], [1] * 8), Call(BULK, {}))
    assert turns == ["abcd", "ef", "g", "h"]


def test_a_long_item_has_a_turn_of_its_own():
    assert turns_of((BULK, "aa!aaaaaaa"))[:2] == ["aa", "!"]


def test_unary_work_overtakes_a_stream_whose_turns_then_stay_short():
    assert turns_of((BULK, "abcdef"), (UNARY, "U")) == list("Uabcdef")


def test_unary_work_does_not_starve_a_stream():
    assert order_of((BULK, "ab"), (UNARY, "UUUUUUUUUU")) == "UUUUaUUUUbUU"


def test_a_long_call_does_not_hold_up_a_short_one():
    assert order_of((UNARY, "aaaaaaaa"), (UNARY, "B")) == "aaBaaaaaa"
