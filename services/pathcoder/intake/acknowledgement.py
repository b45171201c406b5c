"""A message's header, and the acknowledgement that it asks for (HL7 v2, chapter 2)."""

import hashlib
import re
import secrets
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from pathcoder.readers.hl7 import RESULT_TYPES
from pathcoder.readers.hl7_syntax import Chunk, Message
from pathcoder.readers.record import UnreadableError
from pathcoder.readers.source import Options

# One character for each byte, so that what is echoed is unchanged, whatever its character set.
_BYTES = "latin-1"
_FIRST_LINE = re.compile(rb"(?:\xef\xbb\xbf)?\s{0,16}(MSH[^\w\s][^\r\n]{0,4096})")
_ANSWER = re.compile(rb"[\r\n]MSA([^\w\s])([^\r\n]*)")
_SENT_AT = 7


class Outcome(NamedTuple):
    # For metrics and logs.
    name: str
    # MSA-1, in the original mode and the enhanced one.
    application_code: str
    commit_code: str
    # Of HL7 table 0357.
    error: tuple[str, str] | None = None


STORED = Outcome("stored", "AA", "CA")
RESENT = Outcome("resent", "AA", "CA")
MALFORMED = Outcome("malformed", "AE", "CE", ("102", "Data type error"))
UNSUPPORTED = Outcome("unsupported", "AR", "CR", ("200", "Unsupported message type"))
NOT_STORED = Outcome("not_stored", "AR", "CE", ("207", "Application internal error"))
OUTCOMES = (STORED, RESENT, MALFORMED, UNSUPPORTED, NOT_STORED)


class Header:
    """The MSH segment. Where there is none, `is_valid` is false, and a blank one stands in."""

    def __init__(self, content: bytes) -> None:
        self._message, self.is_valid, self._end = _parsed("MSH|^~\\&|||||||||P|2.5.1"), False, 0
        if line := _FIRST_LINE.match(content):
            with suppress(UnreadableError):
                self._message, self.is_valid, self._end = _parsed(line[1].decode(_BYTES)), True, line.end()
        self._content, self._fields = content, self._message.segments[0]

    @property
    def control_id(self) -> str:
        return self._message.part(self._fields[10])

    @property
    def sender(self) -> str:
        """Its application and facility."""
        names = (self._message.part(self._fields[each]) for each in (3, 4))
        return " at ".join(filter(None, names)).encode(_BYTES, "replace").decode(errors="replace") or "HL7 feed"

    @property
    def is_result(self) -> bool:
        return self._message.part(self._fields[9]) in RESULT_TYPES

    @property
    def digest(self) -> bytes:
        """An engine may stamp a resent message with a new time. Senders reuse control ids, so the rest counts too."""
        fields = [each for at, each in enumerate(self._fields.fields) if at != _SENT_AT]
        return hashlib.sha256("\r".join(fields).encode() + self._content[self._end :].rstrip()).digest()

    def code_for(self, outcome: Outcome) -> str | None:
        """None where the sender wants no answer. It gets one at most, as most senders read only one."""
        commit, application = (self._fields[each].strip() for each in (15, 16))
        unwanted = ("NE", "SU" if outcome.error else "ER")
        if commit and commit not in unwanted:
            return outcome.commit_code
        if (application or not commit) and application not in unwanted:
            return outcome.application_code
        return None

    def acknowledgement(self, outcome: Outcome, reason: str = "") -> bytes | None:
        if not (code := self.code_for(outcome)):
            return None
        msh, joined = self._fields, self._message.component.join
        reason = reason.translate({ord(each): " " for each in msh[1] + msh[2]})
        kind = joined(["ACK", self._message.part(msh[9], 2), "ACK"])
        now = datetime.now(UTC).strftime("%Y%m%d%H%M%S%z")
        segments = [
            ["MSH", msh[2], msh[5], msh[6], msh[3], msh[4], now, "", kind, secrets.token_hex(10), msh[11], msh[12]],
            ["MSA", code, msh[10], *[reason] * bool(reason)],
        ]
        if outcome.error:
            segments.append(["ERR", "", "", joined([*outcome.error, "HL70357"]), "E", "", "", "", reason])
        return "".join(msh[1].join(each) + "\r" for each in segments).encode(_BYTES, "replace")

    def verdict_in(self, answer: bytes) -> bool | None:
        """Whether an acknowledgement accepts this message. None if it is about another."""
        if not (found := _ANSWER.search(answer)):
            return None
        code, control_id = (found[2] + found[1]).split(found[1])[:2]
        is_accepted = code.strip() in (b"AA", b"CA")
        is_ours = control_id.decode(_BYTES).strip() == self._fields[10].strip()
        # A receiver that cannot parse a message cannot name it.
        return is_accepted if is_ours or not (is_accepted or control_id) else None


def _parsed(line: str) -> Message:
    return Message(Chunk(1, [line]), Options(_BYTES))
