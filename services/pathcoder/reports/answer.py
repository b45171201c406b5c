"""Puts a report's answer together from the models' outputs, and decides whether it needs review."""

from collections.abc import Sequence

from pathcoder.findings.declaration import DECLARATIONS
from pathcoder.phrase import Span as Offsets
from pathcoder.reports.case_finding import FoundTumor, Opinion, find_case
from pathcoder.reports.primaries import Candidate, Primaries, separate
from pathcoder.reports.sides import OPPOSITE, is_on_other_side
from pathcoder.reports.specimen_year import collected_chance, spelled_reportable
from pathcoder.v1.coder_pb2 import Classification
from pathcoder.v1.common_pb2 import Evidence
from pathcoder.v1.extractor_pb2 import Extraction, Span
from pathcoder.v1.gateway_pb2 import CodeReportRequest, CodeReportResponse, Coding, Finding, Tumor

# Where the term screen does not clear a report too, "no tumour" needs this much confidence whatever the threshold.
_CLEARING_CONFIDENCE = 0.95
# The name of a rare tumour beside a negation is the usual miss, and it still scores above nearly all benign text.
_FAINTEST_MENTION = 0.005
_LEAST_EVIDENCE = 0.1
_SURE_SIDE = 0.9
_TALLIES = [name for name, each in DECLARATIONS.items() if each.kind == "tally"]


def evidence(text: str, span: Span | Offsets) -> Evidence:
    start, end = span if isinstance(span, tuple) else (span.start, span.end)
    return Evidence(start=start, end=end, text=text[start:end])


def compose(
    request: CodeReportRequest, extraction: Extraction, classifications: Sequence[Classification]
) -> CodeReportResponse:
    verdict = extraction.verdict
    candidates = [Candidate(*pair) for pair in zip(extraction.tumors, classifications, strict=True)]
    threshold = (
        request.review_threshold if request.HasField("review_threshold") else classifications[0].review_threshold
    )
    affirmed = candidates[0].extracted.confidence
    primaries = separate(candidates) if max(verdict.tumor, affirmed) > 0.5 else Primaries(confidence=1 - affirmed)
    tumors = primaries.tumors
    confidence = primaries.confidence * (verdict.tumor if tumors else verdict.benign + verdict.known_cancer)
    # The extractor gives the cancer that a report names in place of the main tumour.
    named = candidates[:1] if not tumors and verdict.known_cancer > verdict.benign else []
    collected = [_collected(each) for each in tumors]
    case = find_case(request.text, _opinion(extraction, tumors, collected, named))
    known = named if case.category == "known_cancer" else []
    answered = [
        _tumor(request, each, spelled_reportable(chance) if verdict.tumor > 0.5 else "unknown")
        for each, chance in zip(tumors, collected, strict=True)
    ]
    _keep_tallies_apart(answered)
    # A correction quotes the side that it corrects, and needs review anyway.
    checked = () if "correction" in case.review_reasons else zip(answered, tumors, strict=True)
    two_sided = [answer for answer, each in checked if _has_other_side(request.text, each, tumors)]
    for each in two_sided:
        each.findings.pop("laterality", None)
    doubts = {
        "no_diagnosis": verdict.no_diagnosis > 0.5,
        "ambiguous_wording": verdict.doubtful > 0.5,
        "unread_diagnoses": extraction.unread_diagnoses,
        "possible_tumor": not tumors and affirmed > _FAINTEST_MENTION,
        "impossible_pair": any(each.classification.impossible for each in tumors),
        "no_evidence": any(
            min(each.extracted.site.confidence, each.extracted.histology.confidence) < _LEAST_EVIDENCE
            for each in tumors
        ),
        "evidence_conflict": any(each.classification.contradicts_phrases for each in tumors),
        "side_conflict": bool(two_sided),
        "unsure_primaries": primaries.unsettled,
        "low_confidence": confidence < (threshold if tumors else max(threshold, _CLEARING_CONFIDENCE))
        or any(each.confidence < threshold for each in known),
    }
    is_cleared = case.category == "not_reportable" and not tumors and confidence >= request.review_threshold
    reasons = [] if is_cleared else [*(reason for reason, holds in doubts.items() if holds), *case.review_reasons]
    return CodeReportResponse(
        id=request.id,
        needs_review=bool(reasons),
        review_reasons=reasons,
        confidence=round(confidence, 4),
        tumors=answered,
        known_cancers=[_tumor(request, each, spelled_reportable(_collected(each))) for each in known],
        case_finding=case.category,
        case_finding_confidence=case.confidence,
        case_finding_evidence=evidence(request.text, case.evidence) if case.evidence else None,
        procedure=extraction.procedure,
    )


