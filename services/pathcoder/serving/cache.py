"""Caches results as codes and offsets. The evidence's words are left out, and taken again from the request."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence

from google.protobuf.message import Message

from pathcoder import __version__
from pathcoder.serving import metrics
from pathcoder.serving.stores import Store
from pathcoder.serving.tasks import Request, Response, Task
from pathcoder.v1.common_pb2 import Evidence

_CHECKSUM_BYTES = 16


def key_of(task: Task[Request, Response], request: Request, model_version: str) -> str:
    """A hash of all that decides the answer: the text, the options, the model and this code's rules."""
    anonymous = task.request_type()
    anonymous.MergeFromString(request.SerializeToString())
    anonymous.ClearField("id")
    digest = hashlib.sha256(anonymous.SerializeToString(deterministic=True)).hexdigest()
    return f"pathcoder:{__version__}:{model_version}:{task.unary}:{digest}"


class ResultCache:
    def __init__(self, store: Store) -> None:
        self._store = store
        for result in ("hit", "miss", "corrupt", "unavailable"):
            metrics.CACHE_LOOKUPS.labels(result)

    def get(self, task: Task[Request, Response], requests: Mapping[str, Request]) -> dict[str, Response]:
        """The responses, without ids, that are held for these keys."""
        keys = [key for key, request in requests.items() if _is_cacheable(request)]
        entries: Sequence[bytes | None] | None = self._store.get(keys) if keys else []
        if entries is None:
            metrics.CACHE_LOOKUPS.labels("unavailable").inc(len(keys))
            return {}
        found = {}
        for key, entry in zip(keys, entries, strict=True):
            intact = entry is not None and entry == _sealed(key, entry[_CHECKSUM_BYTES:])
            metrics.CACHE_LOOKUPS.labels("hit" if intact else "miss" if entry is None else "corrupt").inc()
            if entry and intact:
                found[key] = response = task.response_type()
                response.MergeFromString(entry[_CHECKSUM_BYTES:])
                text = requests[key].text
                for evidence in _evidence_in(response):
                    evidence.text = text[evidence.start : evidence.end]
        return found

    def put(self, requests: Mapping[str, Request], responses: Mapping[str, Response]) -> None:
        entries = {}
        for key, response in responses.items():
            if _is_cacheable(requests[key]) and not response.HasField("error"):
                bare = type(response).FromString(response.SerializeToString())
                bare.ClearField("id")
                for evidence in _evidence_in(bare):
                    evidence.ClearField("text")
                entries[key] = _sealed(key, bare.SerializeToString())
        if entries:
            self._store.put(entries)


def _is_cacheable(request: Message) -> bool:
    # Much of a text can be recovered from its embedding.
    return not getattr(request, "embed", False)


def _sealed(key: str, payload: bytes) -> bytes:
    """The checksum covers the key, so that another report's entry is as corrupt as a damaged one."""
    return hashlib.sha256(key.encode() + payload).digest()[:_CHECKSUM_BYTES] + payload


def _evidence_in(message: Message) -> Iterator[Evidence]:
    if isinstance(message, Evidence):
        yield message
        return
    for field, value in message.ListFields():
        if field.message_type is not None:
            children = value.values() if isinstance(value, Mapping) else value if field.is_repeated else [value]
            for child in children:
                if isinstance(child, Message):
                    yield from _evidence_in(child)
