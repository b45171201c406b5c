"""What the Python API runs on: models in this process, or a gateway."""

from typing import Generic, Protocol, TypeVar

from pathcoder.serving.tasks import Request, Response, Task

_Sent = TypeVar("_Sent", contravariant=True)
_Received = TypeVar("_Received", covariant=True)


class RequestStream(Protocol, Generic[_Sent, _Received]):
    """Requests go in, and their responses come out in the same order."""

    # How many requests should be under way to keep it busy.
    window: int

    def send(self, request: _Sent) -> None: ...

    def receive(self) -> _Received:
        """Wait for the oldest unanswered request's response."""

    def close(self) -> None:
        """Drop the work that is left."""


class Engine(Protocol):
    def call(self, task: Task[Request, Response], request: Request) -> Response: ...

    def open(self, task: Task[Request, Response]) -> RequestStream[Request, Response]: ...

    def close(self) -> None: ...
