"""From the extractor's phrases to one value per finding."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from pathcoder.findings import grade, receptors, stage
from pathcoder.findings.gleason import gleason_score
from pathcoder.findings.node_counts import NodeCount, find_counts, tallies
from pathcoder.findings.nodes import add_up, contradicts, is_doubtful_sum, is_sure_of_examined, sort_counts
from pathcoder.findings.plain import PlainText
from pathcoder.findings.sections import Sections
from pathcoder.limits import MAX_EVIDENCE_CHARS
from pathcoder.phrase import Phrase

MIN_CONFIDENCE = 0.5

Normaliser = Callable[[str], str | None]

_NERVOUS_SYSTEM = re.compile(r"C7[0-2]")
_HORMONE_SITES = re.compile(r"C(48|5[0-7]|80)")
_HER2_SITES = re.compile(r"C(0[78]|1[5-9]|2[0-5]|34|48|5[0-7]|6[5-8]|80)")
# In the bowel and in melanoma, N1c and N2c can mean deposits outside the nodes.
_INVOLVED_NODES = re.compile(r"N[1-3](?!c)")
_PROSTATE, _THYROID = "C61", "C73"
_FIRST_BLOOD_CANCER = "9590"
_LIPOSARCOMA = "885"
_SEROUS = ("8441", "8460", "8461")
_UROTHELIAL = ("812", "813")


class Reading(NamedTuple):
    value: str
    evidence: Phrase


def possible_findings(site: str, histology: str) -> dict[str, Sequence[Normaliser]]:
    """The findings that such a tumour can have, each with its ways of being stated, most telling first."""
    found: dict[str, Sequence[Normaliser]] = {}
    is_blood_cancer = histology >= _FIRST_BLOOD_CANCER
    if site.startswith(_PROSTATE):
        found["gleason"] = [gleason_score]
    elif _NERVOUS_SYSTEM.match(site) or is_blood_cancer:
        found["grade"] = [grade.numbered_grade]
    elif histology.startswith(_UROTHELIAL):
        found["grade"] = [
            grade.two_tier_grade,
            grade.urothelial_grade,
            grade.numbered_grade,
            grade.differentiation_grade,
        ]
    elif histology.startswith(_SEROUS):
        # Here "high grade" names the type.
        found["grade"] = [grade.numbered_grade, grade.differentiation_grade]
    elif site.startswith(_THYROID) or histology.startswith(_LIPOSARCOMA):
        # Here "well differentiated" names the type.
        found["grade"] = [grade.numbered_grade, grade.two_tier_grade]
    else:
        found["grade"] = [grade.numbered_grade, grade.differentiation_grade, grade.two_tier_grade]
    if is_blood_cancer or _NERVOUS_SYSTEM.match(site):
        return found
    found |= {"pT": [stage.t_category], "pN": [stage.n_category]}
    if _HORMONE_SITES.match(site):
        found |= {marker: [partial(receptors.hormone_status, marker)] for marker in ("er", "pr")}
    if _HER2_SITES.match(site):
        found["her2"] = [receptors.her2_gene_status, receptors.her2_status]
    return found


def _evidence(plain: PlainText, start: int, end: int, confidence: float) -> Phrase:
    start, end = plain.original_span(start, end)
    return Phrase(start, min(end, start + MAX_EVIDENCE_CHARS), confidence)


def _read_one(plain: PlainText, name: str, phrases: Sequence[Phrase], ways: Sequence[Normaliser]) -> Reading | None:
    is_stage = name in ("pT", "pN")
    for normalise in ways:
        readings = [
            Reading(
                stage.with_shared_prefix(value, plain.text, start, end) if is_stage else value,
                _evidence(plain, start, end, confidence),
            )
            for start, end, confidence in phrases
            if (value := normalise(plain.text[start:end]))
        ]
        if readings and name == "gleason" and "prostatectomy" not in plain.text:
            # Cores are scored one by one, and registries record the highest. A resection's scores must agree.
            return max(readings, key=lambda reading: int(reading.value))
        if readings:
            fullest = max(readings, key=lambda reading: len(reading.value))
            agree = stage.refines if is_stage else str.__eq__
            return fullest if all(agree(fullest.value, reading.value) for reading in readings) else None
    return None


def _counts_under(text: str, counts: Sequence[NodeCount], phrases: Sequence[Phrase]) -> dict[NodeCount, float]:
    """The counts that the phrases touch, each once, with its best confidence."""
    touched: dict[NodeCount, float] = {}
    for start, end, confidence in phrases:
        under = [count for count in counts if count.start < end and start < count.end]
        for count in under or [each._replace(start=start, end=end) for each in tallies(text[start:end])][:1]:
            touched.setdefault(count, confidence)
    return touched


def _read_nodes(
    plain: PlainText, totals: Sequence[Phrase], parts: Sequence[Phrase], sole_tumor: bool
) -> dict[str, Reading]:
    counts = find_counts(plain.text)
    tagged_totals = _counts_under(plain.text, counts, totals)
    tagged_parts = _counts_under(plain.text, counts, parts)
    tagged = tagged_parts | tagged_totals
    if not tagged:
        return {}
    sections = Sections(plain.text)
    written_summaries, written_parts = sort_counts(plain.text, sections, counts)
    summaries = [count for count in tagged if count in written_summaries]
    summaries = summaries or [count for count in tagged_totals if count not in written_parts]
    if not summaries and len(written_parts) > 1 and tagged_totals.keys() - tagged_parts.keys():
        # The extractor sees a summary where the wording shows a part, and adding it could count nodes twice.
        return {}
    if sole_tumor:
        summaries = summaries or written_summaries
    # A tagged count in a spelling that is not known here is a part too; a known one that was set aside is a repeat.
    unknown = [count for count in tagged if count not in counts and count not in summaries]
    summands = sorted([*written_parts, *unknown])
    # The extractor reads only some passages, and a sum that misses a part is wrong.
    if not sole_tumor and any(count not in tagged for count in summands):
        summands = []
    if summaries and contradicts(plain.text, summaries[0], written_parts):
        return {}
    if not summaries and is_doubtful_sum(plain.text, sections, summands, counts):
        return {}
    readings = {}
    names = ["nodes_positive"]
    if is_sure_of_examined(plain.text, summaries, written_parts if summaries else summands):
        names.append("nodes_examined")
    for place, name in enumerate(names):
        stated = [count for count in summaries if add_up([count])[place] is not None]
        if len({add_up([count])[place] for count in stated}) > 1:
            continue
        used = stated[:1] or summands
        value = add_up(used)[place]
        if value is not None:
            fits = used[-1].end - used[0].start <= MAX_EVIDENCE_CHARS
            shown = used if fits else [max(used, key=lambda count: add_up([count])[place] or 0)]
            confidence = min(tagged.get(count, max(tagged.values())) for count in used)
            readings[name] = Reading(str(value), _evidence(plain, shown[0].start, shown[-1].end, confidence))
    return readings


def _misses_a_metastasis(category: Reading | None, positive: Reading | None) -> bool:
    return bool(category and positive and positive.value == "0" and _INVOLVED_NODES.search(category.value))


def read_findings(
    text: str, answers: Mapping[str, Sequence[Phrase]], site: str, histology: str, *, sole_tumor: bool = False
) -> dict[str, Reading]:
    """The findings that one tumour's answers state. Unsure, conflicting and senseless ones are left out.

    Node counts that the extractor did not tag belong to this tumour only where it is the report's `sole_tumor`.
    They then complete the sum; otherwise they withhold it.
    """
    if not any(answers.values()):
        return {}
    plain = PlainText(text)

    def sure(question: str) -> list[Phrase]:
        return [
            Phrase(*plain.whole_words(start, end), confidence)
            for start, end, confidence in answers.get(question, ())
            if confidence >= MIN_CONFIDENCE and 0 <= start < end <= len(text)
        ]

    normalisers = possible_findings(site, histology)
    readings = {
        name: reading for name, ways in normalisers.items() if (reading := _read_one(plain, name, sure(name), ways))
    }
    for marker in [name for name in receptors.MARKERS if name in normalisers and name not in readings]:
        clauses = [
            Phrase(*receptors.whole_statement(marker, plain.text, start, end), confidence)
            for start, end, confidence in sure(marker)
        ]
        if reading := _read_one(plain, marker, clauses, normalisers[marker]):
            readings[marker] = reading
    if "her2" in readings and readings["her2"].value == "equivocal" and receptors.is_settled_elsewhere(plain.text):
        del readings["her2"]
    totals, parts = sure("nodes_total"), sure("nodes_part")
    if "pN" in normalisers and (totals or parts):
        nodes = _read_nodes(plain, totals, parts, sole_tumor)
        if not _misses_a_metastasis(readings.get("pN"), nodes.get("nodes_positive")):
            readings |= nodes
    return readings
