"""The syntax of HL7 v2: a stream into messages, a message into segments, and escapes into text."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from pathcoder.errors import InputError
from pathcoder.readers.record import UnreadableError
from pathcoder.readers.source import MAX_DOCUMENT_BYTES, TOO_LONG, Options

_ENVELOPE = ("FHS", "BHS", "BTS", "FTS")
# Those that may follow a result. An ADD is no segment of its own: it continues the one before it.
_NAMES = """MSH SFT UAC EVN PID PD1 NK1 PV1 PV2 ORC OBR TXA TQ1 TQ2 CTD OBX NTE PRT SPM SAC FT1 CTI DG1 DSC AL1 ARV CON
    GT1 IN[123] ROL PR1 INV TCD SID SG[HT] Z[A-Z0-9]{2}"""
# Where a segment's end was lost or spelled out, or a truncated message runs into the next.
_JOINT = re.compile(r"<CR>|<cr>|[\x0b\x1c]|MSH\|\^~\\&| (?:PID|OBR|OBX|SPM|NTE)\|\d{1,4}\|")
# A line of a value may start with "MSH-2" or "MSH6", which are proteins.
_OPENER = re.compile(r"(?:MSH|FHS|BHS)(?:\||[^\w\s]{4}|$)|[BF]TS(?:\||[^\w\s]?\d*$)")
_MAX_SEGMENTS = 25_000
# No segment has more fields, and no field more repetitions that matter.
MAX_PARTS = 100
_BYTE_ORDER_MARK = "\ufeff\xef\xbb\xbf"
# HL7 table 0211. What is sent as Latin-1 is often its superset, and what is sent as ASCII is often UTF-8.
_CHARACTER_SETS = {"": "utf-8", "ASCII": "utf-8", "UNICODE": "utf-8", "UNICODE UTF-8": "utf-8", "8859/1": "cp1252"}
_CHARACTER_SETS |= {"GB 18030-2000": "gb18030", "KS X 1001": "euc-kr", "BIG-5": "big5"}
_CHARACTER_SETS |= {"ISO IR6": "utf-8", "ISO IR100": "cp1252", "ISO IR192": "utf-8"}


@dataclass
class Chunk:
    """The lines of one message, one segment of a batch's envelope, or a run of lines that are neither."""

    line_number: int
    lines: list[str] = field(default_factory=list)
    length: int = 0

    @property
    def name(self) -> str:
        return self.lines[0][:3]

    def field(self, line: int, number: int) -> str:
        """Counted from the segment's name, as 0."""
        fields = self.lines[line].strip().split(self.lines[0][3:4] or "|", number + 1)
        return fields[number].strip() if number < len(fields) else ""

    @property
    def continued_from(self) -> str:
        """MSH-14."""
        return self.field(0, 13) if self.name == "MSH" else ""

    @property
    def continued_in(self) -> str:
        """DSC-1."""
        return self.field(-1, 1) if self.name == "MSH" and self.lines[-1].lstrip().startswith("DSC") else ""


def chunks(lines: Iterable[str]) -> Iterator[Chunk]:
    """A message that was sent in fragments is one chunk, if they follow each other."""
    held = None
    for chunk in _fragments(lines):
        if held and held.continued_in == chunk.continued_from and held.length <= MAX_DOCUMENT_BYTES:
            held.lines[-1:] = chunk.lines[1:]
            held.length += chunk.length
            chunk = held
        elif held:
            yield held
        held = chunk if chunk.continued_in else None
        if not held:
            yield chunk
    if held:
        yield held


def _fragments(lines: Iterable[str]) -> Iterator[Chunk]:
    chunk = None
    for number, line in enumerate(lines, 1):
        for piece in _pieces(line.rstrip("\r\n")):
            opening = piece.lstrip(_BYTE_ORDER_MARK + " \t")
            if _OPENER.match(opening) or (opening and (chunk is None or chunk.name in _ENVELOPE)):
                if chunk:
                    yield chunk
                chunk = Chunk(number, [opening], len(opening))
            elif chunk and opening and chunk.length <= MAX_DOCUMENT_BYTES:
                chunk.lines.append(piece)
                chunk.length += len(piece) + 1
    if chunk:
        yield chunk


