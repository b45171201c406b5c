"""What a reviewer says of a case, and how that relates to a model's response."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from pathcoder.phrase import Span
from pathcoder.v1.common_pb2 import Candidate, Evidence
from pathcoder.v1.gateway_pb2 import CodeReportResponse, Coding, Finding, Label, LabelSynopsisResponse, Tumor

Kind = Literal["report", "synopsis"]
Said = CodeReportResponse | LabelSynopsisResponse

KINDS: tuple[Kind, ...] = ("report", "synopsis")
AXES = ("site", "histology")


@dataclass(frozen=True)
class TumorAnswer:
    site: str = ""
    site_name: str = ""
    histology: str = ""
    histology_name: str = ""
    findings: dict[str, str] = field(default_factory=dict)
    # By "site", "histology" or a finding's name.
    evidence: dict[str, Span] = field(default_factory=dict)
    # "yes" or "no". In a draft it may be empty, and then follows from the codes.
    reportable: str = ""
    # Its place among the model's tumours. None for one that the reviewer added.
    origin: int | None = None


@dataclass(frozen=True)
class Answer:
    """A report's tumours or a synopsis's labels. Its JSON is part of the database's format."""

    tumors: tuple[TumorAnswer, ...] = ()
    labels: tuple[str, ...] = ()

    @classmethod
    def suggested(cls, said: Said) -> "Answer":
        if isinstance(said, LabelSynopsisResponse):
            return cls(labels=tuple(sorted(each.name for each in said.labels)))
        return cls(tuple(_suggested(tumor, place) for place, tumor in enumerate(said.tumors)))

    @classmethod
    def from_json(cls, content: str) -> "Answer":
        fields: dict[str, Any] = json.loads(content)
        for tumor in fields["tumors"]:
            tumor["evidence"] = {name: tuple(span) for name, span in tumor["evidence"].items()}
        return cls(tuple(TumorAnswer(**each) for each in fields["tumors"]), tuple(fields["labels"]))

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @property
    def terms(self) -> tuple[str, ...]:
        return (*self.labels, *(code for each in self.tumors for code in (each.site, each.histology)))

    def corrects(self, said: Said) -> bool:
        """Whether a code, finding or label differs. Other evidence alone is no correction."""
        model = Answer.suggested(said)
        return self.terms != model.terms or [t.findings for t in self.tumors] != [t.findings for t in model.tumors]

    def as_response(self, said: Said, text: str) -> Said:
        """In the shape of the model's response, so that every writer takes it."""
        version = f"{said.model_version}+reviewed"
        if isinstance(said, LabelSynopsisResponse):
            labels = [Label(name=name, probability=1) for name in self.labels]
            return LabelSynopsisResponse(id=said.id, model_version=version, labels=labels)
        tumors = [_message(each, text) for each in self.tumors]
        is_case = any(each.reportable == "yes" for each in tumors)
        is_known = not is_case and said.case_finding == "known_cancer"
        return CodeReportResponse(
            id=said.id,
            model_version=version,
            confidence=1,
            tumors=tumors,
            case_finding="reportable" if is_case else "known_cancer" if is_known else "not_reportable",
            case_finding_confidence=1,
            known_cancers=said.known_cancers if is_known else (),
            procedure=said.procedure,
            report_status=said.report_status,
        )


def _suggested(tumor: Tumor, place: int) -> TumorAnswer:
    site, histology = tumor.site.candidates[0], tumor.histology.candidates[0]
    findings = dict(sorted(tumor.findings.items()))
    phrases = {"site": tumor.site.evidence, "histology": tumor.histology.evidence}
    phrases |= {name: each.evidence for name, each in findings.items()}
    return TumorAnswer(
        site.code,
        site.name,
        histology.code,
        histology.name,
        {name: each.value for name, each in findings.items()},
        {name: (each.start, each.end) for name, each in phrases.items() if each.start < each.end},
        origin=place,
    )


def _message(tumor: TumorAnswer, text: str) -> Tumor:
    phrases = {
        name: Evidence(start=start, end=end, text=text[start:end]) for name, (start, end) in tumor.evidence.items()
    }

    def coding(axis: str, code: str, name: str) -> Coding:
        return Coding(candidates=[Candidate(code=code, name=name, probability=1)], evidence=phrases.get(axis, {}))

    return Tumor(
        site=coding("site", tumor.site, tumor.site_name),
        histology=coding("histology", tumor.histology, tumor.histology_name),
        findings={
            name: Finding(value=value, evidence=phrases.get(name, {}), confidence=1)
            for name, value in tumor.findings.items()
        },
        reportable=tumor.reportable,
    )
