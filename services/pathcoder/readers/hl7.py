"""HL7 v2 result messages, as in NAACCR Volume V. Each accession of a message is one record."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from pathcoder.readers import sections
from pathcoder.readers.assembly import Assembly
from pathcoder.readers.documents import Extracted, extract, extract_base64
from pathcoder.readers.hl7_patient import patient_of
from pathcoder.readers.hl7_syntax import MAX_PARTS, Chunk, Message, Segment, chunks
from pathcoder.readers.record import CANCELLED, CORRECTED, PRELIMINARY, TRUNCATED, Patient, Record, UnreadableError
from pathcoder.readers.sections import Entry
from pathcoder.readers.source import Options, Source

_RESULT_TYPES = ("ORU", "OUL", "MDM", "")
_CODED_TYPES = ("CE", "CWE", "CNE", "CF")
# Names, addresses, numbers and dates: they identify people, and say nothing of a tumour.
_PERSONAL_TYPES = {"PN", "XPN", "CN", "XCN", "AD", "XAD", "TN", "XTN", "CX", "DT", "DTM", "TS"}
_STATUS = 11
# HL7 tables 0085 and 0123.
_WITHDRAWN = {"D", "W"}
_CANCELLED = {"X", *_WITHDRAWN}
_UNFINISHED = ("P", "A", "R", "I", "S", "X", "M", "N")
# The events of an MDM message.
_DOCUMENT_CANCELLED = "T11"
_DOCUMENT_CHANGED = ("T07", "T08", "T09", "T10")


@dataclass
class _Report:
    accession: str
    patient: Patient
    segments: list[Segment] = field(default_factory=list)


def read_hl7(source: Source) -> Iterator[Record]:
    # The open batch's first line, and its messages so far.
    batch, count = 0, 0
    for chunk in chunks(source.lines(None if source.options.encoding else "latin-1")):
        place = f"{source.name}:{chunk.line_number}"
        if chunk.name == "MSH":
            count += 1
            yield from _records(chunk, place, source.options)
        elif chunk.name == "BHS":
            batch, count = chunk.line_number, 0
        elif chunk.name == "BTS":
            stated = chunk.lines[0][4:].partition(chunk.lines[0][3:4] or "|")[0].strip()
            if batch and stated.isdecimal() and len(stated) < 10 and int(stated) > count:
                yield Record.unreadable(place, f"ends a batch of {int(stated):,} messages, but {count:,} came")
            batch = 0
        elif chunk.name not in ("FHS", "FTS"):
            hint = "; for UTF-16, add --encoding utf-16" if "\0" in chunk.lines[0] else ""
            yield Record.unreadable(place, f"is not an HL7 message, which must start with MSH{hint}")
    if batch:
        yield Record.unreadable(f"{source.name}:{batch}", "starts a batch with no BTS segment; messages may be missing")


def _records(chunk: Chunk, place: str, options: Options) -> Iterator[Record]:
    try:
        message = Message(chunk, options)
        if message.part(message.segments[0][9]) not in _RESULT_TYPES:
            raise UnreadableError("is an HL7 message, but not a result (ORU)")
    except UnreadableError as error:
        yield Record.unreadable(place, error)
        return
    reports = _reports(message)
    if not reports:
        yield Record.unreadable(place, "is a message with no OBX segment; it may be truncated")
    for report in reports:
        id = report.accession or message.part(message.segments[0][10]) or place
        status = _status(message, report)
        try:
            text, doubts = _text(message, report, cancelled=status == CANCELLED)
        except UnreadableError as error:
            yield Record.unreadable(place, error, id)
        else:
            orders = [each for each in report.segments if each.name == "OBR"]
            issued = max((message.part(each[22]) for each in orders), default="")
            yield Record(
                id,
                text,
                place=place,
                doubts=doubts,
                patient=report.patient,
                collection_date=next((message.part(each[7]) for each in orders), ""),
                status=status,
                issued=issued or message.part(message.segments[0][7]),
            )


def _reports(message: Message) -> list[_Report]:
    reports: list[_Report] = []
    by_accession: dict[str, _Report] = {}
    patient, report = Patient(), None
    for segment in message.segments:
        if segment.name == "PID":
            patient, report, by_accession = patient_of(message, segment), None, {}
        elif segment.name == "OBR" or (segment.name == "OBX" and report is None):
            accession = parent = ""
            if segment.name == "OBR":
                accession = message.part(segment[3]) or message.part(segment[2])
                parent = message.part(segment[29], 2)
            report = (by_accession.get(accession) or by_accession.get(parent)) if accession else report
            if report is None:
                report = _Report(accession, patient)
                reports.append(report)
            by_accession[accession] = report
        if report:
            report.segments.append(segment)
            if segment.name == "SPM":
                report.accession = report.accession or message.part(segment[30])
    return reports


def _status(message: Message, report: _Report) -> str:
    """Only a report that is withdrawn whole is cancelled. One cancelled order of several may never have had results."""
    orders = {each[25].strip() for each in report.segments if each.name == "OBR"}
    results = {each[_STATUS].strip() for each in report.segments if each.name == "OBX"}
    event = message.part(message.segments[0][9], 2)
    if (orders and orders <= _CANCELLED) or (results and results <= _WITHDRAWN) or event == _DOCUMENT_CANCELLED:
        return CANCELLED
    is_changed = orders & {"C", "M"} or results & {"C", "A", *_WITHDRAWN} or event in _DOCUMENT_CHANGED
    return CORRECTED if is_changed else ""


def _text(message: Message, report: _Report, *, cancelled: bool) -> Extracted:
    assembly = Assembly()
    if report.segments[-1] is message.segments[-1] and _may_be_truncated(message):
        assembly.doubts.add(TRUNCATED)
    context = []
    for segment in report.segments:
        if segment.name == "OBX" and segment[_STATUS].strip() not in _WITHDRAWN:
            _observe(message, segment, assembly)
        elif segment.name == "NTE":
            assembly.add(Entry(_lines(message, segment[3]), sections.COMMENT))
        elif segment.name == "OBR":
            context.append(Entry(_lines(message, segment[13]), sections.HISTORY))
        elif segment.name == "SPM":
            site = f"{message.part(segment[8], 2)} {message.part(segment[9], 2)}"
            context.append(Entry(site.strip(), sections.SPECIMEN))
        if (segment.name == "OBR" and segment[25] in _UNFINISHED) or (
            segment.name == "OBX" and segment[_STATUS] == "P"
        ):
            assembly.doubts.add(PRELIMINARY)
    if cancelled:
        assembly.doubts.discard(PRELIMINARY)
    if assembly.documents or any(each.text.strip() for each in assembly.entries):
        # What the order says stands in for a section that the results lack.
        given = {each.section for each in assembly.entries}
        if sections.WHOLE not in given:
            assembly.entries[:0] = dict.fromkeys(each for each in context if each.section not in given)
    return assembly.finish(cancelled=cancelled)


def _may_be_truncated(message: Message) -> bool:
    """A message has no end mark, but an OBX must run as far as its status. Raises where the cut is certain."""
    last = message.segments[-1]
    earlier = [each for each in message.segments[:-1] if each.name == "OBX"]
    is_short = last.name == "OBX" and len(last.fields) <= _STATUS
    if message.last_line in ("O", "OB", "OBX") or (is_short and earlier and len(earlier[-1].fields) > _STATUS):
        raise UnreadableError("is a truncated message: its last OBX stops before its status (OBX-11)")
    # Some senders never give a status.
    return (is_short and not earlier) or last.name in ("OBR", "ORC")


def _observe(message: Message, obx: Segment, assembly: Assembly) -> None:
    kind, value = obx[2].strip(), obx[5]
    codes = [message.part(obx[3], number) for number in (1, 4)]
    if kind == "ED":
        assembly.attach(partial(_attachment, message, value))
    elif kind == "RP":
        assembly.points_elsewhere = True
    elif kind not in _PERSONAL_TYPES:
        if kind in _CODED_TYPES or sections.TEMPLATE_NAME in codes:
            text = "; ".join(_wording(message, each) for each in value.split(message.repetition, MAX_PARTS))
        else:
            text = _lines(message, value.replace(message.component, "") if kind == "SN" else value)
        if text and obx[6]:
            text += f" {message.part(obx[6])}"
        # A bare label stands where a code should; a code with no label says nothing.
        label = _component(message, obx[3], 2) or ("" if message.part(obx[3], 3) else _component(message, obx[3], 1))
        assembly.add(*sections.entries(codes, label, text, message.part(obx[4])))


def _lines(message: Message, value: str) -> str:
    text = message.unescaped(value.replace(message.repetition, "\n"))
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _component(message: Message, value: str, number: int) -> str:
    """Unlike `part`, this keeps an unescaped "&", which in wording is no separator."""
    components = value.split(message.component, number)
    return message.unescaped(components[number - 1]).strip() if number <= len(components) else ""


def _wording(message: Message, coded: str) -> str:
    """A coded answer's text, and its translation's where that adds to it."""
    text, translation, original = (_component(message, coded, number) for number in (2, 5, 9))
    text = text or original or translation or _component(message, coded, 1)
    return text if not translation or text.lower() in translation.lower() else f"{text} ({translation})"


def _attachment(message: Message, value: str) -> Extracted:
    subtype, encoding, data = (_component(message, value, number) for number in (3, 4, 5))
    if encoding.lower() == "base64":
        return extract_base64(data, subtype, message.options)
    if encoding == "A":
        return extract(data.encode(), subtype, Options())
    raise UnreadableError("is neither base64 nor text")
