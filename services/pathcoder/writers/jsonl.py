"""JSON Lines: each response with its proto names, and with false and empty values printed. Or each patient."""

import json
from collections.abc import Mapping
from typing import Any

from google.protobuf.json_format import MessageToDict

from pathcoder.readers import Record
from pathcoder.writers.abstracts import Abstract, Primary, Report, Value
from pathcoder.writers.results import AbstractFormat, Format, Response, report_status

Json = dict[str, Any]


def as_json(response: Response) -> Json:
    fields = MessageToDict(response, preserving_proto_field_name=True, always_print_fields_with_no_presence=True)
    if "error" in fields:
        # With the other fields, a failure would read as "no tumour, no review needed".
        return {"id": response.id} | {name: fields[name] for name in ("error", "report_status") if fields.get(name)}
    for tumor in (*fields.get("tumors", ()), *fields.get("known_cancers", ())):
        tumor["findings"] = dict(sorted(tumor["findings"].items()))
    if "counts" in fields:
        fields["counts"] = dict(sorted(fields["counts"].items()))
    return {"id": response.id, **fields}


def abstract_as_json(abstract: Abstract) -> Json:
    return {
        "mrn": abstract.patient.record_number,
        "facility": abstract.patient.facility,
        "needs_review": abstract.needs_review,
        "review_reasons": abstract.review_reasons,
        "primaries": [_primary(each) for each in abstract.primaries],
        "unplaced": [
            _report(each.report)
            | {"review_reasons": list(each.review_reasons), "cancer": each.cancer and _primary(each.cancer)}
            for each in abstract.unplaced
        ],
    }


def _render(record: Record, response: Response, number: int) -> str:
    status = report_status(record, response)
    return json.dumps(as_json(response) | ({"report_status": status} if status else {})) + "\n"


def _primary(primary: Primary) -> Json:
    codes = {name: getattr(primary, name) for name in ("site", "histology", "laterality", "date_of_diagnosis")}
    return {
        **{name: each and each.value for name, each in codes.items()},
        "site_name": primary.site.name,
        "histology_name": primary.histology.name,
        "needs_review": bool(primary.review_reasons),
        "review_reasons": list(primary.review_reasons),
        "reports": list(dict.fromkeys(each.id for each in primary.reports)),
        "sources": {name: each.report.id for name, each in codes.items() if each},
        "findings": _values(primary.findings),
        "phases": {phase: _values(each) for phase, each in primary.phases.items()},
        "tumors": [{"key": it.key, **_report(it.report), "role": it.role, "rule": it.rule} for it in primary.members],
        "possibly_same_as": [{"key": key, "rule": rule} for key, rule in primary.possibly_same_as.items()],
    }


def _values(values: Mapping[str, Value]) -> Json:
    return {
        name: {"value": each.value, "report": each.report.id}
        | ({"added": [report.id for report in each.added]} if each.added else {})
        for name, each in values.items()
    }


def _report(report: Report) -> Json:
    return {
        "report": report.id,
        "date": report.date or None,
        "case_finding": report.case_finding,
        "procedure": report.procedure,
        "report_status": report.status,
    }


FORMAT = Format(_render)
ABSTRACTS = AbstractFormat(lambda abstract: json.dumps(abstract_as_json(abstract)) + "\n")
