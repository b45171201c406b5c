"""Guards the shipped bundle, on model-written cases that it was not trained on."""

import pathcoder
from pathcoder_training.reports.agreement import development_cases


def test_the_development_cases_keep_their_floors():
    cases = development_cases()[::2]
    with pathcoder.load() as client:
        rows = [(case, each) for case, each in zip(cases, client.code_many(case.text for case in cases), strict=True)]
    passed = [case.is_met_by(each) for case, each in rows if not each.needs_review]
    assert sum(case.is_met_by(each) for case, each in rows) >= 0.93 * len(rows)
    assert len(passed) >= 0.4 * len(rows)
    assert sum(passed) >= 0.975 * len(passed)
    for case, each in rows:
        assert each.tumors or each.needs_review or not case.tumors, case.text
        assert each.case_finding != "not_reportable" or case.kind != "known", case.text
