"""Changes a report's words for sides and subsites, and its labels with them, so that no report is learned by heart."""

import random
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from pathcoder.reports.sides import OPPOSITE
from pathcoder_training.reports.example import Edit, Example, Span, Tumor


def _pattern(words: str) -> re.Pattern[str]:
    """A space stands for any gap between two words, since scans put full stops at line ends."""
    return re.compile(words.replace(" ", r"[\s.,-]{1,3}"), re.IGNORECASE)


def _both_ways(pairs: str) -> dict[str, str]:
    return {one: other for pair in map(str.split, pairs.split(",")) for one, other in (pair, pair[::-1])}


_SIDES = _both_ways("left right, lt rt, lul rul, lll rll")
_SIDE_IN_A_LETTER = _pattern(r"\b[lr]\)? (?:breast|lung|kidney|renal|ovar|front|temp|pariet|upper|lower|side)|\([lr]\)")
_OF_ONE_LUNG = _pattern(r"middle|lingul|rml|intermedi")
_RIGHT_AND_LEFT_DIFFER = ("C18", "C19", "C20", "C26")

_TIME = _pattern(r"(?<![\d.:])(?:\d\d?(?::[03]0)?\s?(?:-|to|and|/)\s?)?\d\d?(?::[03]0|(?=\W{0,3}o\W{0,3}c(?:lock|\b)))")
_HOUR = re.compile(r"(\d\d?)(:[03]0)?")
# A site's phrase that holds one of these places the tumour by something that is not turned with the rest.
_UNTURNED = _pattern(r"\d|clock|axill|tail|supero|infero|cranial|caudal|above|below|inframam|stern")


@dataclass(frozen=True)
class _Turn:
    """A reflection of the breast: a time becomes `axis` minus that time."""

    axis: int
    words: Mapping[str, str]
    sites: Mapping[str, str]


_TURNS = (
    _Turn(12, _both_ways("inner outer, medial lateral, uiq uoq, liq loq"), _both_ways("C50.2 C50.4, C50.3 C50.5")),
    _Turn(6, _both_ways("upper lower, superior inferior, uiq liq, uoq loq"), _both_ways("C50.2 C50.3, C50.4 C50.5")),
)


