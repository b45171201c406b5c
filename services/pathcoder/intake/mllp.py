"""MLLP, which marks where each HL7 message starts and ends on a TCP connection."""

import socket
import time
from collections.abc import Callable

_START, _END = b"\x0b", b"\x1c\r"
_PADDING = b"\r\n\0 \t"
_PIECE_BYTES = 1 << 16


class FramingError(Exception):
    """The other side does not speak MLLP, or sent too much. `head` is the start of what it sent."""

    def __init__(self, reason: str, head: bytes = b"") -> None:
        super().__init__(reason)
        self.head = head


class Link:
    def __init__(self, connection: socket.socket, max_bytes: int) -> None:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._socket, self._max_bytes = connection, max_bytes
        self._buffer = bytearray()

    def send(self, content: bytes, seconds: float) -> None:
        self._socket.settimeout(seconds)
        self._socket.sendall(_START + content + _END)

    def receive(self, seconds: float, on_growth: Callable[[int], object] = lambda size: None) -> bytes:
        """The next message. Raises TimeoutError unless all of it comes in time, and EOFError if the other side left."""
        deadline = time.monotonic() + seconds
        self._buffer = self._buffer.lstrip(_PADDING)
        while not self._buffer:
            self._buffer += self._read(deadline).lstrip(_PADDING)
        if not self._buffer.startswith(_START):
            raise FramingError("this port takes MLLP, in which a message starts with the byte 0x0B")
        searched, head = 0, b""
        while (end := self._buffer.find(_END, searched)) < 0:
            if head or len(self._buffer) > self._max_bytes + len(_END):
                # A sender reads no answer until it has sent everything.
                head = head or bytes(self._buffer[1:_PIECE_BYTES])
                del self._buffer[:-1]
            on_growth(len(self._buffer))
            searched = len(self._buffer) - 1
            self._buffer += self._read(deadline)
        # A sender may abandon a message and start again. The byte alone is also Word's line break.
        start = max(self._buffer.rfind(_START + b"MSH|^~", 0, end), 0) + 1
        content, self._buffer = bytes(self._buffer[start:end]), self._buffer[end + len(_END) :]
        if head or len(content) > self._max_bytes:
            raise FramingError(f"the message is over the limit of {self._max_bytes:,} bytes", head or content)
        return content

    def close(self) -> None:
        self._socket.close()

    def _read(self, deadline: float) -> bytes:
        if (seconds := deadline - time.monotonic()) <= 0:
            raise TimeoutError
        self._socket.settimeout(seconds)
        if not (piece := self._socket.recv(_PIECE_BYTES)):
            raise EOFError
        return piece
