import pytest

import pathcoder
from pathcoder.errors import InputError
from pathcoder.readers import Record
from pathcoder.reports.doubts import add_doubts
from pathcoder.v1.gateway_pb2 import CodeReportResponse, LabelSynopsisResponse


def after(case_finding, **known):
    response = CodeReportResponse(case_finding=case_finding, case_finding_confidence=0.99)
    add_doubts(Record("r", "Skin: scar.", **known), response)
    return response


@pytest.mark.parametrize("known", [{"doubts": ("unread_content",)}, {"status": "cancelled"}])
def test_a_doubted_record_is_never_screened_out(known):
    assert after("not_reportable", **known).case_finding == "unsure"
    assert after("reportable", **known).case_finding == "reportable"
    assert after("reportable", **known).needs_review


def test_a_correction_says_so_and_needs_no_review_for_that():
    response = after("not_reportable", status="corrected")
    assert (response.report_status, response.case_finding) == ("corrected", "not_reportable")
    assert not response.needs_review


def test_a_cancelled_synopsis_needs_review():
    response = LabelSynopsisResponse()
    add_doubts(Record("s", "Blasts: 1%.", status="cancelled"), response)
    assert response.review_reasons == ["cancelled_report"]


def test_a_cancellation_with_no_text_is_an_answer():
    record = Record("r", " ", status="cancelled")
    with pathcoder.load(workers=1) as client:
        for response in (client.code(record), *client.code_many([record])):
            assert not response.HasField("error")
            assert (response.id, response.case_finding, response.report_status) == ("r", "unsure", "cancelled")
            assert response.review_reasons == ["cancelled_report"]
            assert not response.tumors
        with pytest.raises(InputError, match="empty"):
            client.code(Record("r", " ", status="corrected"))
