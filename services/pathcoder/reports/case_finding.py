"""Whether a registry must see a report. Two witnesses decide: the model, and the term screen."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pathcoder.limits import MAX_EVIDENCE_CHARS
from pathcoder.phrase import Span
from pathcoder.screening import Hit, Kind, Meaning, Screen

Category = Literal["reportable", "known_cancer", "not_reportable", "unsure"]

# The model's least chance that a report has nothing to collect, for it to be screened out.
CLEARING_CHANCE = 0.9
# A mention likelier than this keeps a report in, though the model gave no tumour.
FAINTEST_MENTION = 0.1
# The least chance that a tumour is collected, for its report to be called reportable.
COLLECTED_CHANCE = 0.8


@dataclass(frozen=True)
class FoundTumor:
    histology_span: Span
    site: str
    histology: str
    # The chance that a registry collects it, summed over its likely codes.
    reportable: float


@dataclass(frozen=True)
class Opinion:
    """What the model makes of a report. The first five are its verdict, and add up to 1."""

    tumor: float = 0
    benign: float = 0
    doubtful: float = 0
    no_diagnosis: float = 0
    known_cancer: float = 0
    tumors: Sequence[FoundTumor] = ()
    # The chance of the likeliest mention of a tumour, where it gave none.
    mention: float = 0
    unread_diagnoses: bool = False
    # The cancer that it takes the report to name without diagnosing it.
    known_cancer_span: Span | None = None


@dataclass(frozen=True)
class CaseFinding:
    category: Category
    confidence: float
    evidence: Span | None
    # Never empty for "unsure", and always for "not_reportable".
    review_reasons: tuple[str, ...]


def find_case(text: str, opinion: Opinion) -> CaseFinding:
    screen = Screen(text)
    document = screen.document
    if document.radiology:
        return _unsure(opinion, document.radiology, ["radiology_report"])
    reasons = ["not_english"] * document.foreign
    if diagnosed := _diagnosed(screen, opinion):
        if document.retraction:
            return _unsure(opinion, document.retraction, [*reasons, "correction"])
        reasons += ["correction"] * bool(document.correction and not document.diagnosis_unchanged)
        return _finding("reportable", *diagnosed, reasons)

    # Even a harmless correction may take back a cancer that the registry already has.
    reasons += ["correction"] * bool(document.correction)
    unexplained = min(screen.unexplained(), key=lambda hit: hit.kind != Kind.CANCER, default=None)
    reasons += ["unexplained_term"] * bool(unexplained)
    sign = screen.known_cancer()
    if not document.foreign and (known := _known(opinion, sign)):
        # What stands under a heading of the history may be the diagnosis, unless the model reads it as past too.
        is_lone = opinion.known_cancer <= 0.5 and any(hit.rule == "history_section" for hit in screen.hits())
        return _finding("known_cancer", *known, reasons + ["possible_known_cancer"] * is_lone)
    reasons += ["possible_known_cancer"] * bool(sign)
    harmless = _harmless_chance(opinion)
    if reasons or opinion.unread_diagnoses or opinion.mention > FAINTEST_MENTION or harmless < CLEARING_CHANCE:
        doubted = unexplained or sign
        return _unsure(opinion, doubted.span if doubted else document.correction, reasons)
    return _finding("not_reportable", harmless, opinion.tumors[0].histology_span if opinion.tumors else None, [])


def _diagnosed(screen: Screen, opinion: Opinion) -> tuple[float, Span] | None:
    """The chance and the evidence, where both witnesses find a tumour that is collected."""
    best = max(opinion.tumors, key=lambda tumor: tumor.reportable, default=None)
    collected = best.reportable if best else 1
    if collected < COLLECTED_CHANCE or opinion.tumor + opinion.doubtful <= 0.5:
        return None
    for hit in screen.unexplained_tumors():
        # SEER takes "suspicious for" and "probable" as a diagnosis, though the model rightly hears doubt in them.
        if hit.kind == Kind.CANCER and hit.meaning == Meaning.PROBABLE:
            return (opinion.tumor + opinion.doubtful) * collected, best.histology_span if best else hit.span
        if best and opinion.tumor > 0.5 and hit.meaning != Meaning.POSSIBLE:
            return opinion.tumor * collected, best.histology_span
    return None


def _known(opinion: Opinion, sign: Hit | None) -> tuple[float, Span | None] | None:
    """Either witness is enough, since the report is kept whichever is right."""
    is_proven = sign is not None and sign.kind == Kind.KNOWN
    if opinion.known_cancer <= 0.5 and not (is_proven and not opinion.tumors):
        return None
    # A sign that proves it leaves open only whether the report diagnoses a tumour as well.
    chance = 1 - opinion.tumor - opinion.doubtful if is_proven else opinion.known_cancer
    return chance, opinion.known_cancer_span or (sign.span if sign else None)


def _harmless_chance(opinion: Opinion) -> float:
    """The model's chance that the report has a diagnosis, and nothing that a registry collects."""
    if not opinion.tumors:
        return opinion.benign
    return opinion.benign + opinion.tumor * (1 - max(tumor.reportable for tumor in opinion.tumors))


def _unsure(opinion: Opinion, evidence: Span | None, reasons: Sequence[str]) -> CaseFinding:
    return _finding("unsure", opinion.doubtful + opinion.no_diagnosis, evidence, reasons or ["unsure_case"])


def _finding(category: Category, chance: float, evidence: Span | None, reasons: Sequence[str]) -> CaseFinding:
    if evidence:
        evidence = (evidence[0], min(evidence[1], evidence[0] + MAX_EVIDENCE_CHARS))
    return CaseFinding(category, round(min(max(chance, 0.0), 1.0), 4), evidence, tuple(reasons))
