"""Distant supervision: where a real report states each finding, checked against its labels."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

from pathcoder.findings import receptors, stage
from pathcoder.findings.node_counts import NodeCount, find_counts, tallies
from pathcoder.findings.nodes import add_up, contradicts, is_doubtful_sum, sort_counts
from pathcoder.findings.plain import PlainText, before
from pathcoder.findings.sections import Sections, is_about_the_past
from pathcoder.phrase import Span
from pathcoder_training.findings import mentions
from pathcoder_training.findings.mentions import Mention

# For each question, its finder and a sign that a report might state it in a way that the finder misses.
_FINDERS: dict[str, tuple[Callable[[str], Iterable[Mention]], re.Pattern[str]]] = {
    "grade": (mentions.grade_mentions, re.compile(r"grad(?:e|ing)|differenti|nottingham|richardson")),
    "pT": (mentions.t_mentions, re.compile(r"tnm|pt ?[^a-z .x]|t stage|\(pt\)")),
    "pN": (mentions.n_mentions, re.compile(r"\A(?!.*n ?x).*(?:tnm|pn ?[^a-z .]|n stage|\(pn\))")),
    "gleason": (mentions.gleason_mentions, re.compile("gleason")),
    "er": (partial(mentions.receptor_mentions, "er"), re.compile(r"estrogen|er/pr|\ber ?:")),
    "pr": (partial(mentions.receptor_mentions, "pr"), re.compile(r"progest|er/pr|\bpgr\b|\bpr ?:")),
    "her2": (partial(mentions.receptor_mentions, "her2"), receptors.MARKERS["her2"]),
}
_BOX = re.compile(r"(?:_{3,}|\[ ?\]|\( ?\)|[\u2610\u25a1])")
_UNTICKED = re.compile(_BOX.pattern + " ?$")
_TICKED = re.compile(r"[\[(_] ?x ?[\])_]|[\u2611\u2612]")
_NO_RESULT_HERE = re.compile(
    r".{0,100}?(?:pending|ordered|will be|to follow|unknown|taken|(?:previously (?:performed|reported|done))"
    r"|(?:performed|done) on (?:\w+\.? )?(?:another|prior|previous))"
)
_NODES_COUNTED = re.compile(
    r"(?:\d|one|two|three|four|five|six|seven|eight|nine|ten|teen) (?:lymph )?node|nodes?.{0,25}\d"
)
_BLADDER = re.compile(r"urothelial|transitional cell|cystoprostatectomy")
_LIST_GAP = 130
_TWO_TIER = {"G1": "low", "G2": "low", "G3": "high", "G4": "high"}


def _agree(key: str, value: str, other: str) -> bool:
    if key in ("pT", "pN"):
        return stage.main_category(value) == stage.main_category(other)
    if key == "her2" and "equivocal" in (value, other):
        # An equivocal stain is settled by a later test, and is no contradiction of it.
        return True
    return value == other or _TWO_TIER.get(value) == other or _TWO_TIER.get(other) == value


def _without_lists(found: Sequence[Mention]) -> list[Mention]:
    """Three or more different values in a row are a checklist or a key, not a finding."""
    runs: list[list[Mention]] = []
    for mention in found:
        if runs and mention.start - runs[-1][-1].end < _LIST_GAP:
            runs[-1].append(mention)
        else:
            runs.append([mention])
    return [mention for run in runs if len({each.value for each in run} - {"high", "low"}) < 3 for mention in run]


def _locate(key: str, text: str, sections: Sections, label: str | None) -> list[Span] | None:
    find, sign = _FINDERS[key]
    is_marker = key in ("er", "pr", "her2")
    if key in ("gleason", "er", "pr", "her2") and not sign.search(text) and not (is_marker and key in text):
        return []
    found = sorted(set(find(text)))
    if not found:
        # An addendum often gives what the report first calls pending, so every mention has to be without a result.
        is_silent = all(is_marker and _NO_RESULT_HERE.match(text, each.end()) for each in sign.finditer(text))
        return [] if is_silent else None
    current = [
        mention
        for mention in _without_lists(found)
        if not is_about_the_past(text, mention.start)
        and not _UNTICKED.search(before(text, mention.start, 6))
        and not _BOX.search(text, mention.start, mention.end)
    ]
    # A resection's history often carries the markers of the same tumour's biopsy.
    stated = [mention for mention in current if is_marker or sections.kind_at(mention.start) != "history"]
    if not stated:
        # A history section has no clear end, so what agrees with the label there may be a diagnosis after all.
        return None if _TICKED.search(text) or current else []
    if label is None:
        if (key == "gleason" and _BLADDER.search(text)) or (key == "grade" and "gleason" in text):
            return None
        if not all(_agree(key, one.value, other.value) for one in stated for other in stated):
            return None
    else:
        stated = [mention for mention in stated if _agree(key, mention.value, label)]
    return [(mention.start, mention.end) for mention in stated] or None


def _count_spans(text: str, counts: Sequence[NodeCount]) -> list[Span]:
    """A count that ends in a tally is taught by the tally alone, which is short."""
    spans = []
    for start, end, *_ in counts:
        phrase = text[start:end]
        tally = next((each for each in tallies(phrase) if "/" in phrase[each.start : each.end]), None)
        spans.append((start + tally.start, start + tally.end) if tally else (start, end))
    return spans


def _locate_nodes(text: str, sections: Sections, labels: Mapping[str, str]) -> dict[str, list[Span]]:
    counts = find_counts(text)
    summaries, parts = sort_counts(text, sections, counts)
    if not summaries and not parts:
        return {} if _NODES_COUNTED.search(text) else {"nodes_total": [], "nodes_part": []}
    wanted = labels.get("nodes_positive"), labels.get("nodes_examined")

    is_doubtful = (
        contradicts(text, summaries[0], parts) if summaries else is_doubtful_sum(text, sections, parts, counts)
    )
    if is_doubtful and wanted[1] is None:
        return {}

    def fits(counts: Sequence[NodeCount]) -> bool:
        return all(
            value is None or label in (None, str(value)) for value, label in zip(add_up(counts), wanted, strict=True)
        )

    if not fits(summaries[:1] or parts):
        return {"nodes_part": _count_spans(text, parts)} if parts and fits(parts) else {}
    located = {"nodes_total": _count_spans(text, summaries), "nodes_part": _count_spans(text, parts)}
    if summaries and parts and add_up(parts)[1] != summaries[0].examined:
        del located["nodes_part"]
    return located


def _in_original(plain: PlainText, spans: Iterable[Span]) -> list[Span]:
    """Sorted, with overlapping spans joined."""
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start < joined[-1][1]:
            start, last_end = joined.pop()
            end = max(end, last_end)
        joined.append((start, end))
    return [plain.original_span(start, end) for start, end in joined]


def locate_findings(text: str, labels: Mapping[str, str]) -> dict[str, list[Span]]:
    """Each question's answer spans. An empty list means "not stated"; a missing key means "cannot tell"."""
    plain = PlainText(text)
    sections = Sections(plain.text)
    known = {name: label for name, label in labels.items() if not label.endswith("X")}
    located = {key: _locate(key, plain.text, sections, known.get(key)) for key in _FINDERS}
    located |= _locate_nodes(plain.text, sections, known)
    return {key: _in_original(plain, spans) for key, spans in located.items() if spans is not None}


