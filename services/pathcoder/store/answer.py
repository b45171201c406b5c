"""What a reviewer says of a case, and how that relates to a model's response."""

import json
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

from pathcoder.phrase import Span
from pathcoder.v1.common_pb2 import Candidate, Evidence
from pathcoder.v1.gateway_pb2 import CodeReportResponse, Coding, Finding, Label, LabelSynopsisResponse, Tumor

Kind = Literal["report", "synopsis"]
Said = CodeReportResponse | LabelSynopsisResponse

KINDS: tuple[Kind, ...] = ("report", "synopsis")
AXES = ("site", "histology")
CASE_FINDINGS = {
    "reportable": "Reportable",
    "known_cancer": "Known cancer",
    "not_reportable": "Not reportable",
    "unsure": "Unsure",
}
PROCEDURES = ("resection", "biopsy", "cytology", "autopsy", "other")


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
    # Its place among the model's tumours and then its known cancers. None for one that the reviewer added.
    origin: int | None = None
    # Whether the report only names it, and does not diagnose it.
    known: bool = False


@dataclass(frozen=True)
class Answer:
    """A report's tumours or a synopsis's labels. Its JSON is part of the database's format."""

    tumors: tuple[TumorAnswer, ...] = ()
    labels: tuple[str, ...] = ()
    # What holds where the tumours do not settle it. `finding` is the outcome.
    case_finding: str = ""
    # None in a decision from before this field, which leaves the model's.
    procedure: str | None = None

    @classmethod
    def suggested(cls, said: Said) -> "Answer":
        if isinstance(said, LabelSynopsisResponse):
            return cls(labels=tuple(sorted(each.name for each in said.labels)))
        listed = enumerate([*said.tumors, *said.known_cancers])
        tumors = tuple(_suggested(tumor, place, place >= len(said.tumors)) for place, tumor in listed)
        # Only a person clears what the model did not.
        finding = "unsure" if said.case_finding == "reportable" and not tumors else said.case_finding
        return cls(tumors, case_finding="" if finding == "reportable" else finding, procedure=said.procedure)

    @classmethod
    def from_json(cls, content: str) -> "Answer":
        fields: dict[str, Any] = json.loads(content)
        for tumor in fields["tumors"]:
            tumor["evidence"] = {name: tuple(span) for name, span in tumor["evidence"].items()}
        tumors = tuple(TumorAnswer(**each) for each in fields.pop("tumors"))
        return cls(tumors, tuple(fields.pop("labels")), **fields)

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @property
    def terms(self) -> tuple[str, ...]:
        return (*self.labels, *(code for each in self.tumors for code in (each.site, each.histology)))

    @property
    def diagnosed(self) -> list[TumorAnswer]:
        return [each for each in self.tumors if not each.known]

    @property
    def settled_finding(self) -> str:
        """The case finding that the tumours leave no doubt of, if any."""
        collected = {each.known for each in self.tumors if each.reportable != "no"}
        return "reportable" if False in collected else "known_cancer" if collected else ""

    @property
    def finding(self) -> str:
        return self.settled_finding or self.case_finding or "not_reportable"

    def corrects(self, said: Said) -> bool:
        """Whether anything that is exported differs. Other evidence alone is no correction."""
        model = Answer.suggested(said)
        if self.terms != model.terms or self.finding != model.finding or self.procedure not in (None, model.procedure):
            return True
        return any(
            (own.findings, own.known) != (its.findings, its.known) or its.reportable not in ("", own.reportable)
            for own, its in zip(self.tumors, model.tumors, strict=True)
        )

    def without_stale_evidence(self, said: Said) -> "Answer":
        """A decision from before `procedure` kept the model's phrase for a code that the reviewer had changed."""
        model = dict(enumerate(Answer.suggested(said).tumors if self.procedure is None else ()))

        def mended(tumor: TumorAnswer) -> TumorAnswer:
            if tumor.origin is None or not (its := model.get(tumor.origin)):
                return tumor
            stale = {(axis, its.evidence.get(axis)) for axis in AXES if getattr(tumor, axis) != getattr(its, axis)}
            return replace(tumor, evidence=dict(each for each in tumor.evidence.items() if each not in stale))

        return replace(self, tumors=tuple(map(mended, self.tumors)))

    def as_response(self, said: Said, text: str) -> Said:
        """In the shape of the model's response, so that every writer takes it."""
        version = f"{said.model_version}+reviewed"
        if isinstance(said, LabelSynopsisResponse):
            phrases = {each.name: each.evidence for each in said.labels if each.HasField("evidence")}
            labels = [Label(name=name, probability=1, evidence=phrases.get(name)) for name in self.labels]
            return LabelSynopsisResponse(id=said.id, model_version=version, labels=labels, counts=said.counts)
        deciding = (each for each in self.tumors if each.reportable != "no" and "histology" in each.evidence)
        first = min(deciding, key=lambda each: each.known, default=None)
        kept = said.HasField("case_finding_evidence") and said.case_finding == self.finding and not self.corrects(said)
        evidence = said.case_finding_evidence if kept else _message(first, text).histology.evidence if first else None
        return CodeReportResponse(
            id=said.id,
            model_version=version,
            confidence=1,
            tumors=[_message(each, text) for each in self.diagnosed],
            case_finding=self.finding,
            case_finding_confidence=1,
            case_finding_evidence=evidence,
            known_cancers=[_message(each, text) for each in self.tumors if each.known],
            procedure=said.procedure if self.procedure is None else self.procedure,
            report_status=said.report_status,
        )


def _suggested(tumor: Tumor, place: int, known: bool) -> TumorAnswer:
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
        tumor.reportable if tumor.reportable in ("yes", "no") else "",
        place,
        known,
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
        reportable=tumor.reportable or "unknown",
    )
