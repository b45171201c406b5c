"""Puts a report's answer together from the models' outputs, and decides whether it needs review."""

from collections.abc import Sequence
from dataclasses import dataclass

from pathcoder.findings import read_findings
from pathcoder.phrase import Phrase
from pathcoder.reports.case_finding import FoundTumor, Opinion, find_case
from pathcoder.reports.primaries import Coded, is_tumor, same_primary
from pathcoder.reports.reportable import reportable
from pathcoder.v1.coder_pb2 import Classification
from pathcoder.v1.common_pb2 import Evidence
from pathcoder.v1.extractor_pb2 import ExtractedTumor, Extraction, Span
from pathcoder.v1.gateway_pb2 import CodeReportRequest, CodeReportResponse, Coding, Finding, Tumor

# A missed cancer is the worst fault, so "no tumour" needs this much confidence whatever the threshold.
_CLEARING_CONFIDENCE = 0.95
# The name of a rare tumour beside a negation is the usual miss, and it still scores above nearly all benign text.
_FAINTEST_MENTION = 0.005
_LEAST_EVIDENCE = 0.1
# A likely side keeps two tumours apart, and only a sure one is given.
_LIKELY_SIDE, _SURE_SIDE = 0.7, 0.9


@dataclass(frozen=True)
class _Candidate:
    extracted: ExtractedTumor
    classification: Classification

    @property
    def coded(self) -> Coded:
        likely = self.classification.paired_site and self.extracted.side_confidence >= _LIKELY_SIDE
        side = self.extracted.side if likely else ""
        return Coded(self.classification.sites[0].code, self.classification.histologies[0].code, side)

    @property
    def confidence(self) -> float:
        return self.classification.confidence * (self.extracted.side_confidence if self.coded.side else 1)


def evidence(text: str, span: Span | Phrase) -> Evidence:
    return Evidence(start=span.start, end=span.end, text=text[span.start : span.end])


def compose(
    request: CodeReportRequest, extraction: Extraction, classifications: Sequence[Classification], keys: Sequence[str]
) -> CodeReportResponse:
    """`keys` names the questions that the extraction's answers belong to."""
    verdict = extraction.verdict
    candidates = [_Candidate(*pair) for pair in zip(extraction.tumors, classifications, strict=True)]
    threshold = (
        request.review_threshold if request.HasField("review_threshold") else classifications[0].review_threshold
    )
    affirmed = candidates[0].extracted.confidence
    primaries, confidence = _primaries(candidates) if max(verdict.tumor, affirmed) > 0.5 else ([], 1 - affirmed)
    confidence *= verdict.tumor if primaries else verdict.benign
    doubts = {
        "no_diagnosis": verdict.no_diagnosis > 0.5,
        "ambiguous_wording": verdict.doubtful > 0.5,
        "unread_diagnoses": extraction.unread_diagnoses,
        "possible_tumor": not primaries and affirmed > _FAINTEST_MENTION,
        "impossible_pair": any(each.classification.impossible for each in primaries),
        "no_evidence": any(
            min(each.extracted.site.confidence, each.extracted.histology.confidence) < _LEAST_EVIDENCE
            for each in primaries
        ),
        "low_confidence": confidence < (threshold if primaries else max(threshold, _CLEARING_CONFIDENCE)),
    }
    case = find_case(request.text, _opinion(extraction, primaries))
    is_cleared = case.category == "not_reportable" and not primaries and confidence >= request.review_threshold
    reasons = [] if is_cleared else [*(reason for reason, holds in doubts.items() if holds), *case.review_reasons]
    return CodeReportResponse(
        id=request.id,
        needs_review=bool(reasons),
        review_reasons=reasons,
        confidence=round(confidence, 4),
        tumors=[
            _tumor(request, each, keys, definite=verdict.tumor > 0.5, sole=len(primaries) == 1) for each in primaries
        ],
        case_finding=case.category,
        case_finding_confidence=case.confidence,
        case_finding_evidence=evidence(request.text, Phrase(*case.evidence, 1)) if case.evidence else None,
    )


def _opinion(extraction: Extraction, primaries: Sequence[_Candidate]) -> Opinion:
    verdict = extraction.verdict
    tumors = [
        FoundTumor((span.start, span.end), each.coded.site, each.coded.histology, _reportable_chance(each))
        for each in primaries
        for span in [each.extracted.histology]
    ]
    return Opinion(
        tumor=verdict.tumor,
        benign=verdict.benign,
        doubtful=verdict.doubtful,
        no_diagnosis=verdict.no_diagnosis,
        tumors=tumors,
        mention=0 if primaries else extraction.tumors[0].confidence,
        unread_diagnoses=extraction.unread_diagnoses,
    )


def _primaries(candidates: Sequence[_Candidate]) -> tuple[list[_Candidate], float]:
    """The separate primaries, and the chance that they are all there are and all coded right."""
    primaries: list[_Candidate] = []
    confidence = 1.0
    for candidate in candidates:
        coded, chance = candidate.coded, candidate.extracted.confidence
        is_main = candidate is candidates[0]
        twin = next((place for place, each in enumerate(primaries) if same_primary(each.coded, coded)), None)
        if twin is not None:
            if chance > 0.5 and coded.behavior > primaries[twin].coded.behavior:
                primaries[twin] = candidate
        elif (is_main or chance > 0.5) and is_tumor(coded.site, coded.histology):
            primaries.append(candidate)
            confidence *= 1 if is_main else chance
        else:
            confidence *= 1 - chance
    for each in primaries:
        confidence *= each.confidence
    return sorted(primaries, key=lambda each: each.coded.behavior != 3), confidence


def _tumor(request: CodeReportRequest, candidate: _Candidate, keys: Sequence[str], definite: bool, sole: bool) -> Tumor:
    text, extracted, coded = request.text, candidate.extracted, candidate.coded
    answers = {
        key: [Phrase(span.start, span.end, span.confidence) for span in answer.spans]
        for key, answer in zip(keys, extracted.answers, strict=False)
    }
    findings = {
        name: Finding(value=value, evidence=evidence(text, phrase), confidence=round(phrase.confidence, 4))
        for name, (value, phrase) in read_findings(text, answers, coded.site, coded.histology, sole_tumor=sole).items()
    }
    if coded.side and extracted.side_confidence >= _SURE_SIDE:
        findings["laterality"] = Finding(
            value=coded.side,
            evidence=evidence(text, extracted.side_phrase),
            confidence=round(extracted.side_confidence, 4),
        )
    return Tumor(
        site=Coding(candidates=candidate.classification.sites, evidence=evidence(text, extracted.site)),
        histology=Coding(candidates=candidate.classification.histologies, evidence=evidence(text, extracted.histology)),
        findings={name: each for name, each in findings.items() if not request.findings or name in request.findings},
        reportable=_reportable(candidate) if definite else "unknown",
    )


def _reportable(candidate: _Candidate) -> str:
    """Known only where the likely codes agree on it."""
    chance = _reportable_chance(candidate)
    if reportable(candidate.coded):
        return "yes" if chance >= 0.8 else "unknown"
    return "no" if chance <= 0.2 else "unknown"


def _reportable_chance(candidate: _Candidate) -> float:
    classification = candidate.classification
    chances = {True: 0.0, False: 0.0}
    for site in classification.sites:
        for histology in classification.histologies:
            chances[reportable(Coded(site.code, histology.code, ""))] += site.probability * histology.probability
    return chances[True] / sum(chances.values())
