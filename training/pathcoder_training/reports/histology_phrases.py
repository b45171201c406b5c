"""Finds where a report names the histology of its label."""

import re

from pathcoder_training.reports.code_terms import CodeTerms
from pathcoder_training.reports.example import Span
from pathcoder_training.reports.organs import organs
from pathcoder_training.reports.phrases import (
    CONNECTORS,
    REORDERED,
    SECTION_BONUS,
    STOP_TERMS,
    SUBSET,
    Words,
)
from pathcoder_training.reports.plain import before
from pathcoder_training.reports.sections import Sections, is_about_the_past
from pathcoder_training.reports.todays_codes import todays_histology
from pathcoder_training.terminology.tree import words

_DENIED_BEFORE = re.compile(
    r"\b(?:no|not|negative|free|without|uninvolved|absence|rule out|r/o|versus|vs|exclude[sd]?|against|neither|nor)\b"
    r"(?! special)(?:[ ,/-]+[a-z]+\.?(?= [a-z]))?(?:[ ,/-]+(?!but|with|positive)[a-z]+){0,4}[ ,./-]+$"
)
_DENIED_AFTER = re.compile(
    r"\W{0,3}(?:\(\w+\))?\W{0,3}(?:is |are )?(?:not (?:identified|seen|present)|absent|none)|: no\b|\?"
)
_TYPE_HEADING = re.compile(r"(?:histolog[a-z]*|type|diagnosis)\W{1,4}$")
_SPREAD = re.compile(r"metasta|margin|distance|invol|positive for")
_GENERAL_HEADS = frozenset({"carcinoma", "adenocarcinoma"})
_NO_MODIFIERS = (CONNECTORS - {"in"}).union(
    words(
        """tumor tumour neoplasm metastatic primary left right lymph node not origin features differentiation well
        poorly moderately differentiated margin cancer positive negative invasion size stage extensive focal focus
        multifocal nuclear forming"""
    )
)


class HistologyFinder:
    def __init__(self, terms: CodeTerms) -> None:
        self._terms = terms
        types = [each for organ in organs() for each in organ.tumors]
        vocabulary = {word for each in types for name in each.names for word in words(name)}
        malignant = {
            word for each in types if each.code[-1] in "23" for name in each.names for word in words(name)[-1:]
        }
        self._heads = frozenset(word for word in malignant if re.search("(?<!aden)oma$|emia$|^carcinoid$", word))
        self._heads |= {"hcc", "rcc", "gbm", "scc", "idc", "dcis", "lcis", "mmmt", "gist", "carcinomas"}
        self._heads -= {"lipoma", "leiomyoma", "papilloma", "fibroma", "hemangioma", "granuloma", "stroma"}
        organ_words = {word for organ in organs() for noun in organ.nouns for word in words(noun)}
        adjectives = {word for organ in organs() for each in organ.adjectives for word in words(each)}
        lengthy = {word for word in vocabulary if len(word) > 3} - (organ_words - adjectives)
        self._modifiers = frozenset((lengthy | {"in", "no", "non", "low"}) - _NO_MODIFIERS - self._heads)

    def find(self, found: Words, sections: Sections, site: str, label: str) -> tuple[str, list[Span], list[Span]]:
        """Today's code, its mentions with the best first, and the affirmed phrases that may be another tumour's."""
        text = found.text
        runs = [run for run in found.around_heads(self._heads, self._modifiers) if _affirmed(text, sections, run.span)]
        around = " | ".join(text[max(run.span[0] - 40, 0) : run.span[1] + 50] for run in runs)
        code = todays_histology(site, label, around)
        terms, old_terms = self._terms.of(code, site[:3]), self._terms.of(label, site[:3])
        if not any(max(terms.match(run.words), old_terms.match(run.words))[0] for run in runs):
            # A checklist may give "Histologic type: endometrioid", with no head word.
            bare = [run for run in found.runs(terms.vocabulary) if _affirmed(text, sections, run.span)]
            runs += [
                run
                for run in bare
                if terms.match(run.words)[0] >= REORDERED or found.is_headed(run.span, _TYPE_HEADING)
            ]
        scored, unsure = [], []
        for run in runs:
            kind, size = max(terms.match(run.words), old_terms.match(run.words))
            general = code < "8590" and set(run.words) - STOP_TERMS <= _GENERAL_HEADS
            foreign = kind == SUBSET and len(set(run.words) - STOP_TERMS - terms.vocabulary - _GENERAL_HEADS) > 0
            if not (kind or general):
                unsure.append(run.span)
                continue
            score = 2.5 * (kind >= REORDERED) + 0.3 * kind + 0.7 * size + 1.5 * (terms.match(run.words)[0] >= REORDERED)
            score += SECTION_BONUS[sections.kind_at(run.span[0])] + found.is_headed(run.span, _TYPE_HEADING)
            score -= 3 * bool(_SPREAD.search(before(text, run.span[0], 25))) + 3 * (
                "situ" in run.words and code[-1] == "3"
            )
            scored.append((run.span[0] / len(text) - score, run.span, foreign))
        scored.sort()
        mentions = [span for place, (_, span, foreign) in enumerate(scored) if not (place and foreign)]
        return code, mentions, unsure + [span for _, span, foreign in scored[1:] if foreign]


def _affirmed(text: str, sections: Sections, span: Span) -> bool:
    denied = _DENIED_BEFORE.search(before(text, span[0], 70)) or _DENIED_AFTER.match(text, span[1])
    return not (denied or sections.kind_at(span[0]) == "history" or is_about_the_past(text, span[0]))
