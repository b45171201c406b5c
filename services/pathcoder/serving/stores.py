"""Where cached results are kept. A store that fails only costs hits."""

import logging
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Protocol

import redis
from cachetools import TTLCache
from redis.backoff import NoBackoff
from redis.retry import Retry

from pathcoder.errors import InputError

_MEMORY_BYTES = 32 << 20
# With Python's bookkeeping and its key, an entry takes about this much more than its own length.
_ENTRY_BYTES = 500
# A request reads once and writes once, so a sick Redis can delay it by twice this.
_WAIT_SECONDS = 0.02
_SOCKET_SECONDS = 2.0
_REST_SECONDS = 1.0

_log = logging.getLogger(__name__)


class Store(Protocol):
    def get(self, keys: Sequence[str]) -> Sequence[bytes | None] | None:
        """Each key's entry, or None if the store cannot be reached."""

    def put(self, entries: Mapping[str, bytes]) -> None: ...


class MemoryStore:
    def __init__(self, seconds: float, capacity_bytes: int = _MEMORY_BYTES) -> None:
        self._entries: TTLCache[str, bytes] = TTLCache(
            capacity_bytes, seconds, getsizeof=lambda each: len(each) + _ENTRY_BYTES
        )
        self._lock = threading.Lock()

    def get(self, keys: Sequence[str]) -> Sequence[bytes | None]:
        with self._lock:
            return [self._entries.get(key) for key in keys]

    def put(self, entries: Mapping[str, bytes]) -> None:
        with self._lock:
            self._entries.update(entries)


class RedisStore:
    """Commands run on other threads, so that no name look-up, handshake or hung server can hold a request."""

    def __init__(self, url: str, seconds: int) -> None:
        try:
            self._redis = redis.Redis.from_url(
                url,
                socket_timeout=_SOCKET_SECONDS,
                socket_connect_timeout=_SOCKET_SECONDS,
                retry=Retry(NoBackoff(), 0),
            )
        except ValueError:
            # The URL may hold a password.
            raise InputError("--redis takes a URL such as redis://HOST:6379 or rediss://:PASSWORD@HOST:6379") from None
        self._seconds = seconds
        self._pool = ThreadPoolExecutor(4, "redis")
        self._overdue: Future[Any] | None = None
        self._resting_until = 0.0
        self._failing = False
        self._pool.submit(self._command, self._redis.ping)

    def get(self, keys: Sequence[str]) -> Sequence[bytes | None] | None:
        entries: list[bytes | None] | None = self._briefly(lambda: self._redis.mget(keys))
        return entries

    def put(self, entries: Mapping[str, bytes]) -> None:
        pipeline = self._redis.pipeline(transaction=False)
        for key, entry in entries.items():
            pipeline.set(key, entry, ex=self._seconds)
        self._briefly(pipeline.execute)

    def _briefly(self, command: Callable[[], Any]) -> Any:
        if (self._overdue and not self._overdue.done()) or time.monotonic() < self._resting_until:
            return None
        future = self._pool.submit(self._command, command)
        try:
            return future.result(_WAIT_SECONDS)
        except TimeoutError:
            self._overdue = future
            return None

    def _command(self, command: Callable[[], Any]) -> Any:
        try:
            result = command()
        except Exception as error:
            self._resting_until = time.monotonic() + _REST_SECONDS
            if not self._failing:
                _log.warning("Redis failed with %s; answering without the cache", type(error).__name__)
            self._failing = True
            return None
        if self._failing:
            _log.info("Redis answers again")
        self._failing = False
        return result
