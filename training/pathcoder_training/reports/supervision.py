"""Distant supervision: finds where a report says what its labels say."""

import re
from collections.abc import Sequence
from dataclasses import replace

from pathcoder_training.findings.cues import with_findings
from pathcoder_training.reports.code_terms import CodeTerms
from pathcoder_training.reports.example import Example, Span, Tumor
from pathcoder_training.reports.histology_phrases import HistologyFinder
from pathcoder_training.reports.labelled import LabelledReport, ReviewedTumor
from pathcoder_training.reports.organs import SIDE_WORDS
from pathcoder_training.reports.phrases import Words
from pathcoder_training.reports.plain import PlainText
from pathcoder_training.reports.sections import Sections
from pathcoder_training.reports.site_phrases import SiteFinder
from pathcoder_training.reports.stamps import without_stamps
from pathcoder_training.reports.todays_codes import todays_site
from pathcoder_training.reports.written import side_answer
from pathcoder_training.terminology.labels import Labels
from pathcoder_training.terminology.tree import Tree

_TUMOR_WORD = re.compile(r"carcin|sarcom|gliom|blastom|cytom|lymphom|melanom|theliom|tumou?r type", re.IGNORECASE)


class Supervisor:
    def __init__(self, labels: Labels, tree: Tree | None) -> None:
        terms = CodeTerms(tree)
        self._labels, self._histologies, self._sites = labels, HistologyFinder(terms), SiteFinder(terms, labels)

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
        histology, mentions, unsure = self._histologies.find(found, sections, site, report.histology)
        sites, site_spans = self._sites.find(found, sections, site, mentions)
        mentions, unsure, site_spans = (
            [plain.original_span(*s) for s in each] for each in (mentions, unsure, site_spans)
        )
        side = self._side(text, site, report.findings.get("laterality"))
        answers: dict[str, Sequence[Span]] = {
            key: each for key, each in (("site", site_spans), ("histology", mentions)) if each
        }
        answers |= side_answer(text, side, site_spans)
        tumor = with_findings(Tumor(sites, (histology,), side, mentions, answers), text, report.findings)
        return Example(text, "tumor" if mentions or _TUMOR_WORD.search(text) else None, [tumor], unsure, report.id)

    def completed(self, page: Example) -> Example:
        """A page's labels show one phrase for each tumour. This adds the other phrases that name one."""
        plain = PlainText(page.text)
        found, sections = Words(plain), Sections(plain.text)
        shown = [span for tumor in page.tumors for span in tumor.mentions]

        def others(spans: Sequence[Span]) -> list[Span]:
            moved = (plain.original_span(*each) for each in spans)
            return [(start, end) for start, end in moved if not any(start < e and s < end for s, e in shown)]

        tumors, unsure = [], list[Span]()
        for tumor in page.tumors:
            _, sure, doubtful = self._histologies.find(found, sections, tumor.sites[0], tumor.histologies[0])
            named, echoes = others(sure), others(doubtful)
            if len(page.tumors) > 1:
                # A phrase that was only looked for may be another's.
                unsure, named, echoes = unsure + named + echoes, [], []
            unsure += echoes
            has_side = tumor.side or tumor.sites[0] in self._labels.paired
            mentions = [*tumor.mentions, *named]
            tumors.append(replace(tumor, side=tumor.side if has_side else None, mentions=mentions, echoes=echoes))
        return replace(page, tumors=tumors, unsure=unsure)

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
            tumors.append(
                Tumor(
                    (each.site,),
                    (each.histology,),
                    guess.side,
                    answers.get("histology", ()),
                    answers,
                    guess.values if sole else {},
                )
            )
            unsure += [*guess.mentions, *located.unsure]
        mentions = [span for tumor in tumors for span in tumor.mentions]
        unsure = [(start, end) for start, end in set(unsure) if not any(start < e and s < end for s, e in mentions)]
        return Example(text, "tumor", tumors, sorted(unsure), report.id)

    def _side(self, text: str, site: str, label: str | None) -> str | None:
        if site not in self._labels.paired and site[:3] != "C71":
            return None
        stated = [side for side, pattern in SIDE_WORDS.items() if pattern.search(text)]
        if not stated:
            return ""
        return label if label in stated or (label == "bilateral" and len(stated) > 1) else None


def _marked_phrases(original: str, masked: str, tumor: ReviewedTumor) -> dict[str, Sequence[Span]]:
    """The evidence, moved to where it lies once the stamps are masked. A phrase inside a stamp is dropped."""
    phrases: dict[str, Sequence[Span]] = {}
    for key, (start, end) in tumor.evidence.items():
        moved = len(without_stamps(original[:start]))
        if masked.startswith(original[start:end], moved):
            phrases[key] = [(moved, moved + end - start)]
    return phrases
