"""Finds where a report names the site of its label, and which subsites its words allow."""

import re
from collections.abc import Sequence

from pathcoder_training.reports.code_terms import CodeTerms
from pathcoder_training.reports.example import Span
from pathcoder_training.reports.organs import organ_of
from pathcoder_training.reports.phrases import (
    REORDERED,
    SECTION_BONUS,
    Words,
)
from pathcoder_training.reports.plain import before
from pathcoder_training.reports.sections import Sections
from pathcoder_training.reports.todays_codes import names_the_organ_alone
from pathcoder_training.terminology.labels import Labels
from pathcoder_training.terminology.tree import words

_SITE_HEADING = re.compile(
    r"(?:tumou?r (?:site|location)|location|primary site|site of tumou?r|located in(?: the)?)\W{1,4}$"
)
_NOT_THE_TUMORS = re.compile(r"\W{0,3}(?:\w+ )?(?:margins?|lymph|nodes?|resection margin)\b")
_ABOUT_THE_TUMOR = re.compile(r"\bmass\b|lesion|tumou?r (?:is|in|located)|carcinoma")
_SIDES = frozenset({"left", "right", "bilateral"})
# Nipple, endocervix, appendix, bladder neck and the like are described wherever the tumour is.
_ALWAYS_SAMPLED = {"C18.1", "C50.0", "C50.6", "C53.0", "C53.1", "C67.5", "C67.6"}
_MOUTH = ("C00", "C02", "C03", "C04", "C05", "C06")


class SiteFinder:
    def __init__(self, terms: CodeTerms, labels: Labels) -> None:
        self._terms, self._labels = terms, labels

    def find(
        self, found: Words, sections: Sections, label: str, mentions: list[Span]
    ) -> tuple[tuple[str, ...], list[Span]]:
        """The acceptable codes, and the phrases for them with the best first."""
        groups = _MOUTH if label == "C14.8" else ("C54", "C55") if label[:3] in ("C54", "C55") else (label[:3],)
        codes = [each["code"] for each in self._labels.sites if each["code"][:3] in groups]
        vague = label == "C14.8" or names_the_organ_alone(label)
        organ = organ_of(label)
        default = organ.default_site if organ and organ.default_site[:3] == label[:3] else f"{label[:3]}.9"
        vocabulary = _SIDES.union(*(self._terms.of(code).vocabulary for code in codes))
        vocabulary -= {word for word in vocabulary if word.endswith("ectomy")}
        scored = []
        for run in found.runs(
            vocabulary - {"mass", "lesion", "tumor", "tumour", "biopsy", "margin", "resection", "cm"}
        ):
            matches = {code: self._terms.of(code).match(run.words) for code in codes}
            whole = {code: size for code, (kind, size) in matches.items() if kind >= REORDERED}
            if not whole or run.span[1] - run.span[0] > 100:
                continue
            run = found.trimmed(run, _SIDES.union(*(self._terms.of(code).whole_words(run.words) for code in whole)))
            if vague and whole.keys() <= _ALWAYS_SAMPLED:
                continue
            general = self._terms.of(default).whole_words(run.words)
            specific = {
                code: size
                for code, size in whole.items()
                if not (vague and code in _ALWAYS_SAMPLED) and self._terms.of(code).whole_words(run.words) - general
            }
            stated = [code for code, size in specific.items() if size == max(specific.values()) and code[-1] != "9"]
            score = 0.3 * max(whole.values()) + (
                0.7 * bool(stated) if vague else 3 * (label in whole) - 2 * bool(stated and label not in whole)
            )
            score += SECTION_BONUS[sections.kind_at(run.span[0])] / 2 + 2 * found.is_headed(run.span, _SITE_HEADING)
            score += 3 * _nearness(run.span, mentions[:1]) + _nearness(run.span, mentions[1:])
            score -= 2.5 * any(start <= run.span[0] and run.span[1] <= end for start, end in mentions)
            score -= 3 * bool(_NOT_THE_TUMORS.match(found.text, run.span[1]))
            scored.append((run.span[0] / len(found.text) - score, run.span, stated, label in whole))
        scored.sort()
        spans = [span for _, span, _, _ in scored] or [each.span() for each in _operations(label, found.text)]
        if not vague:
            # Where the text does not give the label's subsite, the organ's default is as right.
            told = any(has_label for _, _, _, has_label in scored) or default not in self._labels.places
            told = told or any(each.coded_to == label for each in (organ.tumors if organ else ()))
            return (label,) if told else tuple(dict.fromkeys((label, default))), spans
        own = [code for _, _, stated, _ in scored for code in stated if label == "C14.8" or code[:3] == label[:3]]
        if scored and label != "C14.8" and (best := [code for code in scored[0][2] if code in own]):
            return tuple(best), spans
        for _, span, stated, _ in scored:
            placed = sections.kind_at(span[0]) == "history" or found.is_headed(span, _SITE_HEADING)
            placed = placed or bool(_ABOUT_THE_TUMOR.search(before(found.text, span[1] + 30, 140)))
            if placed and label != "C14.8" and stated and set(stated) == set(own):
                return tuple(stated), [span, *(each for each in spans if each != span)]
        return tuple(dict.fromkeys((default if label == "C71.0" else label, *own))), spans


def _operations(site: str, text: str) -> list[re.Match[str]]:
    """A word such as "nephrectomy" names the organ too."""
    organ = organ_of(site)
    names = {word for each in (organ.procedures if organ else ()) for word in words(each) if word.endswith("ectomy")}
    return list(re.finditer(rf"\b\w*(?:{'|'.join(sorted(names))})\b", text)) if names else []


def _nearness(site: Span, mentions: Sequence[Span]) -> float:
    """From 1 down to 0. A specimen's line comes before its diagnosis, so that side reaches further."""
    gaps = (max((start - site[1]) / 250, (site[0] - end) / 80, 0) for start, end in mentions)
    return max(1 - min(gaps, default=1), 0)