def _opinion(
    extraction: Extraction, tumors: Sequence[Candidate], collected: Sequence[float], named: Sequence[Candidate]
) -> Opinion:
    def name(candidate: Candidate) -> Offsets:
        return candidate.extracted.histology.start, candidate.extracted.histology.end

    verdict = extraction.verdict
    return Opinion(
        tumor=verdict.tumor,
        benign=verdict.benign,
        doubtful=verdict.doubtful,
        no_diagnosis=verdict.no_diagnosis,
        known_cancer=verdict.known_cancer,
        tumors=[
            FoundTumor(name(each), each.coded.site, each.coded.histology, chance)
            for each, chance in zip(tumors, collected, strict=True)
        ],
        mention=0 if tumors else extraction.tumors[0].confidence,
        unread_diagnoses=extraction.unread_diagnoses,
        known_cancer_span=name(named[0]) if named else None,
    )


def _tumor(request: CodeReportRequest, candidate: Candidate, reportable: str) -> Tumor:
    text, extracted = request.text, candidate.extracted
    findings = _findings(text, candidate)
    return Tumor(
        site=Coding(candidates=candidate.classification.sites, evidence=evidence(text, extracted.site)),
        histology=Coding(candidates=candidate.classification.histologies, evidence=evidence(text, extracted.histology)),
        findings={name: each for name, each in findings.items() if not request.findings or name in request.findings},
        reportable=reportable,
    )


def _findings(text: str, candidate: Candidate) -> dict[str, Finding]:
    extracted, coded = candidate.extracted, candidate.coded
    findings = {
        name: Finding(value=each.value, evidence=evidence(text, each.span), confidence=round(each.span.confidence, 4))
        for name, each in extracted.findings.items()
        if DECLARATIONS[name].applies_to(coded.site, coded.histology)
    }
    for name, each in list(findings.items()):
        # One of the two is wrong, and nothing says which.
        if (whole := DECLARATIONS[name].at_most) in findings and float(each.value) > float(findings[whole].value):
            del findings[name], findings[whole]
    if coded.laterality and extracted.side_confidence >= _SURE_SIDE:
        findings["laterality"] = Finding(
            value=coded.laterality,
            evidence=evidence(text, extracted.side_phrase),
            confidence=round(extracted.side_confidence, 4),
        )
    return findings


def _has_other_side(text: str, candidate: Candidate, tumors: Sequence[Candidate]) -> bool:
    """The side may be wrong, the tumour bilateral, or a second primary lost."""
    side, organ = candidate.coded.laterality or "", candidate.coded.site[:3]
    if any((each.coded.site[:3], each.coded.laterality) == (organ, OPPOSITE.get(side, "")) for each in tumors):
        return False
    site, histology = (
        text[each.start : each.end] for each in (candidate.extracted.site, candidate.extracted.histology)
    )
    return is_on_other_side(text, side, site, histology)


def _keep_tallies_apart(tumors: Sequence[Tumor]) -> None:
    """One count of nodes is one tumour's. Where two claim it, the surer keeps it."""
    for name in _TALLIES if len(tumors) > 1 else ():
        claims = sorted((each for each in tumors if name in each.findings), key=lambda t: -t.findings[name].confidence)
        taken: list[Offsets] = []
        for each in claims:
            start, end = each.findings[name].evidence.start, each.findings[name].evidence.end
            if any(start < other[1] and other[0] < end for other in taken):
                del each.findings[name]
            taken.append((start, end))


def _collected(candidate: Candidate) -> float:
    return collected_chance(candidate.classification.sites, candidate.classification.histologies)
