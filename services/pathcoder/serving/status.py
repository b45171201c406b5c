"""The one place where exceptions become gRPC statuses, and statuses exceptions."""

import logging
import traceback
from typing import TypeVar

from google.protobuf.message import DecodeError, Message

from pathcoder.errors import BundleError, InputError, PathcoderError, UnavailableError
from pathcoder.v1.common_pb2 import Error

_log = logging.getLogger(__name__)
_Message = TypeVar("_Message", bound=Message)


class OverloadError(PathcoderError):
    """A service whose queue is full. The call can be tried again later."""

    status = "RESOURCE_EXHAUSTED"


class CancelledError(PathcoderError):
    """Work whose caller has left."""

    status = "CANCELLED"


class DeadlineError(PathcoderError):
    """Work that was not done by its caller's deadline."""

    status = "DEADLINE_EXCEEDED"


class AccessError(PathcoderError):
    """A call without a valid token."""

    status = "UNAUTHENTICATED"


_KINDS = (InputError, BundleError, UnavailableError, OverloadError, CancelledError, DeadlineError, AccessError)
_BY_STATUS = {kind.status: kind for kind in _KINDS}
STATUSES = ("OK", PathcoderError.status, *_BY_STATUS)


def from_status(status: str, message: str) -> PathcoderError:
    return _BY_STATUS.get(status, PathcoderError)(message)


def safe(error: Exception) -> PathcoderError:
    """A fault that may be shown. Another library's message may quote the report, so only its kind is kept."""
    if isinstance(error, PathcoderError):
        return error
    frames = [f"{each.filename}:{each.lineno} {each.name}" for each in traceback.extract_tb(error.__traceback__)]
    _log.error("unexpected %s", type(error).__name__, extra={"fields": {"frames": frames}})
    return PathcoderError(f"an internal error ({type(error).__name__}) stopped this request")


def parse(kind: type[_Message], serialized: bytes) -> _Message:
    """Services parse for themselves, since gRPC would end a whole stream for one bad message."""
    try:
        return kind.FromString(serialized)
    except DecodeError:
        raise InputError(f"the message is no valid {kind.__name__}; its strings must be UTF-8") from None


def as_message(error: PathcoderError) -> Error:
    return Error(code=error.status, message=str(error))
