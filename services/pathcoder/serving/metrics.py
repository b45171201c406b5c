"""Every Prometheus metric. Labels hold only names from the code and the bundle, never a caller's text."""

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

from pathcoder.v1.gateway_pb2 import CodeReportResponse, LabelSynopsisResponse

disable_created_metrics()  # type: ignore[no-untyped-call]

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.02, 0.04, 0.06, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)
_COUNTS = (1, 2, 4, 8, 16, 32, 64, 128, 256)
_CHANCES = (0.1, 0.3, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1)

REQUESTS = Counter("pathcoder_requests", "Calls that ended, by gRPC status.", ["method", "status"])
REQUEST_SECONDS = Histogram("pathcoder_request_seconds", "Time to answer a unary call.", ["method"], buckets=_SECONDS)
IN_FLIGHT = Gauge("pathcoder_calls_in_flight", "Calls admitted and not yet ended.", ["lane"])
CALL_LIMIT = Gauge("pathcoder_call_limit", "Calls in flight past which more are refused.", ["lane"])
BYTES_IN_FLIGHT = Gauge("pathcoder_bytes_in_flight", "Bytes that calls hold or have reserved.", ["budget"])
BYTE_LIMIT = Gauge("pathcoder_byte_limit", "Bytes in flight past which calls wait.", ["budget"])
DISMISSED = Counter("pathcoder_dismissed_calls", "Idle calls that were ended to make room for others.")
SERVING = Gauge("pathcoder_serving", "1 while the health check says SERVING.")

STAGE_SECONDS = Histogram(
    "pathcoder_stage_seconds", "Time that an item spends in a stage.", ["stage"], buckets=_SECONDS
)
BATCH_SIZE = Histogram("pathcoder_batch_size", "Items in a call to a model service.", buckets=_COUNTS)
GPU_BATCH_SIZE = Histogram("pathcoder_gpu_batch_size", "Sequences in a run on the GPU.", buckets=_COUNTS)
QUEUED = Gauge("pathcoder_queued_items", "Items that wait for a worker.")
DROPPED = Counter("pathcoder_dropped_items", "Items not computed because their caller had left.")
MODEL = Gauge("pathcoder_model_info", "The loaded model.", ["version", "provider", "precision"])

REPLICAS = Gauge("pathcoder_backend_replicas", "Replicas that the gateway can use.", ["backend"])
RETRIES = Counter("pathcoder_backend_retries", "Work that the gateway tried again.")
CACHE_LOOKUPS = Counter("pathcoder_cache_lookups", "Look-ups, by result.", ["result"])
SHARED = Counter("pathcoder_shared_results", "Inputs that waited for an identical one in flight.")
INPUTS = Counter("pathcoder_inputs", "Inputs answered, unary or streamed, by status.", ["task", "status"])
REVIEWS = Counter("pathcoder_reviews", "Results that need review.", ["task"])
CASE_FINDINGS = Counter("pathcoder_case_findings", "Reports, by case finding.", ["case_finding"])
NO_TUMOR = Counter("pathcoder_no_tumor", "Reports in which no tumour was found.")
CONFIDENCE = Histogram("pathcoder_confidence", "Confidence in a report's whole answer.", buckets=_CHANCES)
SITE_GROUPS = Counter("pathcoder_site_groups", "Main tumours, by the site's first three characters.", ["group"])
LABELS = Counter("pathcoder_labels", "Labels given to synopses.", ["label"])


def declare_task(task: str) -> None:
    """A counter must be seen at zero for its first count to show as an increase."""
    REVIEWS.labels(task)
    for status in ("OK", "INVALID_ARGUMENT", "INTERNAL"):
        INPUTS.labels(task, status)
    for case_finding in ("reportable", "known_cancer", "not_reportable", "unsure"):
        CASE_FINDINGS.labels(case_finding)


def observe_result(task: str, response: object) -> None:
    """Count the signs of drift."""
    if isinstance(response, CodeReportResponse | LabelSynopsisResponse) and response.needs_review:
        REVIEWS.labels(task).inc()
    if isinstance(response, LabelSynopsisResponse):
        for label in response.labels:
            LABELS.labels(label.name).inc()
    elif isinstance(response, CodeReportResponse):
        CONFIDENCE.observe(response.confidence)
        CASE_FINDINGS.labels(response.case_finding or "unsure").inc()
        if response.tumors:
            SITE_GROUPS.labels(response.tumors[0].site.candidates[0].code[:3]).inc()
        else:
            NO_TUMOR.inc()
