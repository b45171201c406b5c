"""HL7 v2 result messages, as in NAACCR Volume V. Each accession of a message is one record."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from pathcoder.readers import sections
from pathcoder.readers.assembly import Assembly
from pathcoder.readers.hl7_patient import patient_of
from pathcoder.readers.hl7_syntax import MAX_PARTS, Chunk, Message, Segment, chunks
from pathcoder.readers.hl7_values import BASE64_STARTS, Encapsulated, component, lines, wording
from pathcoder.readers.leftovers import diagnostic_words, might_be_report
from pathcoder.readers.record import (
    CANCELLED,
    CORRECTED,
    PRELIMINARY,
    TRUNCATED,
    UNREAD,
    Extracted,
    Patient,
    Record,
    UnreadableError,
)
from pathcoder.readers.sections import Entry
from pathcoder.readers.source import Options, Source

RESULT_TYPES = ("ORU", "OUL", "MDM", "")
_CODED_TYPES = ("CE", "CWE", "CNE", "CF")
# Names, addresses, numbers and dates: they identify people, and say nothing of a tumour.
_PERSONAL_TYPES = {"PN", "XPN", "CN", "XCN", "AD", "XAD", "TN", "XTN", "CX", "DT", "DTM", "TS"}
_TEXT_TYPES = ("TX", "FT", "ST", "")
_STATUS = 11
# The fields whose line ends are part of their text.
_READ_FIELDS = {"OBX": 5, "NTE": 3, "OBR": 13}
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
        if message.part(message.segments[0][9]) not in RESULT_TYPES:
            raise UnreadableError("is an HL7 message, but not a result (ORU)")
    except UnreadableError as error:
        yield Record.unreadable(place, error)
        return
    message.segments = [_mended(message, each) if each.name == "OBX" else each for each in message.segments]
    reports = _reports(message)
    is_fragment = bool(chunk.continued_from) or any(each.name == "DSC" for each in message.segments)
    is_doubted = is_fragment or _has_stray_text(message, reports)
    if not reports:
        yield Record.unreadable(place, "is a message with no OBX segment; it may be truncated")
    for report in reports:
        id = report.accession or message.part(message.segments[0][10]) or place
        status = _status(message, report)
        try:
            text, doubts = _text(message, report, cancelled=status == CANCELLED, is_doubted=is_doubted)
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
            # Each fragment of a message may name the patient again.
            if (named := patient_of(message, segment)) != patient or not named.record_number:
                patient, report, by_accession = named, None, {}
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


def _text(message: Message, report: _Report, *, cancelled: bool, is_doubted: bool) -> Extracted:
    assembly = Assembly(doubts={UNREAD} if is_doubted else set())
    files: list[Encapsulated] = []
    file_code = None
    if report.segments[-1] is message.segments[-1] and _may_be_truncated(message):
        assembly.doubts.add(TRUNCATED)
    context = []
    for segment in report.segments:
        if segment.name == "OBX" and segment[_STATUS].strip() not in _WITHDRAWN:
            value, kind = segment[5], segment[2].strip()
            continues_file = segment[3] == file_code and (kind == "ED" or " " not in value.strip())
            if kind == "ED" or value.startswith(BASE64_STARTS) or continues_file:
                file = Encapsulated(message, value)
                if not (continues_file and files[-1].absorb(file)):
                    files.append(file)
                file_code = segment[3]
            else:
                _observe(message, segment, assembly)
                file_code = None
        elif segment.name == "NTE":
            assembly.add(Entry(lines(message, segment[3]), sections.COMMENT))
        elif segment.name == "OBR":
            context.append(Entry(lines(message, segment[13]), sections.HISTORY))
        elif segment.name == "SPM":
            site = f"{message.part(segment[8], 2)} {message.part(segment[9], 2)}"
            context.append(Entry(site.strip(), sections.SPECIMEN))
        if (segment.name == "OBR" and segment[25] in _UNFINISHED) or (
            segment.name == "OBX" and segment[_STATUS] == "P"
        ):
            assembly.doubts.add(PRELIMINARY)
    for file in files:
        assembly.attach(file.extract)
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


def _has_stray_text(message: Message, reports: list[_Report]) -> bool:
    """Whether there may be report text in a local segment, in a note that belongs to no order, or between segments."""
    placed = {id(segment) for report in reports for segment in report.segments}
    for segment in message.segments:
        if segment.name[0] == "Z" or (segment.name == "NTE" and id(segment) not in placed):
            unread = segment.fields[1:]
        else:
            read = _READ_FIELDS.get(segment.name)
            unread = [each.partition("\n")[2] for at, each in enumerate(segment.fields) if at != read and "\n" in each]
            if any(map(str.isalpha, "".join(unread))):
                return True
        if any(might_be_report(message.unescaped(each)) or each.startswith(BASE64_STARTS) for each in unread):
            return True
    return False


def _observe(message: Message, obx: Segment, assembly: Assembly) -> None:
    kind, value = obx[2].strip(), obx[5]
    codes = [message.part(obx[3], number) for number in (1, 4)]
    # A reference range (OBX-7) has wording of its own, unless the value is free text. OBX-4 may name a parent question.
    beside = [obx[number] for number in (8, 9, 10, *[7] * (kind in ("TX", "FT")), *[4] * (not value))]
    if any(map(might_be_report, beside)) or (kind in _PERSONAL_TYPES and diagnostic_words(value)):
        assembly.doubts.add(UNREAD)
    if kind == "RP":
        assembly.points_elsewhere = True
    elif kind not in _PERSONAL_TYPES:
        if kind in _CODED_TYPES or sections.TEMPLATE_NAME in codes:
            answers = value.split(message.repetition, MAX_PARTS)
            text = "; ".join(wording(message, each) for each in answers)
            assembly.doubts.update([UNREAD] * (len(answers) > MAX_PARTS))
        else:
            text = lines(message, value.replace(message.component, "") if kind == "SN" else value)
        if obx[6] and (text or kind in _TEXT_TYPES):
            text += f" {component(message, obx[6], 1)}"
        # A bare label stands where a code should; a code with no label says nothing.
        label = component(message, obx[3], 2) or ("" if message.part(obx[3], 3) else component(message, obx[3], 1))
        assembly.add(*sections.entries(codes, label, text, message.part(obx[4])))


def _mended(message: Message, obx: Segment) -> Segment:
    """A separator that was not escaped cuts the text short, and pushes the status along by as many fields."""
    if obx[2].strip() in _TEXT_TYPES and not _is_status(obx[_STATUS]):
        shift = next((at - _STATUS for at in range(_STATUS, len(obx.fields)) if _is_status(obx[at])), 0)
        if shift and any(obx.fields[6 : 6 + shift]):
            return Segment(
                [*obx.fields[:5], message.segments[0][1].join(obx.fields[5 : 6 + shift]), *obx.fields[6 + shift :]]
            )
    return obx


def _is_status(value: str) -> bool:
    return len(value.strip()) == 1 and value.isupper()
