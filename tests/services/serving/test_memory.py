import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pathcoder.limits import MAX_TEXT_BYTES
from pathcoder.serving.call import BULK, UNARY, Call
from pathcoder.serving.memory import ByteBudget
from pathcoder.serving.scheduler import Scheduler, Work
from pathcoder.serving.status import CancelledError
from scripts.processes import wait_until


def new_call():
    return Call(BULK, {})


def test_large_work_takes_turns_while_small_work_passes_and_a_caller_may_leave():
    budget = ByteBudget("test", capacity=100, allowance=10)
    first, leaver, second, third = (new_call() for _ in range(4))
    budget.take(first, 500)
    with ThreadPoolExecutor(3) as pool:
        waiting = {}
        for call in (leaver, second, third):
            waiting[call] = pool.submit(budget.take, call, 200)
            wait_until(lambda: len(budget._turns) == len(waiting))

        budget.take(new_call(), 10)
        leaver.end()
        with pytest.raises(CancelledError):
            waiting[leaver].result()
        budget.adjust(first, -450)
        waiting[second].result()
        assert not waiting[third].done()
        budget.clear(second)
        waiting[third].result()


@given(st.lists(st.integers(0, 300), max_size=12))
def test_a_budget_is_overdrawn_by_one_call_at_most_and_ends_empty(sizes):
    budget, seen = ByteBudget("test", capacity=100), []

    def work(size):
        budget.take(call := new_call(), size)
        seen.append(budget._used)
        budget.clear(call)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, sizes))

    assert all(used < 100 + max(sizes) for used in seen)
    assert (budget._used, budget._held) == (0, {})


def test_however_many_the_workers_only_two_of_the_longest_reports_are_computed_at_once():
    scheduler, release, begun = Scheduler(8), threading.Event(), []
    longest = Work(lambda _: (begun.append(1), release.wait()), [MAX_TEXT_BYTES] * 5)
    with ThreadPoolExecutor(1) as pool:
        try:
            pool.submit(scheduler.run, longest, new_call())
            wait_until(lambda: len(begun) + len(scheduler._computing._turns) == 5 and len(begun) >= 2)
            assert scheduler.run(Work(lambda _: "short", [4000]), Call(UNARY, {})) == ["short"]
            assert len(begun) == 2
        finally:
            release.set()
    assert len(begun) == 5
