"""The values of OBX segments: text, coded answers and attachments."""

import base64
from collections.abc import Sequence
from contextlib import suppress

from pathcoder.readers.documents import decoded_base64, extract
from pathcoder.readers.hl7_syntax import MAX_PARTS, Message
from pathcoder.readers.kinds import opens_document
from pathcoder.readers.leftovers import might_be_report
from pathcoder.readers.record import Extracted, UnreadableError
from pathcoder.readers.source import Options

_ENCODINGS = ("base64", "hex", "a")
# A PDF, RTF and a Word file, in base64.
BASE64_STARTS = ("JVBERi0", "e1xydGY", "UEsDB")


def lines(message: Message, value: str) -> str:
    text = message.unescaped(value.replace(message.repetition, "\n"))
    return text.replace("\r\n", "\n").replace("\r", "\n")


def component(message: Message, value: str, number: int) -> str:
    """Unlike `part`, this keeps an unescaped "&", which in wording is no separator."""
    components = value.split(message.component, number)
    return message.unescaped(components[number - 1]).strip() if number <= len(components) else ""


def wording(message: Message, coded: str) -> str:
    """A coded answer's text, and its other wordings where they add to it."""
    code, text, translation, original = (component(message, coded, number) for number in (1, 2, 5, 9))
    kept: list[str] = []
    # Some senders put their words where the code should be.
    for each in filter(None, [text, original, translation, code if might_be_report(code) else ""]):
        if not any(each.lower() in other.lower() for other in kept):
            kept = [*(other for other in kept if other.lower() not in each.lower()), each]
    return " ".join([kept[0], *(f"({each})" for each in kept[1:])]) if kept else code


class Encapsulated:
    """A file in one ED value, or in several that follow each other."""

    def __init__(self, message: Message, value: str) -> None:
        self._message = message
        components = value.split(message.component, 4)
        # Senders leave out components before the encoding, or all but the data.
        at = next((at for at, each in enumerate(components[:-1]) if at and each.strip().lower() in _ENCODINGS), None)
        self._encoding = "base64" if at is None else components[at].strip().lower()
        self._type = "/".join(components[1:at])[:100] if len(components) > 2 else ""
        self._pieces = [self._data(components[-1:] if at is None else components[at + 1 :])]

    def absorb(self, following: "Encapsulated") -> bool:
        """Take the next value if it is more of this file."""
        is_cut = self._encoding == "base64" and len(self._pieces[-1]) % 4 != 0
        if following.opens_file() or not (self.opens_file() or is_cut or len(self._pieces) > 1):
            return False
        self._pieces += following._pieces
        return True

    def opens_file(self) -> bool:
        with suppress(UnreadableError):
            return opens_document(self._decoded([self._pieces[0][:64]]))
        return False

    def extract(self) -> Extracted:
        options = Options() if self._encoding == "a" else self._message.options
        return extract(self._decoded(self._pieces), self._type, options)

    def _data(self, components: Sequence[str]) -> str:
        message = self._message
        data = message.component.join(components)
        if self._encoding == "a":
            return lines(message, data)
        # Each repetition may state the type again.
        repetitions = (each.rpartition(message.component)[2] for each in data.split(message.repetition, MAX_PARTS))
        return "".join(message.unescaped("".join(repetitions).replace(message.repetition, "")).split())

    def _decoded(self, pieces: Sequence[str]) -> bytes:
        if self._encoding == "a":
            return "\n".join(pieces).encode(errors="replace")
        if self._encoding == "base64":
            return decoded_base64("".join(pieces))
        try:
            return base64.b16decode("".join(pieces), casefold=True)
        except ValueError:
            raise UnreadableError("is not valid hexadecimal") from None
