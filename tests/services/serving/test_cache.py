import signal
import time

import pytest
import redis
from hypothesis import given
from hypothesis import strategies as st

import pathcoder
from pathcoder.serving.cache import ResultCache, key_of
from pathcoder.serving.stores import MemoryStore
from pathcoder.serving.tasks import CODE, TASKS
from pathcoder.v1.common_pb2 import Evidence
from pathcoder.v1.gateway_pb2 import CodeReportRequest, CodeReportResponse, Coding, Finding, Tumor
from scripts.processes import Redis, gateway, wait_until


@pytest.fixture(scope="module")
def server():
    with Redis() as started:
        yield started.ready()


@pytest.fixture(scope="module")
def cached(server, backends):
    with gateway("--redis", server.url, "--cache-seconds", 500, **backends) as service:
        yield service.ready()


@pytest.fixture
def client(cached, running):
    return running(pathcoder.connect(cached.address))


@pytest.fixture
def store(server, running):
    opened = running(redis.Redis.from_url(server.url))
    opened.flushall()
    return opened


def await_hit(cached, ask):
    hits = cached.metric("cache_lookups_total", result="hit")
    wait_until(lambda: ask() and cached.metric("cache_lookups_total", result="hit") > hits)


def test_entries_expire_and_hold_no_text_id_or_embedding(cached, client, store, lung_report):
    record = pathcoder.Record("accession-0042", lung_report.upper())
    synopsis = "PLASMA CELLS: MARKEDLY INCREASED, 60%. COMMENT: MYELOMA."
    await_hit(cached, lambda: client.code(record))
    await_hit(cached, lambda: client.ask("What is the grade?", record))
    await_hit(cached, lambda: client.label(synopsis, explain=True))
    client.label(synopsis, embed=True)

    keys = store.keys()
    held = b" ".join(keys + store.mget(keys))
    assert len(keys) == 3
    assert all(0 < store.ttl(key) <= 500 for key in keys)
    words = f"{record.id} {record.text} {synopsis}".split()
    assert [word for word in words if len(word) > 4 and word.encode() in held] == []


@pytest.mark.parametrize("damage", ["garbage", "empty", "flipped", "another report's", "a list"])
def test_a_corrupt_entry_is_ignored_and_replaced(cached, client, store, local, lung_report, damage):
    await_hit(cached, lambda: client.code(lung_report))
    (key,) = store.keys()
    await_hit(cached, lambda: client.code("Skin, shave biopsy: melanoma."))
    (other,) = set(store.keys()) - {key}
    entry = store.getdel(key)
    if damage == "a list":
        store.rpush(key, entry)
    else:
        flipped = entry[:-1] + bytes([entry[-1] ^ 1])
        store.set(key, {"garbage": b"\xff" * 40, "empty": b"", "flipped": flipped}.get(damage, store.get(other)))

    assert client.code(lung_report) == local.code(lung_report)
    await_hit(cached, lambda: client.code(lung_report))


@pytest.mark.parametrize("fault", ["down", "hung"])
def test_answers_stay_right_while_redis_fails_and_caching_resumes(cached, client, server, local, new_reports, fault):
    unavailable = cached.metric("cache_lookups_total", result="unavailable")
    server.process.send_signal(signal.SIGKILL if fault == "down" else signal.SIGSTOP)
    try:
        texts = new_reports(10)
        assert [client.code(text) for text in texts] == [local.code(text) for text in texts]
        assert cached.metric("cache_lookups_total", result="unavailable") == unavailable + 10
    finally:
        if fault == "down":
            server.kill()
            server.start().ready()
        server.process.send_signal(signal.SIGCONT)
    await_hit(cached, lambda: client.code(texts[0]))


@given(st.text(min_size=1), st.integers(0, 20), st.integers(0, 20))
def test_evidence_comes_back_from_the_request(text, start, length):
    evidence = Evidence(start=start, end=start + length, text=text[start : start + length])
    tumor = Tumor(site=Coding(evidence=evidence), findings={"grade": Finding(value="2", evidence=evidence)})
    response, requests = CodeReportResponse(tumors=[tumor, tumor]), {"key": CodeReportRequest(text=text)}
    cache = ResultCache(MemoryStore(60))

    cache.put(requests, {"key": response})

    assert cache.get(CODE, requests) == {"key": response}


def fill_evidence(message, evidence):
    """Put it in every field that can hold one, at any depth, and count them."""
    if isinstance(message, Evidence):
        message.CopyFrom(evidence)
        return 1
    count = 0
    for field in message.DESCRIPTOR.fields:
        value, kind = getattr(message, field.name), field.message_type
        if kind and kind.GetOptions().map_entry:
            count += fill_evidence(value["key"], evidence) if kind.fields_by_name["value"].message_type else 0
        elif kind:
            count += fill_evidence(value.add() if field.is_repeated else value, evidence)
    return count


@pytest.mark.parametrize("task", TASKS, ids=lambda task: task.unary)
def test_no_evidence_at_any_depth_is_stored(task):
    response, requests = task.response_type(), {"key": task.request_type(text="a secret phrase")}
    assert fill_evidence(response, Evidence(start=2, end=8, text="secret"))
    cache = ResultCache(store := MemoryStore(60))

    cache.put(requests, {"key": response})

    assert b"secret" not in store.get(["key"])[0]
    assert cache.get(task, requests) == {"key": response}


def test_the_key_follows_the_text_the_options_and_the_model_but_not_the_id():
    def key(version="1", text="a", **fields):
        return key_of(CODE, CodeReportRequest(text=text, **fields), version)

    assert key(id="x") == key(id="y")
    assert len({key(), key(text="b"), key(version="2"), key(findings=["er"]), key(review_threshold=0)}) == 5


def test_the_memory_store_is_bounded_and_expires():
    store = MemoryStore(60, capacity_bytes=10_000)
    store.put({str(number): bytes(500) for number in range(100)})
    assert sum(entry is not None for entry in store.get([str(number) for number in range(100)])) == 10

    brief = MemoryStore(0.01)
    brief.put({"key": b"entry"})
    time.sleep(0.02)
    assert brief.get(["key"]) == [None]
