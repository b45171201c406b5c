import operator
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import psutil
import pytest

import pathcoder
from pathcoder.serving import crew as crew_module
from pathcoder.serving import machine
from pathcoder.serving.crew import Crew
from pathcoder.serving.helper import ask_parent
from scripts.processes import Service, gateway, wait_until

UNGUARDED = """
import itertools, sys, pathcoder
from pathcoder.serving import local

local.usable_cores = lambda: 2
print("started", flush=True)
texts = [each.text for each in pathcoder.read(sys.argv[1])]
client = pathcoder.load()
alone = [client.code(each) for each in texts]
assert not client._engine._crew._processes
helped, run_there = [], client._engine._crew._run_there
client._engine._crew._run_there = lambda *given: helped.append(run_there(*given)) or helped[-1]
for response, wanted in zip(client.code_many(itertools.cycle(texts)), itertools.cycle(alone)):
    response.id = ""
    assert response == wanted
    if helped and any(response is each for each in helped[0]):
        print(client._engine._crew._processes[0].pid, flush=True)
        sys.stdin.read()
"""


def crowd(crew):
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(crew.run, [partial(time.sleep, 0.05)] * 3))


def has_ended(process):
    return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE


@pytest.fixture
def crew(monkeypatch):
    """It has one helper, which it prefers to itself."""
    monkeypatch.setattr(crew_module, "_CROWDED_SECONDS", 0)
    with closing(Crew(1, threads=1, own=0, answer=operator.neg)) as crew:
        wait_until(lambda: crowd(crew) or crew._free)
        yield crew


def test_a_job_runs_in_a_helper_and_can_ask_its_parent(crew):
    assert crew.run(os.getpid) != os.getpid()
    assert crew.run(partial(ask_parent, 3)) == -3


def test_a_job_that_fails_raises_here_and_a_large_one_stays_here(crew):
    with pytest.raises(ZeroDivisionError):
        crew.run(partial(operator.truediv, 1, 0))
    large = bytes(1 << 20)
    assert crew.run(partial(id, large)) == id(large)
    assert crew.run(os.getpid) != os.getpid()


def test_a_killed_helper_loses_nothing_and_is_replaced(crew):
    first = crew.run(os.getpid)
    with ThreadPoolExecutor(1) as pool:
        under_way = pool.submit(crew.run, partial(time.sleep, 0.5))
        wait_until(lambda: not crew._free)
        os.kill(first, signal.SIGKILL)
        assert under_way.result() is None
    wait_until(lambda: crowd(crew) or crew.run(os.getpid) not in (first, os.getpid()))


def test_a_fork_does_its_own_work(crew):
    if not (child := os.fork()):
        os._exit(crew.run(os.getpid) != os.getpid())
    assert os.waitpid(child, 0)[1] == 0


def test_closing_ends_the_helpers(crew):
    helper = psutil.Process(crew.run(os.getpid))
    crew.close()
    assert has_ended(helper) and crew.run(os.getpid) == os.getpid()


@pytest.mark.parametrize("program", ["/bin/false", "/no/such/python"])
def test_work_goes_on_where_no_helper_can_start(monkeypatch, caplog, program):
    monkeypatch.setattr(crew_module, "_CROWDED_SECONDS", 0)
    monkeypatch.setattr(sys, "executable", program)
    crew = Crew(2, threads=1, own=1)
    wait_until(lambda: crowd(crew) or caplog.records)
    assert crew.run(os.getpid) == os.getpid() and len(caplog.records) == 1


def test_a_script_without_a_guard_runs_once_gets_the_same_answers_and_leaves_no_helper(root, tmp_path):
    (tmp_path / "script.py").write_text(UNGUARDED)
    command = [sys.executable, tmp_path / "script.py", root / "examples/reports.jsonl"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as script:
        try:
            assert script.stdout.readline() == "started\n"
            helper = psutil.Process(int(script.stdout.readline()))
        finally:
            script.kill()
    wait_until(lambda: has_ended(helper))


def test_a_busy_service_takes_helpers_that_give_the_same_answers_and_are_counted(backends, local, running, lung_report):
    extractor = running(Service("extractor", "--workers", 5))
    front = running(gateway("--no-cache", "--workers", 5, extractor=[extractor], coder=backends["coder"]))
    client = running(pathcoder.connect(front.ready().address))
    texts = [f"{lung_report}\nCopy {number}." for number in range(48)]
    wanted, rounds = list(local.code_many(texts)), []

    def has_helped():
        rounds.append(list(client.code_many(texts)))
        helpers = psutil.Process(extractor.process.pid).children()
        # Loading takes a third of this.
        return any(each.cpu_times().user > 1.5 for each in helpers)

    wait_until(has_helped, 120)
    assert all(each == wanted for each in rounds)
    inferences, turns = (extractor.metric("stage_seconds_count", stage=each) for each in ("inference", "compute"))
    assert inferences == turns >= len(rounds)


@pytest.mark.parametrize(
    ("own", "files", "cores", "megabytes"),
    [
        ("0::/", {"cpu.max": "250000 100000", "memory.max": "3000000"}, 3, 3),
        ("0::/a/b", {"a/cpu.max": "50000 100000", "a/b/cpu.max": "max 100000", "a/b/memory.max": "max"}, 1, None),
        ("3:cpu,cpuacct:/docker/x", {"cpu/cpu.cfs_quota_us": "400000", "cpu/cpu.cfs_period_us": "100000"}, 4, None),
        ("", {"cpu/cpu.cfs_quota_us": "-1", "memory/memory.limit_in_bytes": "2000000"}, 16, 2),
    ],
)
def test_a_containers_limits_are_kept(tmp_path, monkeypatch, own, files, cores, megabytes):
    for name, content in {"own": own, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    monkeypatch.setattr(machine, "_CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "_OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16))
    assert machine.usable_cores() == cores
    assert machine.usable_bytes() == (megabytes * 1e6 if megabytes else psutil.virtual_memory().total)
