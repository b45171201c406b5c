"""Sends objects between a process and its helpers.

Token vectors are half a megabyte a report. Here the system copies them from one array straight to another, while the
GIL is free. multiprocessing's connections would copy them several times more, and hold the GIL for that.
"""

import pickle
import socket
import struct
from typing import Any

# The sizes of the pickled list of the parts' sizes, and of all that follows the header.
_HEADER = struct.Struct("QQ")
# Arrays start at a multiple of this.
_ALIGNMENT = 16
# The system takes no more in one call.
_MOST_PIECES = 1024


def pair() -> tuple[socket.socket, socket.socket]:
    ends = socket.socketpair()
    for each in ends:
        # The program may have set a default timeout.
        each.setblocking(True)
    return ends


def send(pipe: socket.socket, message: object) -> None:
    arrays: list[pickle.PickleBuffer] = []
    parts = [memoryview(pickle.dumps(message, 5, buffer_callback=arrays.append)), *(each.raw() for each in arrays)]
    sizes = pickle.dumps([len(each) for each in parts])
    pieces = [piece for each in parts for piece in (each, memoryview(bytes(-len(each) % _ALIGNMENT)))]
    pieces.append(memoryview(sizes))
    pieces.insert(0, memoryview(_HEADER.pack(len(sizes), sum(map(len, pieces)))))
    sent = pipe.sendmsg(pieces[:_MOST_PIECES])
    # A signal may have cut that short.
    for piece in pieces:
        if sent < len(piece):
            pipe.sendall(piece[max(sent, 0) :])
        sent -= len(piece)


def receive(pipe: socket.socket) -> Any:
    """Raises `EOFError` if the other side has gone."""
    tail, size = _HEADER.unpack(_read(pipe, _HEADER.size))
    content, parts, start = _read(pipe, size), [], 0
    for length in pickle.loads(content[-tail:]):
        parts.append(content[start : start + length])
        start += length + -length % _ALIGNMENT
    return pickle.loads(parts[0], buffers=parts[1:])


def _read(pipe: socket.socket, size: int) -> memoryview:
    content, done = memoryview(bytearray(size)), 0
    while done < size:
        if not (count := pipe.recv_into(content[done:], 0, socket.MSG_WAITALL)):
            raise EOFError
        done += count
    return content
