import pytest

from pathcoder import Record
from pathcoder.registry import Codes
from pathcoder.reports.doubts import add_doubts
from tests.services.writers.samples import result, tumor


@pytest.mark.parametrize(
    ("said", "category", "date", "own", "expected"),
    [
        (("C18.1", "8480/2", None, "yes"), "reportable", "20190304", "", ("no", "unsure", True)),
        (("C18.1", "8480/2", None, "yes"), "reportable", "20190304", "C18.1 8480", ("yes", "reportable", False)),
        (("C18.1", "8480/2", None, "yes"), "reportable", "2023-03", "", ("yes", "reportable", False)),
        (("C18.1", "8480/2", None, "yes"), "reportable", "3/4/2019", "", ("yes", "reportable", False)),
        (("C73.9", "8349/1", None, "no"), "not_reportable", "2019", "", ("yes", "reportable", False)),
        (("C73.9", "8349/1", None, "no"), "unsure", "2019", "", ("yes", "unsure", False)),
        (("C73.9", "8349/1", None, "unknown"), "unsure", "2019", "", ("unknown", "unsure", False)),
        (("C44.3", "8090/3", None, "no"), "not_reportable", "", "C44 8090", ("yes", "reportable", False)),
        (("C44.3", "8090/3", None, "no"), "not_reportable", "2019", "", ("no", "not_reportable", False)),
    ],
)
def test_a_tumour_is_judged_by_its_specimens_year_and_no_case_is_cleared(said, category, date, own, expected):
    record, response = result("a", tumor(*said), date=date, case_finding=category)
    add_doubts(record, response, [Codes(own)] if own else [])
    assert (response.tumors[0].reportable, response.case_finding, response.needs_review) == expected


def test_a_report_whose_likely_codes_part_ways_is_no_longer_cleared():
    record, response = result("a", tumor("C44.3", "8090/3", reportable="no"), case_finding="not_reportable")
    response.tumors[0].histology.candidates.add(code="8070/3", probability=0.5)
    add_doubts(record, response, [Codes("C44 8070")])
    assert (response.tumors[0].reportable, response.case_finding, response.needs_review) == ("unknown", "unsure", True)


def test_the_client_takes_a_registrys_own_codes(local):
    record = Record("a", "Skin of nose, shave biopsy: basal cell carcinoma.")
    (collected,) = local.code_many([record], reportable_codes=[Codes("C44 8090-8110")])
    assert (local.code(record).tumors[0].reportable, collected.tumors[0].reportable) == ("no", "yes")
    assert collected.case_finding != "not_reportable"
