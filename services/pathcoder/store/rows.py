"""Between a case's rows and its record and response."""

import json
import re
import sqlite3

import numpy as np
from google.protobuf.json_format import Parse

from pathcoder.dates import iso_date
from pathcoder.readers import Patient, Record
from pathcoder.store.answer import Said
from pathcoder.v1.gateway_pb2 import CodeReportResponse, LabelSynopsisResponse

# What readers put after a file's name, as in "lab.csv:2", "lab.xlsx:Sheet1:2" or "lab.json item 1 entry 3".
_POSITION = re.compile(r"(?:(?<=\.xlsx):[^:/\\]+)?(?::\d+)?(?: (?:item|entry) \d+)*$")


def read_record(row: sqlite3.Row) -> Record:
    source = json.loads(row["source"])
    source |= {"doubts": tuple(source["doubts"]), "patient": Patient(**source["patient"])}
    return Record(row["id"], row["text"], **source)


def read_said(row: sqlite3.Row) -> Said:
    if row["kind"] == "synopsis":
        labelled = Parse(row["said"], LabelSynopsisResponse(), ignore_unknown_fields=True)
        labelled.embedding.extend(np.frombuffer(row["embedding"], "<f4"))
        return labelled
    coded = Parse(row["said"], CodeReportResponse(), ignore_unknown_fields=True)
    coded.case_finding = case_finding(coded)
    return coded


def case_finding(said: Said) -> str:
    """A result from before this field was never screened, so it is reportable or unsure."""
    if isinstance(said, LabelSynopsisResponse):
        return ""
    return said.case_finding or ("reportable" if any(each.reportable == "yes" for each in said.tumors) else "unsure")


def date_of(record: Record) -> str:
    return iso_date(record.collection_date) or iso_date(record.issued)


def source_name(record: Record) -> str:
    """The file or the sender that it came from."""
    return _POSITION.sub("", record.place, count=1).encode(errors="replace").decode()


def describe(connection: sqlite3.Connection, number: int, record: Record) -> None:
    """Fill the columns that follow from the record alone."""
    connection.execute(
        "UPDATE cases SET date = ?, source_name = ?, status = ?, facility = ?, record_number = ? WHERE number = ?",
        (
            date_of(record),
            source_name(record),
            record.status,
            record.patient.facility.encode(errors="replace").decode(),
            record.patient.record_number.encode(errors="replace").decode(),
            number,
        ),
    )
