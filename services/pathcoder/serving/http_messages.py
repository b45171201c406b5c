"""What HTTP requests and responses mean: media types, options, JSON and statuses."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

from google.protobuf import json_format
from google.protobuf.message import Message

from pathcoder.errors import InputError, PathcoderError
from pathcoder.limits import check_json_size
from pathcoder.v1.gateway_pb2 import CodeReportRequest, Payload

JSON = "application/json"
# Bodies that hold reports themselves. As with a file, the content then tells their format.
DOCUMENT_TYPES = (
    "text/plain",
    "application/pdf",
    "application/fhir+json",
    "application/fhir+ndjson",
    "application/hl7-v2",
    "application/hl7-v2+er7",
    "x-application/hl7-v2+er7",
)
DOCUMENT_OPTIONS = ("id", "findings", "review_threshold", "return_text")
TIMEOUT_HEADER = "x-timeout-seconds"
# As google/rpc/code.proto maps them.
HTTP_STATUSES = {
    "INVALID_ARGUMENT": 400,
    "FAILED_PRECONDITION": 400,
    "UNAUTHENTICATED": 401,
    "RESOURCE_EXHAUSTED": 429,
    "CANCELLED": 499,
    "INTERNAL": 500,
    "UNAVAILABLE": 503,
    "DEADLINE_EXCEEDED": 504,
}
_MOST_SECONDS = 86_400


class TooLargeError(InputError):
    """A body past the limit."""


class MediaTypeError(InputError):
    """A body of a type that its path does not take."""


def http_status(error: PathcoderError) -> int:
    if isinstance(error, TooLargeError):
        return 413
    return 415 if isinstance(error, MediaTypeError) else HTTP_STATUSES[error.status]


def timeout_seconds(headers: Mapping[str, str]) -> float | None:
    if TIMEOUT_HEADER not in headers:
        return None
    if not 0 < (seconds := _number(headers[TIMEOUT_HEADER])) <= _MOST_SECONDS:
        raise InputError(f"{TIMEOUT_HEADER} must be a number above 0, and at most {_MOST_SECONDS:,}")
    return seconds


def fill_from_json(request: Message, body: bytes) -> None:
    check_json_size(body)
    # Both libraries' messages quote what they could not read, which may be the report.
    try:
        given = json.loads(body)
    except (ValueError, RecursionError) as error:
        place = f" at line {error.lineno}, column {error.colno}" if isinstance(error, json.JSONDecodeError) else ""
        raise InputError(f"the body is no valid JSON in UTF-8{place}") from None
    fields = request.DESCRIPTOR.fields
    known = {name for field in fields for name in (field.name, field.json_name)}
    if not isinstance(given, dict) or not given.keys() <= known:
        raise InputError(
            f"the body must be an object, with no fields but {', '.join(field.name for field in fields)}; "
            "to send FHIR, use the Content-Type application/fhir+json"
        )
    for name, value in given.items():
        try:
            json_format.ParseDict({name: value}, request)
        except (json_format.ParseError, ValueError, TypeError, OverflowError):
            raise InputError(f"the field {name} has the wrong type or form; /openapi.json describes it") from None


def document_request(body: bytes, charset: str | None, query: Sequence[tuple[str, str]]) -> CodeReportRequest:
    options = dict(query)
    if not options.keys() <= set(DOCUMENT_OPTIONS):
        raise InputError(f"the query may have only {', '.join(DOCUMENT_OPTIONS)}")
    if options.get("return_text", "false") not in ("true", "false"):
        raise InputError("return_text must be true or false")
    return CodeReportRequest(
        id=options.get("id", ""),
        findings=[finding for name, value in query if name == "findings" for finding in value.split(",")],
        review_threshold=_number(options["review_threshold"]) if "review_threshold" in options else None,
        payload=Payload(content=body, encoding=charset or "", return_text=options.get("return_text") == "true"),
    )


def error_body(code: str, message: str) -> dict[str, Any]:
    return {"error": {"code": code, "message": message}}


def _number(text: str) -> float:
    """What is no number is in no range, and is refused where its range is checked."""
    try:
        return float(text)
    except ValueError:
        return math.nan
