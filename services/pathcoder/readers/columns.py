"""Finds the text, id and patient columns of a table by their usual names, and turns its rows into records."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from string import digits

from pathcoder.readers import sections
from pathcoder.readers.assembly import without_markup
from pathcoder.readers.leftovers import diagnostic_words, letters, might_be_report, strings_in, word_count
from pathcoder.readers.record import (
    CANCELLED,
    CORRECTED,
    NO_DIAGNOSIS,
    PRELIMINARY,
    UNREAD,
    Patient,
    Record,
    UnreadableError,
)
from pathcoder.readers.sections import Entry
from pathcoder.readers.source import Options

SEPARATORS = ",\t;|"
# How many rows of titles and notes may stand above a header.
HEADER_SEARCH_ROWS = 30
EMPTY_TEXT = "has an empty text"

# Each list is in order of preference, and spelled as `key` gives it.
_TEXT = """text reporttext pathologyreporttext pathreporttext textpathfulltext fulltext pathtext pathologytext notetext
    resulttext synopsis synopsistext pathologyreport pathreport fullreport reportbody narrative report body content"""
_ID = """id reportid accession accessionnumber accessionno accessionnum accessionid pathreportnumber reportnumber
    reportno caseid casenumber caseno specimenid specimennumber documentid noteid recordid"""
_SECTIONS = {
    sections.HISTORY: "clinicalhistory history clinicalinformation textpathclinicalhistory",
    sections.SPECIMEN: "specimen specimens natureofspecimen textpathnatureofspecimens",
    sections.DIAGNOSIS: "finaldiagnosis finaldx pathologicdiagnosis textpathformaldx diagnosis conclusion",
    sections.GROSS: "grossdescription gross macroscopy textpathgrosspathology",
    sections.MICROSCOPIC: "microscopicdescription microscopic microscopy textpathmicroscopicdesc",
    sections.COMMENT: "comment comments textpathcomments",
    sections.ADDENDUM: """addendum addenda textpathsuppreportsaddenda addendumdiagnosis addendumcomment amendment
        amendeddiagnosis correction correcteddiagnosis reviseddiagnosis supplement supplemental supplementary""",
}
_SECTION_OF = {name: section for section, names in _SECTIONS.items() for name in names.split()}
# As in "addendum_2" and "Final Diagnosis Text".
_SUFFIX = re.compile(r"(?:text|report)?\d{0,3}$")
# Beside a whole report, this is as often somebody's label for it as a part of it.
_LABEL = "diagnosis"
_LATER = (sections.DIAGNOSIS, sections.MICROSCOPIC, sections.COMMENT, sections.ADDENDUM)
_LABELLED = {"labels", "tumors"}
# A column that is not read needs only a little to cast doubt if it has such a name.
_TELLING_NAME = re.compile(
    "diagnos|dx|addend|amend|correct|comment|micro|synop|impression|interpret|result|finding|report|text|narrative"
    "|conclu|suppl|final|histo|note"
)
_LEAST_STATEMENT_WORDS = 4
_PATIENT = {
    "record_number": "mrn medicalrecordnumber patientmrn patientid patientidnumber",
    "social_security_number": "ssn socialsecuritynumber",
    "last_name": "lastname namelast surname familyname",
    "first_name": "firstname namefirst givenname",
    "birth_date": "dateofbirth birthdate dob",
    "facility": "facility facilityid facilityname reportingfacility assigningauthority hospital institution",
    "sex": "sex patientsex gender patientgender",
    "race": "race patientrace race1",
    "hispanic_origin": "hispanicorigin spanishhispanicorigin ethnicity ethnicgroup hispanic",
    "street": "street streetaddress address address1 addressline1 patientaddress addratdxnostreet",
    "city": "city patientcity addratdxcity",
    "state": "state patientstate province addratdxstate",
    "postal_code": "postalcode zip zipcode postcode addratdxpostalcode",
    "country": "country addratdxcountry",
}
_REPORT = {
    "collection_date": "collectiondate datecollected specimendate collected collecteddate dateofcollection",
    "issued": "issued issueddate dateissued signoutdate signedout reportdate datereported resultdate",
    "status": "reportstatus resultstatus status",
}
_DATES = ("birth_date", "collection_date", "issued")
# By the start of a word, or as HL7's letter.
_STATUSES = {
    CANCELLED: re.compile(r"\b(?:cancel|retract|withdrawn|void|delet|entered.in.error)|^x$"),
    CORRECTED: re.compile(r"\b(?:correct(?:ed|ion)|amend|revis|addend|append|edited|modified)|^c$"),
    PRELIMINARY: re.compile(r"\b(?:prelim|partial|pending|draft|provisional|unsigned)|^p$"),
}


def key(name: str) -> str:
    """A column's name without case, spaces and punctuation."""
    return "".join(filter(str.isalnum, name[:200].casefold()))


