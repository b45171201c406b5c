"""Both ends of an HL7 feed, on the independent `hl7` package, for the listener's tests and benchmarks."""

import asyncio
import socket
import ssl
import struct
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from random import Random
from typing import Any, Self

import hl7
import hl7.client
import hl7.mllp

from pathcoder.store.database import Database
from pathcoder.store.feed import Feed
from scripts.processes import HOST, Listener, free_port, wait_until

CANCER = "Colon, biopsy: invasive adenocarcinoma."
BENIGN = "Gallbladder, cholecystectomy: chronic cholecystitis."


def message(
    accession: str, text: str = CANCER, *, status: str = "F", mode: str = "|", patient: str = "", control_id: str = ""
) -> bytes:
    """`mode` is MSH-15 and MSH-16."""
    control_id = control_id or f"{accession}{status}.1"
    segments = [
        f"MSH|^~\\&|LIS|GENERAL|REGISTRY|STATE|20250107090000||ORU^R01|{control_id}|P|2.5.1|||{mode}",
        f"PID|1||{patient or 'MRN' + accession}^^^GENERAL^MR",
        f"OBR|1||{accession}|11529-5^Surgical pathology^LN|||20250106{'|' * 18}{status}",
        f"OBX|1|TX|22637-3^Final diagnosis^LN||{text}||||||{status}",
    ]
    return "".join(each + "\r" for each in segments).encode()


class Sender:
    def __init__(self, port: int) -> None:
        self._client = hl7.client.MLLPClient(HOST, port)
        # The client needs a blocking socket to send a long message whole, so the system keeps the time.
        self._client.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, struct.pack("ll", 60, 0))

    def send(self, content: bytes) -> Any:
        """The acknowledgement, parsed."""
        if not (answer := self._client.send_message(content)):
            raise ConnectionError("the listener hung up")
        return hl7.parse(answer.strip(b"\x0b\x1c\r").decode())

    def code(self, content: bytes) -> str:
        return str(self.send(content)["MSA.1"])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()


class Registry:
    """A central registry's listener. It is down outside its `with` block, and keeps its port and what it accepted."""

    def __init__(self, codes: Callable[[bytes], str] = lambda _: "AA", tls: ssl.SSLContext | None = None) -> None:
        self.port = free_port()
        self.address = f"{HOST}:{self.port}"
        self.accepted: list[bytes] = []
        self._codes, self._tls = codes, tls

    def __enter__(self) -> Self:
        self._stopping, ready = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=asyncio.run, args=[self._serve(ready)], daemon=True)
        self._thread.start()
        wait_until(ready.is_set)
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._thread.join()

    async def _serve(self, ready: threading.Event) -> None:
        server = await hl7.mllp.start_hl7_server(self._answer, HOST, self.port, ssl=self._tls, encoding="latin-1")
        ready.set()
        while not self._stopping.is_set():
            await asyncio.sleep(0.05)
        server.close()

    async def _answer(self, reader: Any, writer: Any) -> None:
        with suppress(asyncio.IncompleteReadError, asyncio.CancelledError, OSError):
            while True:
                content = await reader.readblock()
                codes = self._codes(content).split()
                if codes[:1] in ([], ["AA"], ["CA"]):
                    self.accepted.append(content)
                for code in codes:
                    writer.writemessage(hl7.parse(content.decode("latin-1")).create_ack(code))
        writer.close()


def trial_by_kills(path: Path, count: int, kills: int, seed: int = 0) -> dict[str, bool]:
    """Send `count` messages while the listener is killed at random, and the registry is down for the middle third."""
    rng, registry = Random(seed), Registry()
    sent = {f"S{number}": rng.random() < 0.3 for number in range(count)}
    contents = [message(accession, CANCER if is_cancer else BENIGN) for accession, is_cancer in sent.items()]
    kill_at = set(rng.sample(range(count), kills - 1))
    with Listener(path, "--forward", registry.address, "--workers", 1) as listener:
        listener.ready()
        feed = Feed(Database(path))

        def send(numbers: range) -> None:
            for number in numbers:
                if number in kill_at:
                    killer = threading.Timer(rng.uniform(0, 0.01), listener.kill)
                    killer.start()
                    is_acknowledged = _is_acknowledged(listener, contents[number])
                    killer.join()
                    listener.start().ready()
                    if is_acknowledged:
                        continue
                if not _is_acknowledged(listener, contents[number]):
                    raise RuntimeError(f"message {number} was not acknowledged:\n{listener.output()}")

        with registry:
            send(range(count // 3))
        send(range(count // 3, 2 * count // 3))
        wait_until(lambda: "forwarding will be tried again" in listener.output(), 600)
        with registry:
            send(range(2 * count // 3, count))
            # The last kill comes as it catches up.
            before = len(registry.accepted)
            wait_until(lambda: len(registry.accepted) > before or not feed.backlog("due").messages, 600)
            listener.kill()
            listener.start().ready()
            wait_until(lambda: not (feed.backlog("received").messages or feed.backlog("due").messages), 600)
    with feed.reading() as connection:
        cases = connection.execute("SELECT id, revision FROM cases").fetchall()
        (stored,) = connection.execute("SELECT count(*) FROM messages").fetchone()
    due = [content for content, is_cancer in zip(contents, sent.values(), strict=True) if is_cancer]
    return {
        "every message is stored once": stored == count,
        "every message is coded once": Counter(map(tuple, cases)) == Counter((each, 1) for each in sent),
        "every one due is forwarded, unchanged and in order": list(dict.fromkeys(registry.accepted)) == due,
        "at most one is repeated for each break": len(registry.accepted) <= len(due) + kills + 1,
    }


def _is_acknowledged(listener: Listener, content: bytes) -> bool:
    with suppress(OSError), Sender(listener.port) as sender:
        return sender.code(content) == "AA"
    return False
