"""Tells whose count a number is: this marrow's, the blood's or an earlier marrow's. The text is in lower case."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property

from pathcoder.marrow.counts.declaration import Source
from pathcoder.phrase import Span

_SPECIMEN = (
    r"(?:bone )?(?:marrows?|bm[ab]?|aspirat(?:e|ion)s?|biopsy|study|examination|specimen|sample|results?|report)"
)
_CUES = {
    Source.EARLIER: (
        rf"(?:previous|prior|earlier|last|original|diagnostic(?= (?:bone )?marrow)|baseline|outside|pre-?treatment)"
        rf"(?: {_SPECIMEN})+|previously(?! (?:healthy|well|fit|untreated))|prev|(?:previous|prior|baseline)(?! to"
        rf"| [a-z]{{4}})"
        r"|at (?:initial |the time of )?(?:diagnosis|baseline)|compared (?:with|to)|(?:down|up) from|versus|vs"
        r"|(?:months?|weeks?|years?) (?:ago|earlier)"
    ),
    Source.BLOOD: (
        r"(?<!with )(?<!by )peripheral(?: blood)?|circulating|blood (?:film|smear|counts?|picture|differential|tests?)"
        r"|(?<=in )blood|(?<=in the )blood|blood(?= ?[:|\t]|  )|[cf]bc|pb[fs]?|ha?emogram|wbc|wcc|tlc"
        r"|white (?:blood )?(?:cells?|count)"
        r"|leu[ck]ocyt(?:e count|osis)"
    ),
    Source.FLOW: r"flow(?: cytometr(?:y|ic))?|immunophenotyp(?:e|ing)",
    Source.BIOPSY: r"trephine|core|biopsy|clot|immunohisto[a-z]+|ihc|immunostain[a-z]*",
    Source.ASPIRATE: (
        r"marrow|bm[ab]?|aspirat(?:e|es|ion)|myelogram|medull[a-z]+|imprints?|touch prep[a-z]*|now|current(?:ly)?|today"
        r"|[2-5]00[ -]cells?"
    ),
}
_CUE = re.compile(
    rf"(?<![a-z])(?=\w)(?:{'|'.join(f'(?P<{source.name}>{cue})' for source, cue in _CUES.items())})(?![a-z])"
)
_HISTORY = re.compile(r"\b(?:history|hx|clinical|indications?|reason for|referr(?:al|ed))\b(?! (?:correl|comment))")
# Only a marrow has these, so they end the blood's section.
_MARROW_FIELD = re.compile(
    r"\W*(?:particle|spicule|fragment|(?:overall )?cellularity|erythro(?:poiesis|id)|granulopoiesis|myelopoiesis"
    r"|megakaryo"
    r"|m ?[:/] ?e\b|iron\b|ha?emosiderin|adequacy|comment|interpretation|conclusion|impression|(?:final )?diagnosis"
    r"|summary"
    r"|microscop|opinion|findings|morphology:)"
)
_MARROW_ONLY = re.compile(r"spicul|particle|megakaryo|trilineage|cellularity|(?:hyper|hypo|normo)cellular")
_MARROW_CELLS = re.compile(r"erythroid|erythroblast|normoblast|precursor|plasma cell|\bm ?: ?e\b")
_DIFFERENTIAL = re.compile(r"\W*(?:[a-z]+ )?(?:differential|diff\b|dlc\b|(?:cell )?count\b)")
_PAST_DIFFERENTIAL = re.compile(r"marrow|aspirat|myelogram|cellularity|particle|platelet")
_BLOOD_FIELD = re.compile(
    r"\W*(?:hb|hgb|ha?emoglobin|rbc|red|platelet|plt|mc[vh]|retic|neutro|polymorph|seg|smear|film)"
)
_STATEMENT_END = re.compile(
    r"\.(?:(?<!\bvs\.)(?<!prev\.)(?<!approx\.)(?<!\.\.)[ \t]+(?=\D|\d+[ -]cell)|[ \t\r]*\n\s*)|[ \t\r]*+\n\s*"
)
_HEADING = re.compile(r"\W*[a-z\d][a-z\d ,&/()%-]{0,50}:")
# "30% blasts in the blood", "(80% at diagnosis)".
_LEADS_TO_CUE = re.compile(
    r"[ )]*(?:(?:of )?(?:all |the )?(?:[a-z]+ )?cells )?(?:(?:were |are )?(?:seen |found )?(?:in|on|of|by) (?:the |a "
    r"|his |her )?(?:bone )?|\(|(?=at |prev|circul))"
)
_WAS = re.compile(
    r"(?:\(was|(?<!rang[a-z] )(?<!rang[a-z]{2} )(?<!rang[a-z]{3} )\bfrom|, was) (?:about |approximately )?\Z"
)
# A history ends where the report turns to this marrow, or to a list of counts.
_NEW_SUBJECT = re.compile(
    r"(?:the |this )?(?:bone )?(?:marrow|aspirate|smears?)(?: [a-z]+){0,2} (?:shows?|reveals?|is|are|has)\b"
)
_LISTED = re.compile(
    r"(?:[a-z]*blast|promyelo|plasma cell|cellularity)[a-z]*(?:[ \t|.=-]+\d| (?:is|are|make|account|comprise)\b)"
)
_REACH = 60
# A cue this near the start of its sentence is the sentence's subject.
_OPENING = 30


def source_named(text: str) -> Source | None:
    """The source that a column's heading names."""
    found = _CUE.search(text)
    return Source[found.lastgroup or ""] if found else None


