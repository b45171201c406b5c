"""A patient's reports and primaries, and the overruling of the rules that grouped them."""

from collections.abc import Sequence

from flask import Flask, abort, render_template, request, url_for
from flask.typing import ResponseReturnValue as Reply

from pathcoder.dates import iso_date
from pathcoder.patients import Abstract, Primary, Report
from pathcoder.patients.sorting import has_record_number
from pathcoder.review import arguments
from pathcoder.store.patients import Patients
from pathcoder.store.store import Case, ConflictError, Store
from pathcoder.store.worklist import WorkList
from pathcoder.v1.gateway_pb2 import CodeReportResponse
from pathcoder.writers.diagnoses import Diagnosis, diagnoses_of, report_of


class PatientPage:
    """A patient is addressed by one of their cases, so that no record number goes into the browser's history."""

    def __init__(self, app: Flask, store: Store, work: WorkList, reviewer: str) -> None:
        self._store, self._work, self._reviewer, self._patients = store, work, reviewer, Patients(store)
        app.get(f"{arguments.CASE}/patient")(self.patient)
        for step in (self.overrule, self.follow_rules):
            app.post(f"{arguments.CASE}/{step.__name__}")(step)

    def patient(self, number: int) -> Reply:
        case, cases = self._cases(number)
        abstracts = self._patients.abstracts(cases)
        numbers: dict[Report, int] = {}
        tumors: dict[str, Diagnosis] = {}
        for each in cases:
            record, said = each.result
            assert isinstance(said, CodeReportResponse)
            report = report_of(record, said)
            numbers[report] = each.number
            tumors |= {diagnosis.key: diagnosis for diagnosis in diagnoses_of(record, said, report)}
        return render_template(
            "patient.html",
            kind="report",
            case=case,
            cases=cases,
            is_linked=has_record_number(case.record.patient),
            birth_date=iso_date(case.record.patient.birth_date) or case.record.patient.birth_date,
            abstracts=abstracts,
            primaries=[primary for each in abstracts for primary in each.primaries],
            numbers=numbers,
            tumors=tumors,
            is_overruled=bool(self._patients.overrulings(cases)),
            totals=self._work.totals("report"),
        )

    def overrule(self, number: int) -> Reply:
        """Puts the tumour `key` in the primary that has the tumour `joins`, or with none, in a primary of its own."""
        groups = _groups(self._patients.abstracts(self._cases(number)[1]))
        by_key = {member.key: group for group in groups for member in group.members if member.key}
        key, joins = request.form["key"], request.form["joins"]
        if key not in by_key or (joins and joins not in by_key):
            raise ConflictError("this patient's reports have changed since you opened the page; reload it")
        joined = by_key[joins] if joins else None
        others = [member for group in groups if group is not joined for member in group.members]
        self._patients.move(key, joined.members if joined else (), others, self._reviewer)
        return {"next": url_for("patient", number=number, **arguments.kept())}

    def follow_rules(self, number: int) -> Reply:
        self._patients.follow_rules(self._cases(number)[1])
        return {"next": url_for("patient", number=number, **arguments.kept())}

    def _cases(self, number: int) -> tuple[Case, list[Case]]:
        case = self._store.case(number)
        if case.kind != "report":
            abort(404)
        return case, self._patients.cases_of(case)


def _groups(abstracts: Sequence[Abstract]) -> list[Primary]:
    named = [each.cancer for abstract in abstracts for each in abstract.unplaced if each.cancer]
    return [*(primary for abstract in abstracts for primary in abstract.primaries), *named]