_LENGTH = r"(?P<length>\d{1,3}(?:[.,]\d{1,2})?(?: ?(?:[cm]m )?x ?\d{1,3}(?:[.,]\d{1,2})?){0,2} ?[cm]m)\b"
_SIZE = re.compile(
    r"(?:tumou?r size|size of (?:the )?(?:invasive )?(?:tumou?r|carcinoma)|(?:maximum|greatest) tumou?r "
    r"(?:diameter|dimension)"
    r"|(?:tumou?r|carcinoma) measur(?:es|ing))(?:(?!margin|node|specimen|over |than )[^\d<>]){0,45}" + _LENGTH
)
_SIZE_IN_DIAGNOSIS = re.compile(
    r"(?:carcinoma|sarcoma|melanoma)(?:(?!margin|node|metasta|than |invad|depth)[^\d<>.]){0,30}"
    + _LENGTH
    + r"\)?\.? in\.? (?:greatest|maximum|largest)"
)
_METASTASIS = re.compile(r"metasta|node")


def locate_size(text: str) -> dict[str, list[Span]]:
    """The `size` question's spans: plain statements of the tumour's greatest dimension, where they agree."""
    plain = PlainText(text)
    found = [
        match
        for pattern in (_SIZE, _SIZE_IN_DIAGNOSIS)
        for match in pattern.finditer(plain.text)
        if not _METASTASIS.search(before(plain.text, match.start(), 35))
    ]
    if not found:
        return {} if re.search(r"\d ?[cm]m\b", plain.text) else {"size": []}
    millimetres = {
        round(max(map(float, re.findall(r"[\d.]+", length.replace(",", ".")))) * (10 if length.endswith("cm") else 1))
        for length in (match["length"] for match in found)
    }
    return {"size": _in_original(plain, (match.span("length") for match in found))} if len(millimetres) == 1 else {}
