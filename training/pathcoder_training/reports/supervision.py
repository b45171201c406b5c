"""Distant supervision: finds where a report says what its labels say."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from pathcoder.findings.plain import PlainText, before
from pathcoder.findings.sections import Sections, is_about_the_past
from pathcoder_training.findings.locate import locate_findings
from pathcoder_training.reports.example import Example, Span, Tumor
from pathcoder_training.reports.labelled import LabelledReport, ReviewedTumor
from pathcoder_training.reports.organs import SIDE_WORDS, organ_of, organs
from pathcoder_training.reports.phrases import CONNECTORS, REORDERED, STOP_TERMS, SUBSET, Run, Terms, Words
from pathcoder_training.reports.stamps import without_stamps
from pathcoder_training.reports.todays_codes import names_the_organ_alone, todays_histology, todays_site
from pathcoder_training.reports.written import side_answer
from pathcoder_training.terminology.labels import Labels
from pathcoder_training.terminology.tree import Tree, words

_DENIED_BEFORE = re.compile(
    r"\b(?:no|not|negative|free|without|uninvolved|absence|rule out|r/o|versus|vs|exclude[sd]?|against|neither|nor)\b"
    r"(?! special)(?:[ ,/-]+[a-z]+\.?(?= [a-z]))?(?:[ ,/-]+(?!but|with|positive)[a-z]+){0,4}[ ,./-]+$"
)
_DENIED_AFTER = re.compile(
    r"\W{0,3}(?:\(\w+\))?\W{0,3}(?:is |are )?(?:not (?:identified|seen|present)|absent|none)|: no\b|\?"
)
_TYPE_HEADING = re.compile(r"(?:histolog[a-z]*|type|diagnosis)\W{1,4}$")
_SITE_HEADING = re.compile(
    r"(?:tumou?r (?:site|location)|location|primary site|site of tumou?r|located in(?: the)?)\W{1,4}$"
)
_NOT_THE_TUMORS = re.compile(r"\W{0,3}(?:\w+ )?(?:margins?|lymph|nodes?|resection margin)\b")
_TUMOR_WORD = re.compile(r"carcin|sarcom|gliom|blastom|cytom|lymphom|melanom|theliom|tumou?r type", re.IGNORECASE)
_ABOUT_THE_TUMOR = re.compile(r"\bmass\b|lesion|tumou?r (?:is|in|located)|carcinoma")
_SPREAD = re.compile(r"metasta|margin|distance|invol|positive for")
_SECTION_BONUS = {"diagnosis": 3.0, "discussion": 1.5, "provisional": -1.0, "history": -4.0}
_GENERAL_HEADS = frozenset({"carcinoma", "adenocarcinoma"})
_NO_MODIFIERS = (CONNECTORS - {"in"}).union(
    words(
        """tumor tumour neoplasm metastatic primary left right lymph node not origin features differentiation well
        poorly moderately differentiated margin cancer positive negative invasion size stage extensive focal focus
        multifocal nuclear forming"""
    )
)
_SIDES = frozenset({"left", "right", "bilateral"})
# Nipple, endocervix, appendix, bladder neck and the like are described wherever the tumour is.
_ALWAYS_SAMPLED = {"C18.1", "C50.0", "C50.6", "C53.0", "C53.1", "C67.5", "C67.6"}
_MOUTH = ("C00", "C02", "C03", "C04", "C05", "C06")


class Supervisor:
    def __init__(self, labels: Labels, tree: Tree | None) -> None:
        self._labels, self._tree = labels, tree
        self._terms = cache(self._find_terms)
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

    def locate(self, report: LabelledReport) -> Example:
        """The report with its stamps masked, its labels made current, and their phrases marked."""
        text = without_stamps(report.text)
        if not report.histology:
            return Example(text, "benign", [], id=report.id)
        if report.reviewed:
            return self._as_reviewed(report, text)
        plain = PlainText(text)
        found, sections = Words(plain), Sections(plain.text)
        site = todays_site(report.site, report.histology)
        histology, mentions, unsure = self._histology(found, sections, site, report.histology)
        sites, site_spans = self._site(found, sections, site, mentions)
        mentions, unsure, site_spans = (
            [plain.original_span(*s) for s in each] for each in (mentions, unsure, site_spans)
        )
        side = self._side(text, site, report.findings.get("laterality"))
        answers: dict[str, Sequence[Span]] = {
            key: each for key, each in (("site", site_spans), ("histology", mentions)) if each
        }
        answers |= side_answer(text, side, site_spans) | locate_findings(text, report.findings)
        tumor = Tumor(sites, (histology,), side, mentions, answers)
        return Example(text, "tumor" if mentions or _TUMOR_WORD.search(text) else None, [tumor], unsure, report.id)

    def _as_reviewed(self, report: LabelledReport, text: str) -> Example:
        """The reviewer's tumours and phrases stand. Only what they leave open is looked for."""
        tumors, unsure, sole = [], list[Span](), len(report.reviewed) == 1
        for each in report.reviewed:
            located = self.locate(
                replace(report, site=each.site, histology=each.histology, findings=each.findings, reviewed=())
            )
            (guess,) = located.tumors
            # Among several tumours, a phrase that was only looked for may be another's.
            answers = (dict(guess.answers) if sole else {}) | _marked_phrases(report.text, text, each)
            answers |= side_answer(text, guess.side, answers.get("site", ()))
            tumors.append(Tumor((each.site,), (each.histology,), guess.side, answers.get("histology", ()), answers))
            unsure += [*guess.mentions, *located.unsure]
        mentions = [span for tumor in tumors for span in tumor.mentions]
        unsure = [(start, end) for start, end in set(unsure) if not any(start < e and s < end for s, e in mentions)]
        return Example(text, "tumor", tumors, sorted(unsure), report.id)

    def _histology(self, found: Words, sections: Sections, site: str, label: str) -> tuple[str, list[Span], list[Span]]:
        """Today's code, its mentions with the best first, and the affirmed phrases that may be another tumour's."""
        text = found.text
        runs = [run for run in found.around_heads(self._heads, self._modifiers) if _affirmed(text, sections, run.span)]
        around = " | ".join(text[max(run.span[0] - 40, 0) : run.span[1] + 50] for run in runs)
        code = todays_histology(site, label, around)
        terms, old_terms = self._terms(code, site[:3]), self._terms(label, site[:3])
        if not any(max(terms.match(run.words), old_terms.match(run.words))[0] for run in runs):
            # A checklist may give "Histologic type: endometrioid", with no head word.
            bare = [run for run in found.runs(terms.vocabulary) if _affirmed(text, sections, run.span)]
            runs += [run for run in bare if terms.match(run.words)[0] >= REORDERED or _headed(text, run, _TYPE_HEADING)]
        scored, unsure = [], []
        for run in runs:
            kind, size = max(terms.match(run.words), old_terms.match(run.words))
            general = code < "8590" and set(run.words) - STOP_TERMS <= _GENERAL_HEADS
            foreign = kind == SUBSET and len(set(run.words) - STOP_TERMS - terms.vocabulary - _GENERAL_HEADS) > 0
            if not (kind or general):
                unsure.append(run.span)
                continue
            score = 2.5 * (kind >= REORDERED) + 0.3 * kind + 0.7 * size + 1.5 * (terms.match(run.words)[0] >= REORDERED)
            score += _SECTION_BONUS[sections.kind_at(run.span[0])] + _headed(text, run, _TYPE_HEADING)
            score -= 3 * bool(_SPREAD.search(before(text, run.span[0], 25))) + 3 * (
                "situ" in run.words and code[-1] == "3"
            )
            scored.append((run.span[0] / len(text) - score, run.span, foreign))
        scored.sort()
        mentions = [span for place, (_, span, foreign) in enumerate(scored) if not (place and foreign)]
        return code, mentions, unsure + [span for _, span, foreign in scored[1:] if foreign]

    def _site(
        self, found: Words, sections: Sections, label: str, mentions: list[Span]
    ) -> tuple[tuple[str, ...], list[Span]]:
        """The acceptable codes, and the phrases for them with the best first."""
        groups = _MOUTH if label == "C14.8" else ("C54", "C55") if label[:3] in ("C54", "C55") else (label[:3],)
        codes = [each["code"] for each in self._labels.sites if each["code"][:3] in groups]
        vague = label == "C14.8" or names_the_organ_alone(label)
        organ = organ_of(label)
        default = organ.default_site if organ and organ.default_site[:3] == label[:3] else f"{label[:3]}.9"
        vocabulary = _SIDES.union(*(self._terms(code, "").vocabulary for code in codes))
        vocabulary -= {word for word in vocabulary if word.endswith("ectomy")}
        scored = []
        for run in found.runs(
            vocabulary - {"mass", "lesion", "tumor", "tumour", "biopsy", "margin", "resection", "cm"}
        ):
            matches = {code: self._terms(code, "").match(run.words) for code in codes}
            whole = {code: size for code, (kind, size) in matches.items() if kind >= REORDERED}
            if not whole or run.span[1] - run.span[0] > 100:
                continue
            run = found.trimmed(run, _SIDES.union(*(self._terms(code, "").whole_words(run.words) for code in whole)))
            if vague and whole.keys() <= _ALWAYS_SAMPLED:
                continue
            general = self._terms(default, "").whole_words(run.words)
            specific = {
                code: size
                for code, size in whole.items()
                if not (vague and code in _ALWAYS_SAMPLED) and self._terms(code, "").whole_words(run.words) - general
            }
            stated = [code for code, size in specific.items() if size == max(specific.values()) and code[-1] != "9"]
            score = 0.3 * max(whole.values()) + (
                0.7 * bool(stated) if vague else 3 * (label in whole) - 2 * bool(stated and label not in whole)
            )
            score += _SECTION_BONUS[sections.kind_at(run.span[0])] / 2 + 2 * _headed(found.text, run, _SITE_HEADING)
            score += 3 * _nearness(run.span, mentions[:1]) + _nearness(run.span, mentions[1:])
            score -= 2.5 * any(start <= run.span[0] and run.span[1] <= end for start, end in mentions)
            score -= 3 * bool(_NOT_THE_TUMORS.match(found.text, run.span[1]))
            scored.append((run.span[0] / len(found.text) - score, run.span, stated, label in whole))
        scored.sort()
        spans = [span for _, span, _, _ in scored] or [each.span() for each in self._operations(label, found.text)]
        if not vague:
            # Where the text does not give the label's subsite, the organ's default is as right.
            told = any(has_label for _, _, _, has_label in scored) or default not in self._labels.places
            told = told or any(each.coded_to == label for each in (organ.tumors if organ else ()))
            return (label,) if told else tuple(dict.fromkeys((label, default))), spans
        own = [code for _, _, stated, _ in scored for code in stated if label == "C14.8" or code[:3] == label[:3]]
        if scored and label != "C14.8" and (best := [code for code in scored[0][2] if code in own]):
            return tuple(best), spans
        for _, span, stated, _ in scored:
            placed = sections.kind_at(span[0]) == "history" or _SITE_HEADING.search(before(found.text, span[0], 30))
            placed = placed or _ABOUT_THE_TUMOR.search(before(found.text, span[1] + 30, 140))
            if placed and label != "C14.8" and stated and set(stated) == set(own):
                return tuple(stated), [span, *(each for each in spans if each != span)]
        return tuple(dict.fromkeys((default if label == "C71.0" else label, *own))), spans

    def _operations(self, site: str, text: str) -> list[re.Match[str]]:
        """A word such as "nephrectomy" names the organ too."""
        organ = organ_of(site)
        names = {
            word for each in (organ.procedures if organ else ()) for word in words(each) if word.endswith("ectomy")
        }
        return list(re.finditer(rf"\b\w*(?:{'|'.join(sorted(names))})\b", text)) if names else []

    def _side(self, text: str, site: str, label: str | None) -> str | None:
        if site not in self._labels.paired and site[:3] != "C71":
            return None
        stated = [side for side, pattern in SIDE_WORDS.items() if pattern.search(text)]
        if not stated:
            return ""
        return label if label in stated or (label == "bilateral" and len(stated) > 1) else None

    def _find_terms(self, code: str, organ_group: str) -> Terms:
        entry = self._tree and (self._tree.sites.get(code) or self._tree.histologies.get(code))
        terms = [term.text for term in entry.terms] if entry else []
        for organ in organs():
            terms += [
                re.sub(r"\{side\}|\b(?:left|right|mass|lesion)\b", "", each) for each in organ.sites.get(code, ())
            ]
            if organ.default_site == code:
                terms += organ.nouns + organ.adjectives
            if any(site.startswith(organ_group) for site in organ.sites):
                terms += [name for each in organ.tumors if each.code == code for name in each.names]
        if code.startswith("C") and not code.endswith(".9") and (home := organ_of(code)):
            # A report that has named the organ goes on to say just "upper outer quadrant".
            bare = (set(words(term)) - set(words(" ".join(home.nouns))) - CONNECTORS for term in terms)
            terms += [" ".join(sorted(each)) for each in bare if not "".join(each).isdigit()]
        # A number alone is more often a specimen's or a count.
        return Terms(term for term in terms if code[0] != "C" or "clock" in term or not re.search(r"\d", term))


def _marked_phrases(original: str, masked: str, tumor: ReviewedTumor) -> dict[str, Sequence[Span]]:
    """The evidence, moved to where it lies once the stamps are masked. A phrase inside a stamp is dropped."""
    phrases: dict[str, Sequence[Span]] = {}
    for key, (start, end) in tumor.evidence.items():
        moved = len(without_stamps(original[:start]))
        if masked.startswith(original[start:end], moved):
            phrases[key] = [(moved, moved + end - start)]
    return phrases


def _affirmed(text: str, sections: Sections, span: Span) -> bool:
    denied = _DENIED_BEFORE.search(before(text, span[0], 70)) or _DENIED_AFTER.match(text, span[1])
    return not (denied or sections.kind_at(span[0]) == "history" or is_about_the_past(text, span[0]))


def _headed(text: str, run: Run, heading: re.Pattern[str]) -> bool:
    return bool(heading.search(before(text, run.span[0], 30)))


def _nearness(site: Span, mentions: Sequence[Span]) -> float:
    """From 1 down to 0. A specimen's line comes before its diagnosis, so that side reaches further."""
    gaps = (max((start - site[1]) / 250, (site[0] - end) / 80, 0) for start, end in mentions)
    return max(1 - min(gaps, default=1), 0)