class Sources:
    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def _changes(self) -> list[tuple[int, Source]]:
        return list(_changes(self._text))

    def at(self, place: int) -> Source:
        return self._changes[bisect_right(self._changes, place, key=lambda change: change[0]) - 1][1]

    def of(self, evidence: Span, number_start: int) -> Source:
        """Words right beside a count outrank those that began its sentence or its section."""
        text = self._text
        if _WAS.search(text, max(number_start - _REACH // 2, 0), number_start):
            return Source.EARLIER
        leading = self.at(max(number_start, evidence[1] - 1))
        link = _LEADS_TO_CUE.match(text, evidence[1])
        cue = link and _CUE.match(text, link.end())
        if not cue or re.match(r"[a-z ]{0,12}:|:? ?\d", text[cue.end() : cue.end() + 14]) or cue[0] in ("now", "vs"):
            return leading
        following = Source[cue.lastgroup or ""]
        return leading if leading == Source.EARLIER and following.is_marrow else following


def _sentences(text: str) -> Iterator[Span]:
    start = 0
    for end in _STATEMENT_END.finditer(text):
        yield start, end.start()
        start = end.end()
    yield start, len(text)


def _changes(text: str) -> Iterator[tuple[int, Source]]:
    """Each place from which a source holds. A heading's holds for its section, and another cue's for its sentence."""
    section = Source.ASPIRATE
    # A heading on a line of its own has fields under it. One that is followed by its own text ends at the next.
    has_fields = False
    for start, end in _sentences(text):
        sentence = text[start:end]
        cues = [(cue.start(), Source[cue.lastgroup or ""]) for cue in _CUE.finditer(text, start, end)]
        heading = _HEADING.match(sentence)
        is_title = len(sentence) < _REACH and text[end : end + 1] != "." and not re.search(r"\d ?%|: *\S", sentence)
        title_end = start + (heading.end() if heading else len(sentence) * is_title)
        titled = [source for place, source in cues if place < title_end]
        if title_end > start and _HISTORY.search(text, start, title_end):
            section, has_fields = Source.EARLIER, False
        elif titled and not (section == Source.EARLIER and has_fields and titled[0] != Source.ASPIRATE):
            named = Source.ASPIRATE if Source.ASPIRATE in titled and titled[0] != Source.EARLIER else titled[0]
            section, has_fields = named, is_title or (has_fields and named == section)
        elif section != Source.ASPIRATE and _ends(section, has_fields, bool(heading) or is_title, text, start):
            section = Source.ASPIRATE
        elif section == Source.BLOOD and (turn := _MARROW_ONLY.search(sentence)):
            section = Source.ASPIRATE
            if _BLOOD_FIELD.match(sentence):
                start = title_end = start + turn.start()
        elif section == Source.BLOOD and _BLOOD_FIELD.match(sentence) and heading:
            has_fields = True
        current = section
        yield start, current
        for place, source in cues:
            is_now = text.startswith(("now", "current", "today"), place)
            # An earlier marrow has its own blood, core and flow.
            if place >= title_end and (current != Source.EARLIER or is_now):
                current = source
                yield place, current
        if cues and not titled and section != Source.EARLIER:
            if current.is_marrow and (section == Source.BLOOD or cues[0][0] - start < _OPENING):
                section = current
            elif all(source == Source.BLOOD for _, source in cues) and cues[0][0] - start < _OPENING and not heading:
                section, has_fields = Source.BLOOD, False
        elif section == Source.EARLIER and current.is_marrow:
            section = current


def _ends(section: Source, has_fields: bool, is_headed: bool, text: str, start: int) -> bool:
    """Whether a sentence that names no source in its heading is past the end of the section."""
    if section == Source.EARLIER and not has_fields:
        return is_headed or bool(_NEW_SUBJECT.match(text, start) or _LISTED.match(text, start))
    if section != Source.EARLIER and _MARROW_FIELD.match(text, start):
        return is_headed or section == Source.BLOOD
    if section == Source.BLOOD and _DIFFERENTIAL.match(text, start):
        listed = _PAST_DIFFERENTIAL.split(text[start : start + 10 * _REACH], maxsplit=1)[0]
        return bool(_MARROW_CELLS.search(listed))
    is_new_list = (
        text[start - 1] == "\n"
        and not text[max(start - _REACH, 0) : start].rstrip().endswith(",")
        and _LISTED.match(text, start)
    )
    return (
        bool(is_headed or is_new_list)
        and not has_fields
        and not (section == Source.BLOOD and _BLOOD_FIELD.match(text, start))
    )
