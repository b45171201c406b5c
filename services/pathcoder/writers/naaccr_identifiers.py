"""The NAACCR items that come from the messages, and not from the reports' text."""

import re
from collections.abc import Sequence

from pathcoder.dates import iso_date
from pathcoder.readers import Patient
from pathcoder.writers.abstracts import Report, has_address
from pathcoder.writers.demographics import demographic_code
from pathcoder.writers.table import printable

_REPORT_SLOTS = _RACE_SLOTS = 5
_NO_FURTHER_RACE = "88"
_REPORT_TYPES = {"biopsy": "01", "resection": "01", "cytology": "02", "autopsy": "05"}


class Identifiers:
    """A value that does not fit its item is never cut: it becomes a remark."""

    def __init__(self) -> None:
        self.items: dict[str, str] = {}
        self.remarks: list[str] = []

    def add_person(self, patient: Patient) -> None:
        self._add("nameLast", patient.last_name, ".{,40}")
        self._add("nameFirst", patient.first_name, ".{,40}")
        self._add("dateOfBirth", patient.birth_date, ".+", iso_date(patient.birth_date).replace("-", ""))
        number = patient.social_security_number
        self._add("socialSecurityNumber", number, "[0-9]{9}", re.sub("[- ]", "", number))
        self._add("sexAssignedAtBirth", patient.sex, ".", demographic_code("sex", patient.sex))
        races = self._coded("race", patient.race)[:_RACE_SLOTS]
        if races:
            # The manual puts any other race before white.
            races = sorted(races, key=lambda code: code == "01") + [_NO_FURTHER_RACE] * (_RACE_SLOTS - len(races))
            self.items |= {f"race{number}": code for number, code in enumerate(races, 1)}
        if origins := self._coded("hispanic_origin", patient.hispanic_origin):
            self.items["spanishHispanicOrigin"] = min(origins, key=lambda code: code in "06")
        self._add_address("addrCurrent", patient)

    def add_reports(self, reports: Sequence[Report], preferred: Sequence[Report] = ()) -> None:
        """`reports` are oldest first. Where there are more than NAACCR has items for, `preferred` get them."""
        patient = reports[0].patient
        self._add("medicalRecordNumber", patient.record_number, ".{,15}")
        self._add("reportingFacility", patient.facility, ".{,10}")
        self._add_address("addrAtDx", next((each.patient for each in reports if has_address(each.patient)), patient))
        numbers = list({each.id: each for each in reports}.values())
        ranked = dict.fromkeys(each.id for each in (reports[0], *preferred, *numbers))
        chosen = list(ranked)[:_REPORT_SLOTS]
        for slot, report in enumerate((each for each in numbers if each.id in chosen), 1):
            self._add(f"pathReportNumber{slot}", report.id if report.has_number else "", ".{,20}")
            self._add(f"pathDateSpecCollect{slot}", report.date or report.unread_date, ".+", report.date)
            self.items[f"pathReportType{slot}"] = _REPORT_TYPES.get(report.procedure, "")
            if not report.has_number:
                self.remarks.append(f"Read from {report.id}.")
        if others := [each.id for each in numbers if each.id not in chosen]:
            self.remarks.append(f"Other reports: {', '.join(others)}.")
        if patient.reference and not patient.record_number:
            self.remarks.append(f"The patient is {patient.reference}.")

    def _add_address(self, prefix: str, patient: Patient) -> None:
        self._add(f"{prefix}NoStreet", patient.street, ".{,60}")
        self._add(f"{prefix}City", patient.city, ".{,50}")
        self._add(f"{prefix}State", patient.state, "[A-Z]{2}", patient.state.upper())
        self._add(f"{prefix}PostalCode", patient.postal_code, ".{,9}", re.sub("[- ]", "", patient.postal_code))
        country = demographic_code("country", patient.country) or patient.country.upper()
        self._add(f"{prefix}Country", patient.country, "[A-Z]{3}", country)

    def _coded(self, kind: str, given: str) -> list[str]:
        codes = {each: demographic_code(kind, each) for each in given.split(";") if each.strip()}
        self.remarks += [f"{kind} was given as {each}." for each, code in codes.items() if not code]
        return list(dict.fromkeys(filter(None, codes.values())))

    def _add(self, item: str, given: str, shape: str, spelled: str | None = None) -> None:
        spelled = printable(given if spelled is None else spelled)
        if spelled and re.fullmatch(shape, spelled):
            self.items[item] = spelled
        elif given.strip():
            self.remarks.append(f"{item} was given as {given}.")
