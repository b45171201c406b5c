"""The listener's Prometheus metrics. Labels hold only names from the code."""

import time

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, disable_created_metrics

from pathcoder.intake.acknowledgement import OUTCOMES
from pathcoder.store.feed import Feed

disable_created_metrics()  # type: ignore[no-untyped-call]

# Its own, since the services' gauges would read as those of a service that is down.
REGISTRY = CollectorRegistry()
ProcessCollector(registry=REGISTRY)


def _counter(name: str, meaning: str, *labels: str) -> Counter:
    return Counter(f"pathcoder_listener_{name}", meaning, labels, registry=REGISTRY)


def _gauge(name: str, meaning: str, *labels: str) -> Gauge:
    return Gauge(f"pathcoder_listener_{name}", meaning, labels, registry=REGISTRY)


MESSAGES = _counter("messages", "Messages that came, by outcome.", "outcome")
REPORTS = _counter("reports", "Reports coded, by case finding.", "case_finding")
UNREAD = _counter("unread_reports", "Reports that could not be read or coded, and went to the work list.")
FORWARDED = _counter("forwarded", "Messages that the registry took.")
ERASED = _counter("erased", "Messages erased.")
FAILURES = _counter("failures", "Background work that failed, and will be tried again.", "stage")
REFUSED_CONNECTIONS = _counter("refused_connections", "Connections over the limit, or that failed TLS.")
CONNECTIONS = _gauge("connections", "Open connections.")
LAST_MESSAGE = _gauge("last_message_timestamp_seconds", "When the last message was stored.")
_BACKLOG = _gauge("backlog", "Messages that wait.", "stage")
_BACKLOG_SECONDS = _gauge("backlog_seconds", "The age of the oldest message that waits.", "stage")
ACKNOWLEDGEMENT_SECONDS = Histogram(
    "pathcoder_listener_acknowledgement_seconds", "From a message's last byte to its answer.", registry=REGISTRY
)


def watch(feed: Feed, *, forwards: bool) -> None:
    """What is read from the database holds over a restart."""
    LAST_MESSAGE.set(feed.last_received_at() or time.time())
    for outcome in OUTCOMES:
        MESSAGES.labels(outcome.name)
    _watch_backlog(feed, "coding", "received")
    if forwards:
        _watch_backlog(feed, "forwarding", "due")


def _watch_backlog(feed: Feed, stage: str, state: str) -> None:
    _BACKLOG.labels(stage).set_function(lambda: feed.backlog(state).messages)
    _BACKLOG_SECONDS.labels(stage).set_function(lambda: feed.backlog(state).oldest_seconds)
