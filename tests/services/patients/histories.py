"""Builds one patient's results, and links them."""

import io
from dataclasses import replace

from pathcoder.patients import link, write_patients
from pathcoder.writers.jsonl import abstract_as_json
from tests.services.writers import samples

PATIENT = replace(samples.PATIENT, facility="GENERAL", sex="F")


def report(id, date, procedure, *tumors, known=(), patient=PATIENT, **fields):
    kind = "reportable" if tumors else "known_cancer" if known else "not_reportable"
    fields = {"case_finding": kind, "procedure": procedure, "known_cancers": known} | fields
    return samples.result(id, *tumors, patient=patient, date=date, **fields)


def linked(*results, overrulings=()):
    return [abstract_as_json(each) for each in link(results, overrulings)]


def primaries(*results, overrulings=()):
    (patient,) = linked(*results, overrulings=overrulings)
    return patient["primaries"]


def written(format, results):
    write_patients(link(results), output := io.StringIO(), format)
    return output.getvalue()
