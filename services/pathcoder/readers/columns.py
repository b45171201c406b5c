"""Finds the text, id and patient columns of a table by their usual names, and turns its rows into records."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from pathcoder.readers import sections
from pathcoder.readers.record import (
    CANCELLED,
    CORRECTED,
    NO_DIAGNOSIS,
    PRELIMINARY,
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
    sections.ADDENDUM: "addendum addenda textpathsuppreportsaddenda",
}
_SECTION_OF = {name: section for section, names in _SECTIONS.items() for name in names.split()}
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
    id: int | None
    patient: Mapping[str, int]
    report: Mapping[str, int]

    def record(self, cells: Sequence[str], place: str, doubts: tuple[str, ...] = ()) -> Record:
        cells = [*cells, *[""] * (len(self.names) - len(cells))]
        id = self.id_in(cells) or place
        if len(self.text) == 1:
            text = cells[self.text[0]]
        else:
            entries = [self._entry(column, cells[column]) for column in self.text]
            text = sections.render(entries)
            # Columns that never held a diagnosis, such as a synopsis's, lack nothing.
            if sections.is_background(entries) and any(each.section == sections.DIAGNOSIS for each in entries):
                doubts += (NO_DIAGNOSIS,)
        about = {name: cells[column].strip() for name, column in self.report.items()}
        stated = about.get("status", "").lower()
        status = next((name for name, words in _STATUSES.items() if words.search(stated)), "")
        if status == PRELIMINARY:
            status, doubts = "", (*doubts, PRELIMINARY)
        if not text.strip():
            if status != CANCELLED:
                return Record.unreadable(place, EMPTY_TEXT, id)
            text, doubts = "", ()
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
        )

    def id_in(self, cells: Sequence[str]) -> str:
        return cells[self.id].strip() if self.id is not None and self.id < len(cells) else ""

    def is_filler(self, cells: Sequence[str]) -> bool:
        """Whether a row is empty, or repeats the header."""
        filled = [cell for cell in cells if cell.strip()]
        return not filled or (key(filled[0]) in self.keys and list(map(key, filled)) == list(filter(None, self.keys)))

    def _entry(self, column: int, text: str) -> Entry:
        name = self.keys[column]
        section = sections.WHOLE if name in _TEXT.split() else _SECTION_OF.get(name, "")
        return Entry(text, section, "" if section else self.names[column].strip())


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
    if asked:
        text = [keys.index(each) for each in asked]
    elif (whole := first(_TEXT)) is not None:
        # Some exports spread a long report over several columns of one name.
        text = [column for column, name in enumerate(keys) if name == keys[whole]]
    elif first(_SECTIONS[sections.DIAGNOSIS]) is not None:
        text = [column for column, name in enumerate(keys) if name in _SECTION_OF]
    else:
        return None
    patient, report = (
        {name: column for name, wanted in each.items() if (column := first(wanted)) is not None}
        for each in (_PATIENT, _REPORT)
    )
    return Columns(names, keys, tuple(text), patient.get("record_number") if id is None else id, patient, report)


def best_header(rows: Iterable[Sequence[str]], options: Options) -> tuple[int, Columns]:
    """The place of the header among some rows. A title such as "Report" loses to the wider row below it."""
    found = [(place, columns) for place, row in enumerate(rows) if (columns := columns_of(tuple(row), options))]
    if not found:
        raise UnreadableError(f"has no header row with {_wanted(options)}")
    return max(found, key=lambda each: (each[1].id is not None, sum(map(bool, each[1].keys))))


def looks_like_header(start: str, options: Options) -> bool:
    """Whether input with no telling name is a table. The word "Diagnosis" alone may open a report."""
    line = next(iter(start.lstrip().splitlines()), "")
    columns = columns_of(tuple(re.split(f"[{SEPARATORS}]", line)), options)
    return columns is not None and (columns.id is not None or bool(options.text_columns) or "text" in columns.keys)


def row_record(row: Mapping[str, object], place: str, options: Options) -> Record:
    """The record of a JSON object or a Parquet row."""
    columns = columns_of(tuple(row), options)
    values = list(row.values())
    cells = [each if isinstance(each, str) else "" for each in values]
    if columns is None or not any(isinstance(values[column], str) for column in columns.text):
        id = row.get(options.id_column or "id")
        return Record.unreadable(place, f"has no string in {_wanted(options)}", id if isinstance(id, str) else "")
    if columns.id is not None and not isinstance(values[columns.id], str | None):
        return Record.unreadable(place, 'has an "id" that is neither a string nor a number')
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
