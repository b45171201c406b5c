"""Judges a result again by the year of its specimen, and by a registry's own list. The gateway knows neither."""

from collections.abc import Sequence

from pathcoder import registry
from pathcoder.reports.case_finding import COLLECTED_CHANCE
from pathcoder.v1.gateway_pb2 import CodeReportResponse, Tumor


def rejudge(response: CodeReportResponse, date: str, also: Sequence[registry.Codes] = ()) -> None:
    """`date` is 2025-01-06, 2025-01, 2025 or empty."""
    # "unknown" may also mean that the diagnosis itself is in doubt, which no list settles.
    decided = [each for each in response.tumors if each.reportable in ("yes", "no") and (date or also)]
    before = [each.reportable for each in decided]
    for each in decided:
        each.reportable = _reportable(each, date, also)
    if before == [each.reportable for each in decided]:
        return
    collected = next((each for each in response.tumors if each.reportable == "yes"), None)
    if collected and response.case_finding == "not_reportable":
        response.case_finding = "reportable"
        response.case_finding_evidence.CopyFrom(collected.histology.evidence)
    elif not collected and response.case_finding in ("reportable", "not_reportable"):
        # The term screen found a cancer here, or the codes now disagree. One witness alone clears nothing.
        response.case_finding = "unsure"
        response.case_finding_confidence = round(1 - response.case_finding_confidence, 4)
        response.needs_review = True
        response.review_reasons.append("reportability_unknown" if "yes" not in before else "not_collected_that_year")


def _reportable(tumor: Tumor, date: str, also: Sequence[registry.Codes]) -> str:
    """Known only where the likely codes agree on it."""
    chances = {True: 0.0, False: 0.0}
    for site in tumor.site.candidates:
        for histology in tumor.histology.candidates:
            is_collected = registry.reportable(registry.Tumor(site.code, histology.code, date=date[:4]), also)
            chances[is_collected] += site.probability * histology.probability
    agreed = max(chances, key=chances.__getitem__)
    if chances[agreed] < COLLECTED_CHANCE * sum(chances.values()):
        return "unknown"
    return "yes" if agreed else "no"