@dataclass(frozen=True)
class Columns:
    names: tuple[str, ...]
    keys: tuple[str, ...]
    # Each is a place among `names`.
    text: tuple[int, ...]
    # Those that every row must reach.
    main_text: tuple[int, ...]
    passed_over: tuple[int, ...]
    id: int | None
    patient: Mapping[str, int]
    report: Mapping[str, int]

    def record(self, cells: Sequence[str], place: str, doubts: tuple[str, ...] = ()) -> Record:
        cells = [*cells, *[""] * (len(self.names) - len(cells))]
        id = self.id_in(cells) or place
        try:
            text, found = self._text(cells)
        except UnreadableError as error:
            return Record.unreadable(place, error, id)
        doubts += tuple(sorted(found))
        about = {name: cells[column].strip() for name, column in self.report.items()}
        stated = about.get("status", "").lower()
        status = next((name for name, words in _STATUSES.items() if words.search(stated)), "")
        if status == PRELIMINARY:
            status, doubts = "", (*doubts, PRELIMINARY)
        if not text.strip():
            if status != CANCELLED:
                return Record.unreadable(place, EMPTY_TEXT, id)
            text, doubts = "", ()
        dates = {**self.report, **self.patient}
        return Record(
            id,
            text,
            place=place,
            doubts=doubts,
            patient=Patient(**{name: cells[column].strip() for name, column in self.patient.items()}),
            collection_date=about.get("collection_date", ""),
            status=status,
            issued=about.get("issued", ""),
            fields={name: cells[column] for column, name in enumerate(self.keys) if column not in self.text},
            date_columns={name: self.names[dates[name]].strip() for name in _DATES if name in dates},
        )

    def id_in(self, cells: Sequence[str]) -> str:
        return cells[self.id].strip() if self.id is not None and self.id < len(cells) else ""

    def is_filler(self, cells: Sequence[str]) -> bool:
        """Whether a row is empty, or repeats the header."""
        filled = [cell for cell in cells if cell.strip()]
        return not filled or (key(filled[0]) in self.keys and list(map(key, filled)) == list(filter(None, self.keys)))

    def _text(self, cells: Sequence[str]) -> tuple[str, set[str]]:
        doubts: set[str] = set()
        entries = [self._entry(column, cells[column]) for column in self.main_text]
        # Programs look evidence up in their own copy of a lone text.
        entries = without_markup(entries, doubts, keeps_offsets=len(entries) == 1)
        # Columns that never held a diagnosis, such as a synopsis's, lack nothing.
        has_diagnosis_column = any(each.section == sections.DIAGNOSIS for each in entries)
        further = [
            self._entry(each, cells[each]) for each in self.text if each not in self.main_text and cells[each].strip()
        ]
        if further:
            known = letters("".join(each.text for each in entries))
            entries += [each for each in without_markup(further, doubts) if letters(each.text) not in known]
        text = entries[0].text if len(entries) == 1 else sections.render(entries)
        lacks_main = further and not any(cells[each].strip() for each in self.main_text)
        if lacks_main or (has_diagnosis_column and sections.is_background(entries)):
            doubts.add(NO_DIAGNOSIS)
        beyond = ((cell, "") for cell in cells[len(self.keys) :])
        unread = [*((cells[each], self.keys[each]) for each in self.passed_over), *beyond]
        if suspects := [cell for cell, name in unread if cell and _is_suspect(cell, name)]:
            known = letters(text)
            doubts.update([UNREAD] * any(letters(each) not in known for each in suspects))
        return text, doubts

    def _entry(self, column: int, text: str) -> Entry:
        section = _section(self.keys[column])
        return Entry(text, section, "" if section else self.names[column].strip())


def _is_suspect(cell: str, name: str) -> bool:
    if not name or _TELLING_NAME.search(name):
        return might_be_report(cell)
    return " " in cell and word_count(cell) >= _LEAST_STATEMENT_WORDS and bool(diagnostic_words(cell))


@lru_cache(maxsize=256)
def _section(name: str) -> str:
    """By a column's key."""
    if name.rstrip(digits) in _TEXT.split():
        return sections.WHOLE
    return _SECTION_OF.get(name) or _SECTION_OF.get(_SUFFIX.sub("", name), "")


