"""Puts several messages of a stream in one, between the Python client and the gateway.

gRPC's Python hands each message from thread to thread on both sides, which costs more than a short report's screening.
Each side sends `HEADER` to say that it takes packs, so other clients and older gateways never see one.
"""

import struct
from collections.abc import Iterable, Iterator

from pathcoder.errors import InputError

HEADER = ("pathcoder-packs", "1")
# The gateway holds a pack outside its budgets, so a pack is small.
MOST_BYTES = 128 << 10
# A pack has this before each message. No protobuf message begins with the zero.
_FRAME = struct.Struct(">xI")


def packed(messages: Iterable[bytes]) -> Iterator[bytes]:
    """A large message goes as it is."""
    pack = bytearray()
    for message in messages:
        if pack and len(pack) + _FRAME.size + len(message) > MOST_BYTES:
            yield bytes(pack)
            pack.clear()
        if _FRAME.size + len(message) > MOST_BYTES:
            yield message
        else:
            pack += _FRAME.pack(len(message)) + message
    if pack:
        yield bytes(pack)


def unpacked(received: bytes) -> list[bytes]:
    """A pack's messages, or else the one that was received."""
    if not received.startswith(b"\0") or len(received) > MOST_BYTES:
        return [received]
    messages, end = [], 0
    while (start := end + _FRAME.size) <= len(received):
        end = start + _FRAME.unpack_from(received, end)[0]
        messages.append(received[start:end])
    if end != len(received):
        raise InputError("a pack of messages is cut short")
    return messages