def _pieces(line: str) -> Iterator[str]:
    start = 0
    for joint in _JOINT.finditer(line):
        yield line[start : joint.start()]
        start = joint.start() + joint[0].startswith(" ") if "|" in joint[0] else joint.end()
    yield line[start:]


class Segment:
    def __init__(self, fields: list[str]) -> None:
        self.name, self.fields = fields[0], fields

    def __getitem__(self, number: int) -> str:
        """A field, by HL7's number, with its escapes. Two quotes are HL7's null."""
        value = self.fields[number] if number < len(self.fields) else ""
        return "" if value == '""' else value


class Message:
    """`options.encoding` says how the lines were decoded. Without it they are Latin-1, standing for bytes."""

    def __init__(self, chunk: Chunk, options: Options) -> None:
        if chunk.length > MAX_DOCUMENT_BYTES:
            raise UnreadableError(TOO_LONG)
        header = chunk.lines[0]
        fields = header.split(header[3:4] or "|", MAX_PARTS)
        if len(fields) < 9 or not 3 <= len(fields[1]) <= 5 or len(set(fields[1])) < len(fields[1]):
            raise UnreadableError("has a malformed or truncated MSH segment")
        separator = header[3]
        self.component, self.repetition, escape, self.subcomponent = [*fields[1], "&"][:4]
        text = "\n".join(chunk.lines)
        self.options = options
        if not options.encoding:
            self.options = _declared(fields[17].partition(self.repetition)[0] if len(fields) > 17 else "")
            text = self.options.decode(text.encode("latin-1"))
        self.options.check_decoded(text)
        self.last_line = chunk.lines[-1].strip()
        text = re.sub(rf"\nADD(?:{re.escape(separator)}|(?=\n|\Z))", "", _without_opening_addition(text, separator))
        opener = f"(?:{'|'.join(_NAMES.split())}){re.escape(separator)}"
        # A line that opens with no segment's name continues a value that held a raw line end.
        parts = re.split(rf"\n[ \t]{{0,16}}(?={opener})", text, maxsplit=_MAX_SEGMENTS)
        if len(parts) > _MAX_SEGMENTS:
            raise UnreadableError(f"is a message of over {_MAX_SEGMENTS:,} segments")
        self.segments = [Segment(each.split(separator, MAX_PARTS)) for each in parts]
        # The separator counts as MSH-1.
        self.segments[0].fields.insert(1, separator)
        self._escape = escape
        self._literals = {
            "F": separator,
            "S": self.component,
            "T": self.subcomponent,
            "R": self.repetition,
            "E": escape,
        }
        mark = re.escape(escape)
        self._escapes = re.compile(rf"{mark}([FSTREHN]|X[0-9A-Fa-f]++|\.[a-z]{{2}} ?[+-]?\d{{0,9}}){mark}")

    def part(self, value: str, number: int = 1) -> str:
        """The text of a component of a field's first repetition."""
        components = value.partition(self.repetition)[0].split(self.component, number)
        if number > len(components):
            return ""
        return self.unescaped(components[number - 1].partition(self.subcomponent)[0]).strip()

    def unescaped(self, value: str) -> str:
        """A backslash that starts no known escape is kept, with the text after it."""
        return self._escapes.sub(self._meaning, value) if self._escape in value else value

    def _meaning(self, match: re.Match[str]) -> str:
        code = match[1]
        if code[0] == "X":
            return bytes.fromhex(code[1:]).decode(self.options.codec, "replace") if len(code) % 2 else match[0]
        if code[0] == ".":
            return "\n" if code[1:3] in ("br", "sp", "ce") else " "
        return self._literals.get(code, "")


def _without_opening_addition(text: str, separator: str) -> str:
    """The rest of a value whose start was in another message is read as an observation of its own."""
    header, _, rest = text.partition("\n")
    if not rest.startswith(f"ADD{separator}"):
        return text
    return f"{header}\n{separator.join(['OBX', '', 'TX', '', '', rest[4:]])}"


def _declared(character_set: str) -> Options:
    name = character_set.strip().upper()
    try:
        return Options(_CHARACTER_SETS.get(name) or name.replace("8859/", "iso8859-"))
    except InputError:
        raise UnreadableError("has an unknown character set in MSH-18; name one with --encoding") from None