@dataclass(frozen=True)
class _Parts:
    """Subsites that can stand in one another's place."""

    # By site code: the words that name it, and what is written for it.
    named: Mapping[str, tuple[str, str]]
    # What must name the organ, where a subsite's name does not.
    organ: str
    # What places a tumour in other words.
    telltales: str
    # What is written for no subsite, and for a tumour across two.
    unstated: Sequence[str]
    across: Sequence[str]
    patterns: dict[str, re.Pattern[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.patterns.update({code: _pattern(rf"\b(?:{words})\b") for code, (words, _) in self.named.items()})


_ACROSS = ("{} and {}", "junction of the {} and {}", "{}/{}")
_TRANSVERSE = {"C18.4": ("transverse(?: colon)?", "transverse colon")}
# Neighbours follow one another.
_PARTS = (
    _Parts(
        {"C34.1": ("upper(?= lob)", "upper"), "C34.2": ("middle(?= lob)", "middle"),
         "C34.3": ("lower(?= lob)", "lower")},
        "",
        r"(?:upper|lower|middle)(?! para)|lingul|\b[lr][uml]l|apical|apex"
        r"|bas(?:al|ilar) seg|(?:superior|inferior) (?:lob|seg)|\bs ?\d",
        ("lung", "pulmonary"),
        ("{} and {}", "{} and {}", "{}/{}", "{} lobe and {}"),
    ),
    _Parts(
        {"C71.1": ("frontal", "frontal"), "C71.2": ("temporal", "temporal"), "C71.3": ("parietal", "parietal"),
         "C71.4": ("occipital", "occipital")},
        "",
        r"front|tempor|pariet|occip|hippocamp|amygd|insula|uncus|thalam|callos|motor",
        (),
        ("{}-{}", "{} {}", "{}/{}", "{} and {}", "{stem}o{1}", "{stem}o-{1}"),
    ),
    _Parts(
        {"C18.0": ("ca?ecum|ca?ecal", "cecum"), "C18.2": ("ascending(?: colon)?", "ascending colon"),
         "C18.3": ("hepatic flexure", "hepatic flexure"), **_TRANSVERSE},
        "",
        r"ca?ec[au]|ascend|flexure|transvers|sigm|descend",
        (),
        _ACROSS,
    ),
    _Parts(
        {**_TRANSVERSE, "C18.5": ("splenic flexure", "splenic flexure"),
         "C18.6": ("descending(?: colon)?", "descending colon"), "C18.7": ("sigmoid(?: colon)?", "sigmoid colon")},
        "",
        r"ca?ec[au]|ascend|flexure|transvers|sigm|descend|\brect|anterior resect|(?:left|right) (?:hemi)?col",
        ("colon",),
        _ACROSS,
    ),
    _Parts(
        {"C67.1": ("dome", "dome"), "C67.3": ("anterior wall", "anterior wall"),
         "C67.2": ("(?:(?:left|right) )?lateral wall", "lateral wall"),
         "C67.4": ("posterior wall", "posterior wall"), "C67.0": ("trigone", "trigone")},
        "bladder",
        r"(?:anterior|posterior|lateral|left|right)(?: \w+)? wall|trigon|\bbase\b|orifice|neck",
        (),
        _ACROSS,
    ),
    _Parts(
        {"C16.1": ("fundus", "fundus"), "C16.2": ("body|corpus", "body"), "C16.3": ("antrum|antral", "antrum")},
        "stomach|gastr",
        r"fund|antr|pylor|cardia|junction|curv|(?:distal|proximal) (?:stom|gastr)",
        (),
        _ACROSS,
    ),
)  # fmt: skip
_ACROSS_SHARE = 0.17


def swapped(rng: random.Random, example: Example) -> Example:
    """Perhaps with its sides exchanged, and perhaps with its tumour in another subsite."""
    if not all(each.sites for each in example.tumors) or not example.tumors:
        return example
    if rng.random() < 0.45:
        example = mirrored(example)
    if all(each.sites[0].startswith("C50") for each in example.tumors):
        for turn in (each for each in _TURNS if rng.random() < 0.45):
            example = _turned(example, turn)
        return example
    return in_another_part(rng, example) if rng.random() < 0.6 else example


def mirrored(example: Example) -> Example:
    """Left for right throughout. Unchanged where a side is told in a way that would not follow."""
    organs = {site[:3] for each in example.tumors for site in each.sites}
    if (
        not organs.isdisjoint(_RIGHT_AND_LEFT_DIFFER)
        or ("C34" in organs and _OF_ONE_LUNG.search(example.text))
        or _SIDE_IN_A_LETTER.search(example.text)
    ):
        return example
    edits = _exchanges(example.text, _SIDES)
    if not all(
        _is_touched(each.answers.get("laterality", ())[:1], edits) for each in example.tumors if each.side in OPPOSITE
    ):
        return example
    if "C50" in organs:
        if not _can_turn(example):
            return example
        edits += _reflected_times(example.text, 12)
    tumors = [replace(each, side=OPPOSITE.get(each.side or "", each.side)) for each in example.tumors]
    return replace(example, tumors=tumors).edited(edits)


def in_another_part(rng: random.Random, example: Example) -> Example:
    """The tumour trades places with another subsite, or comes to lie across its own and a near one."""
    if not (parts := _parts_of(rng, example)):
        return example
    (tumor,) = example.tumors
    old = tumor.sites[0]
    codes = [code for code in parts.named if code != "C34.2" or _is_in_right_lung(example)]
    if old not in codes:
        return example
    if rng.random() < _ACROSS_SHARE:
        place = codes.index(old)
        other = rng.choice(
            [codes[each] for each in (place - 2, place - 1, place + 1, place + 2) if 0 <= each < len(codes)]
        )
        if parts.patterns[other].search(example.text):
            return example
        names = [parts.named[each][1] for each in rng.sample((old, other), 2)]
        both = rng.choice(parts.across).format(*names, stem=names[0].removesuffix("al"))
        return _rewritten(example, parts, {old: both}, f"{old[:3]}.8")
    new = rng.choice([each for each in codes if each != old])
    return _rewritten(example, parts, {old: parts.named[new][1], new: parts.named[old][1]}, new)


def without_subsite(rng: random.Random, example: Example) -> Example:
    """With the organ's name wherever the subsite's was, if no other subsite is named."""
    if not (parts := _parts_of(rng, example)) or not parts.unstated:
        return example
    old = example.tumors[0].sites[0]
    if any(pattern.search(example.text) for code, pattern in parts.patterns.items() if code != old):
        return example
    return _rewritten(example, parts, {old: rng.choice(parts.unstated)}, f"{old[:3]}.9")


def _parts_of(rng: random.Random, example: Example) -> _Parts | None:
    """Those that hold a sole tumour's subsite, if the report gives it by its plain name alone."""
    if example.verdict != "tumor" or len(example.tumors) != 1 or len(example.tumors[0].sites) != 1:
        return None
    (tumor,) = example.tumors
    if not (fitting := [each for each in _PARTS if tumor.sites[0] in each.named]):
        return None
    parts, phrases, rest = rng.choice(fitting), site_phrases(example.text, tumor), example.text
    if [code for code, pattern in parts.patterns.items() if pattern.search(phrases)] != [tumor.sites[0]]:
        return None
    for pattern in parts.patterns.values():
        rest = pattern.sub("_", rest)
    return parts if _pattern(parts.organ).search(rest) and not _pattern(parts.telltales).search(rest) else None


def _rewritten(example: Example, parts: _Parts, wordings: Mapping[str, str], site: str) -> Example:
    edits = [
        (*found.span(), _cased(wording, found[0]))
        for code, wording in wordings.items()
        for found in parts.patterns[code].finditer(example.text)
    ]
    (tumor,) = example.tumors
    # Only the brain's single lobes are paired sites.
    side = None if site in ("C71.8", "C71.9") else tumor.side
    return replace(example, tumors=[replace(tumor, sites=(site,), side=side)]).edited(edits)


def _is_in_right_lung(example: Example) -> bool:
    return example.tumors[0].side == "right" and "left" not in example.text.lower()


def _turned(example: Example, turn: _Turn) -> Example:
    if not _can_turn(example):
        return example
    edits = _exchanges(example.text, turn.words) + _reflected_times(example.text, turn.axis)
    for tumor in example.tumors:
        follows = tumor.sites[0] not in turn.sites or _is_touched(tumor.answers.get("site", ())[:2], edits)
        if "C50.6" in tumor.sites or not follows:
            return example
    tumors = [replace(each, sites=tuple(turn.sites.get(site, site) for site in each.sites)) for each in example.tumors]
    return replace(example, tumors=tumors).edited(edits)


def _can_turn(example: Example) -> bool:
    placed = (each for each in example.tumors if each.sites != ("C50.9",))
    return not any(_UNTURNED.search(_without_times(site_phrases(example.text, each))) for each in placed)


def _without_times(text: str) -> str:
    return re.sub(r"_\W{0,3}o\W{0,3}clock", "", _TIME.sub("_", text), flags=re.IGNORECASE)


def _reflected_times(text: str, axis: int) -> list[Edit]:
    def reflected(hour: re.Match[str]) -> str:
        if not 1 <= int(hour[1]) <= 12:
            return hour[0]
        return f"{(axis - int(hour[1]) - (hour[2] == ':30')) % 12 or 12}{hour[2] or ''}"

    return [(*each.span(), _HOUR.sub(reflected, each[0])) for each in _TIME.finditer(text)]


def _exchanges(text: str, words: Mapping[str, str]) -> list[Edit]:
    found = re.finditer(rf"(?<![a-z])(?:{'|'.join(words)})(?![a-z])", text, re.IGNORECASE | re.ASCII)
    return [(*each.span(), _cased(words[each[0].lower()], each[0])) for each in found]


def site_phrases(text: str, tumor: Tumor) -> str:
    return " | ".join(text[start:end] for start, end in tumor.answers.get("site", ())[:2])


def _is_touched(spans: Sequence[Span], edits: Sequence[Edit]) -> bool:
    return any(start < e and s < end for start, end in spans for s, e, _ in edits)


def _cased(new: str, old: str) -> str:
    return new.upper() if old.isupper() else new.capitalize() if old[0].isupper() else new