@lru_cache(maxsize=8)
def columns_of(names: tuple[str, ...], options: Options) -> Columns | None:
    """None if the names lack the text, or a column that the options ask for."""
    keys = tuple(map(key, names))
    # Spreadsheets leave empty columns at the end.
    width = max((column for column, name in enumerate(keys, 1) if name), default=0)
    names, keys = names[:width], keys[:width]

    def first(wanted: str) -> int | None:
        return next((keys.index(each) for each in wanted.split() if each in keys), None)

    asked = [key(each) for each in options.text_columns]
    id = first(key(options.id_column) if options.id_column else _ID)
    if not set(asked) <= set(keys) or (options.id_column and id is None):
        return None
    stems = [each.rstrip(digits) for each in keys]
    parts = [column for column, name in enumerate(keys) if _section(name) not in ("", sections.WHOLE)]
    further = []
    if asked:
        text = [keys.index(each) for each in asked]
    elif whole := next((each for each in _TEXT.split() if each in stems), None):
        # Some exports spread a long report over several columns of one name.
        text = [column for column, stem in enumerate(stems) if stem == whole]
        further = [column for column in parts if _section(keys[column]) in _LATER and keys[column] != _LABEL]
    elif any(_section(name) == sections.DIAGNOSIS for name in keys):
        text = parts
    else:
        return None
    patient, report = (
        {name: column for name, wanted in each.items() if (column := first(wanted)) is not None}
        for each in (_PATIENT, _REPORT)
    )
    id = patient.get("record_number") if id is None else id
    used = {id, *text, *further, *patient.values(), *report.values()}
    passed_over = [column for column in range(width) if column not in used and not _is_background(keys[column])]
    if asked or not _LABELLED.isdisjoint(keys):
        # Whoever chose the columns, or labelled the rows, meant the others to be left. An addendum is easily missed.
        passed_over = [column for column in passed_over if _section(keys[column]) == sections.ADDENDUM]
    return Columns(names, keys, (*text, *further), tuple(text), tuple(passed_over), id, patient, report)


def _is_background(name: str) -> bool:
    return _section(name) in (sections.HISTORY, sections.SPECIMEN, sections.GROSS)


def best_header(rows: Iterable[Sequence[str]], options: Options) -> tuple[int, Columns]:
    """The place of the header among some rows. A title such as "Report" loses to the wider row below it."""
    found = [(place, columns) for place, row in enumerate(rows) if (columns := columns_of(tuple(row), options))]
    if not found:
        raise UnreadableError(f"has no header row with {_wanted(options)}")
    return max(found, key=lambda each: (each[1].id is not None, sum(map(bool, each[1].keys))))


def lost_above(rows: Iterable[Sequence[str]], place: str) -> list[Record]:
    """A failure, if the rows above a header hold more than titles."""
    filled = ([cell for cell in row if cell.strip()] for row in rows)
    if any(len(row) > 1 and any(_is_suspect(cell, "row") for cell in row) for row in filled):
        return [Record.unreadable(place, "has rows above its header that may be reports, and were not read")]
    return []


def looks_like_header(start: str, options: Options) -> bool:
    """Whether input with no telling name is a table. The word "Diagnosis" alone may open a report."""
    line = next(iter(start.lstrip().splitlines()), "")
    columns = columns_of(tuple(re.split(f"[{SEPARATORS}]", line)), options)
    return columns is not None and (columns.id is not None or bool(options.text_columns) or "text" in columns.keys)


def row_record(row: Mapping[str, object], place: str, options: Options) -> Record:
    """The record of a JSON object or a Parquet row."""
    columns = columns_of(tuple(row), options)
    values = list(row.values())
    if columns is None or not any(isinstance(values[column], str) for column in columns.main_text):
        id = row.get(options.id_column or "id")
        return Record.unreadable(place, f"has no string in {_wanted(options)}", id if isinstance(id, str) else "")
    if columns.id is not None and not isinstance(values[columns.id], str | None):
        return Record.unreadable(place, 'has an "id" that is neither a string nor a number')
    # A list of addenda, or an object with one, is as much text as a string is.
    wanted = {*columns.text, *columns.passed_over}
    cells = [
        each if isinstance(each, str) else "\n".join(strings_in(each)) if column in wanted else ""
        for column, each in enumerate(values)
    ]
    record = columns.record(cells, place)
    if lists := {
        name: json.dumps(value)
        for name, value in zip(columns.keys, values, strict=False)
        if isinstance(value, list) and name in record.fields
    }:
        record = replace(record, fields={**record.fields, **lists})
    # Unlike a spreadsheet's cell, a string's spaces are meant.
    return record if columns.id is None else replace(record, id=cells[columns.id] or place)


def _wanted(options: Options) -> str:
    text = " and ".join(f'"{each}"' for each in options.text_columns)
    id = f' and the id column "{options.id_column}"' if options.id_column else ""
    return (f"the text column {text}" if text else 'a "text" column (name another with --text-column)') + id
