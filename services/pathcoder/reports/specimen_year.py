"""Judges a result again by the year of its specimen, and by a registry's own list. The gateway knows neither."""

from collections.abc import Sequence
from itertools import product

from pathcoder import registry
from pathcoder.reports.case_finding import COLLECTED_CHANCE
from pathcoder.v1.common_pb2 import Candidate
from pathcoder.v1.gateway_pb2 import CodeReportResponse

_FAINTEST_PAIR = 1e-4


def rejudge(response: CodeReportResponse, date: str, also: Sequence[registry.Codes] = ()) -> None:
    """`date` is 2025-01-06, 2025-01, 2025 or empty."""
    # "unknown" may also mean that the diagnosis itself is in doubt, which no list settles.
    decided = [each for each in response.tumors if each.reportable in ("yes", "no") and (date or also)]
    before = [each.reportable for each in decided]
    for each in decided:
        each.reportable = spelled_reportable(
            collected_chance(each.site.candidates, each.histology.candidates, date, also)
        )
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


def collected_chance(
    sites: Sequence[Candidate], histologies: Sequence[Candidate], date: str = "", also: Sequence[registry.Codes] = ()
) -> float:
    """The chance that a registry collects a tumour, over its likely codes."""
    chances = {True: 0.0, False: 0.0}
    options = ([(each.code, each.probability) for each in candidates] for candidates in (sites, histologies))
    for (site, site_chance), (histology, histology_chance) in product(*options):
        if (chance := site_chance * histology_chance) > _FAINTEST_PAIR:
            chances[registry.reportable(registry.Tumor(site, histology, date=date[:4]), also)] += chance
    return chances[True] / sum(chances.values()) if any(chances.values()) else 0.5


def spelled_reportable(chance: float) -> str:
    """Known only where the likely codes agree on it."""
    return "yes" if chance >= COLLECTED_CHANCE else "no" if 1 - chance >= COLLECTED_CHANCE else "unknown"
