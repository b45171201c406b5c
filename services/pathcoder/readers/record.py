"""What every reader gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

# Why a record's result needs review, whatever the model makes of its text.
CHECKLIST = "printed_checklist"
NO_DIAGNOSIS = "no_diagnosis"
POOR_SCAN = "poor_scan"
PRELIMINARY = "preliminary_report"
TRUNCATED = "possibly_truncated"
UNREAD = "unread_content"

CORRECTED = "corrected"
CANCELLED = "cancelled"


@dataclass(frozen=True)
class Patient:
    """Identifiers as the input spelled them. They go to registry output, and never to a model."""

    record_number: str = ""
    social_security_number: str = ""
    last_name: str = ""
    first_name: str = ""
    birth_date: str = ""
    # A FHIR report's `subject`.
    reference: str = ""
    # Who assigns the record number. Two facilities may give one number to different people.
    facility: str = ""
    # Such as "F" or "female".
    sex: str = ""
    # Each is the CDC's code, such as "2106-3", where one was sent, or else the wording. Several are joined by ";".
    race: str = ""
    hispanic_origin: str = ""
    street: str = ""
    city: str = ""
    state: str = ""
    postal_code: str = ""
    country: str = ""


@dataclass(frozen=True)
class Record:
    """One report or synopsis. One that could not be read has an `error`, which never quotes it, and no text.

    A cancelled report may have neither.
    """

    id: str
    text: str = ""
    error: str = ""
    # Its file and position.
    place: str = field(default="", compare=False)
    doubts: tuple[str, ...] = ()
    patient: Patient = field(default=Patient(), repr=False)
    collection_date: str = ""
    # "corrected" or "cancelled", where its message says so.
    status: str = ""
    # When this version of the report was issued, as HL7 (20250106093000-0500) or ISO 8601 spells it.
    issued: str = ""
    # The other columns of its row, by `columns.key` of their names. A list is spelled as JSON.
    fields: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)
    # The headings of its row's dates, by the name of the attribute that each fills.
    date_columns: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def unreadable(cls, place: str, reason: object, id: str = "") -> "Record":
        """A record that could not be read. `place` is its file and position, and stands in for a missing id."""
        return cls(id or place, error=f"{place} {reason}", place=place)

    @property
    def given_id(self) -> str:
        """Empty where the input had no id, and its place stands in."""
        return "" if self.id == self.place else self.id


class Extracted(NamedTuple):
    """A text, and the doubts about it."""

    text: str
    doubts: tuple[str, ...] = ()

    @classmethod
    def joined(cls, pieces: Sequence["Extracted"]) -> "Extracted":
        doubts = {doubt for each in pieces for doubt in each.doubts}
        return cls("\n".join(each.text for each in pieces if each.text), tuple(sorted(doubts)))


class UnreadableError(Exception):
    """Why something cannot be read, worded to follow its name. It never quotes the content."""
