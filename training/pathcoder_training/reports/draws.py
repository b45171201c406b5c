"""Random tumours: an organ, a site in it and a tumour type, each with a wording."""

import random
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from pathcoder.registry import is_tumor
from pathcoder.reports.decoding import IMPOSSIBLE, VALID
from pathcoder_training.reports.example import Example, Tumor
from pathcoder_training.reports.organs import Organ, TumorType, organ_of, organs, side_in
from pathcoder_training.terminology.labels import Labels
from pathcoder_training.terminology.tree import Term, Tree, words

_SIDE_WORDINGS = ("left", "right") * 5 + ("Lt", "Rt", "L", "R")
_NOS = re.compile(r",? NOS\b")
_TABLE_TERM_SHARE, _REAL_SHARE = 0.3, 0.25
_MOST_DRAWS = 300
_HEADING = re.compile(r"^.*:[\s.]*", re.DOTALL)
_PLAIN_WORDING = re.compile(r"[\w ,/()'-]{4,90}")
# On the left breast; the right is its mirror image.
_CLOCK_HOURS = {"C50.2": (10, 11), "C50.3": (7, 8), "C50.4": (1, 2), "C50.5": (4, 5), "C50.8": (3, 6, 9, 12)}
_CLOCK_TIMES = ("{} o'clock", "{} o'clock", "{}:00", "{} o'clock position", "{} oclock", "{} OC", "{} o\u2019clock")
_CLOCK_SITES = (
    "{side} breast, {time}", "breast, {side}, {time}", "{side} breast at {time}", "{side} breast mass, {time}",
    "{time}, {side} breast", "breast ({side}) {time}", "{side} breast {time}, {distance} cm from nipple",
    "{side} breast, {distance} cm FN, {time}",
)  # fmt: skip


class NothingFitsError(Exception):
    """By the registry's rules, some tumours might be one primary with any other."""


@dataclass(frozen=True)
class Draw:
    organ: Organ
    tumor_type: TumorType
    name: str
    site: str
    site_wording: str

    @property
    def coded_site(self) -> str:
        return self.tumor_type.coded_to or self.site


class Draws:
    """Draws from the organ banks, from `real` reports' diagnoses and, given a tree, from every code's terms."""

    def __init__(self, labels: Labels, tree: Tree | None, real: Sequence[Example] = ()) -> None:
        self._labels = labels
        self._real = [draw for each in real for tumor in each.tumors if (draw := self._quoted(each.text, tumor))]
        self._tree = tree
        self._organ_weights = [len(organ.tumors) + sum(map(len, organ.sites.values())) / 2 for organ in organs()]
        self._bank_codes = {
            (organ, frozenset(words(name))): each for organ in organs() for each in organ.tumors for name in each.names
        }
        # An operation that only one organ has, such as "orchiectomy", can stand for its site.
        uses = Counter(word for organ in organs() for word in set(words(" ".join(organ.procedures))))
        self._operations = {
            organ: [
                each for each in organ.procedures if any(w.endswith("ectomy") and uses[w] == 1 for w in words(each))
            ]
            for organ in organs()
        }
        entries = tree.histologies.values() if tree else ()
        self._table_codes = [each for each in entries if each.code[-1] in "0123" and each.terms]
        self._usual_sites = {each.code: self._find_usual_sites(each.code) for each in self._table_codes}

    def tumor(self, rng: random.Random, fits: Callable[[Draw], bool] = lambda _: True) -> Draw:
        for _ in range(_MOST_DRAWS):
            from_table = self._table_codes and rng.random() < _TABLE_TERM_SHARE
            draw = self._from_table(rng) if from_table else self.in_organ(rng, self.organ(rng))
            draw = rng.choice(self._real) if self._real and rng.random() < _REAL_SHARE else draw
            if draw and is_tumor(draw.coded_site, draw.tumor_type.code) and fits(draw):
                return draw
        raise NothingFitsError

    def organ(self, rng: random.Random) -> Organ:
        return rng.choices(organs(), self._organ_weights)[0]

    def in_organ(self, rng: random.Random, organ: Organ) -> Draw | None:
        """None where the pair came out impossible."""
        (tumor_type,) = rng.choices(organ.tumors, [each.weight**0.7 for each in organ.tumors])
        sites = tumor_type.sites or [*organ.sites, organ.default_site]
        site = rng.choice(sites)
        draw = Draw(organ, tumor_type, rng.choice(tumor_type.names), site, self.site_wording(rng, organ, site))
        return draw if self._possible(draw) else None

    def site_wording(self, rng: random.Random, organ: Organ, site: str) -> str:
        wordings = organ.sites.get(site)
        if site in _CLOCK_HOURS and rng.random() < 0.5:
            return _clock_wording(rng, site)
        if site == organ.default_site and self._operations[organ] and rng.random() < 0.15:
            operation = rng.choice(self._operations[organ])
            wordings = ["{side} " + operation if site in self._labels.paired else operation]
        if self._tree and (not wordings or rng.random() < 0.1):
            wording = _NOS.sub("", rng.choice(self._tree.sites[site].terms).text)
            sided = site in self._labels.paired and not side_in(wording) and rng.random() < 0.6
            wordings = ["{side} " + wording if sided else wording]
        return rng.choice(wordings or organ.nouns).replace("{side}", rng.choice(_SIDE_WORDINGS))

    def benign_name(self, rng: random.Random, organ: Organ) -> str:
        if self._table_codes and rng.random() < 0.3:
            draw = self._from_table(rng)
            if draw and not any(is_tumor(site, draw.tumor_type.code) for site in (draw.coded_site, organ.default_site)):
                return draw.name
        return rng.choice(organ.benign)

    def description(self, rng: random.Random) -> tuple[str, str, tuple[str, ...], str]:
        """A site's and a histology's wording, the site if it is certain, and the histology: any term of any code."""
        if self._tree and rng.random() < 0.15:
            entry = rng.choice(self._table_codes)
            return "", _spoken(rng, rng.choice(entry.terms)), (), entry.code
        if self._tree and rng.random() < 0.15:
            site = rng.choice(list(self._tree.sites.values()))
            return rng.choice(site.terms).text, "malignant neoplasm", (site.code,), "8000/3"
        draw = (self._from_table(rng) if self._table_codes and rng.random() < 0.6 else None) or self.tumor(rng)
        return draw.site_wording, draw.name, (draw.coded_site,), draw.tumor_type.code

    def _quoted(self, text: str, tumor: Tumor) -> Draw | None:
        """A real diagnosis in its own words, where one phrase proves each code."""
        phrases = [tumor.answers.get(axis, ()) for axis in ("site", "histology")]
        if not tumor.proved or any(len(each) != 1 for each in phrases) or not (organ := organ_of(tumor.sites[0])):
            return None
        site, name = (
            " ".join(_HEADING.sub("", text[start:end]).replace(". ", " ").split()) for ((start, end),) in phrases
        )
        draw = Draw(organ, TumorType(tumor.histologies[0], 1, [], []), name, tumor.sites[0], site)
        names_a_tumor = re.search(r"oma\b", name, re.IGNORECASE)
        is_plain = _PLAIN_WORDING.fullmatch(site) and _PLAIN_WORDING.fullmatch(name) and names_a_tumor
        return draw if is_plain and (organ.has_sides or not side_in(site)) and self._possible(draw) else None

    def _from_table(self, rng: random.Random) -> Draw | None:
        entry = rng.choice(self._table_codes)
        term = rng.choice([each for each in entry.terms if not each.loose] or entry.terms)
        site = rng.choice(term.sites or self._usual_sites[entry.code])
        if not (organ := organ_of(site)):
            return None
        # Where a bank knows the name in this organ, it knows today's code for it.
        known = self._bank_codes.get((organ, frozenset(words(term.text))))
        tumor_type = known or next((each for each in organ.tumors if each.code == entry.code), None)
        tumor_type = tumor_type or TumorType(entry.code, 1, [], [])
        draw = Draw(organ, tumor_type, _spoken(rng, term), site, self.site_wording(rng, organ, site))
        if not known:
            draw = replace(draw, tumor_type=replace(tumor_type, notes=[]))
        return draw if self._possible(draw) else None

    def _find_usual_sites(self, code: str) -> list[str]:
        """The banks' and SEER's sites for a code; failing those, the sites of the nearest code that has some."""
        assert self._tree
        for length in (6, 4, 3, 2):
            in_banks = [
                site
                for organ in organs()
                for each in organ.tumors
                if each.code[:length] == code[:length]
                for site in ([each.coded_to] if each.coded_to else each.sites or organ.sites)
            ]
            hinted = [site for term in self._tree.histologies[code].terms for site in term.sites]
            # A leukaemia is valid in the marrow, and a lymphoma nearly anywhere.
            valid = [site for site in self._tree.sites if self._labels.rating(site, code) == VALID]
            if sites := in_banks * (1 + len(valid) // max(len(in_banks), 1)) + valid + hinted:
                return sites
        return list(self._tree.sites)

    def _possible(self, draw: Draw) -> bool:
        known = draw.tumor_type.code in self._labels.places and draw.coded_site in self._labels.places
        return known and self._labels.rating(draw.coded_site, draw.tumor_type.code) != IMPOSSIBLE


def _clock_wording(rng: random.Random, site: str) -> str:
    side, hour = rng.choice(_SIDE_WORDINGS), rng.choice(_CLOCK_HOURS[site])
    time = rng.choice(_CLOCK_TIMES).format(hour if side[0] in "lL" else 12 - hour or 12)
    return rng.choice(_CLOCK_SITES).format(side=side, time=time, distance=rng.randint(1, 12))


def _spoken(rng: random.Random, term: Term) -> str:
    """An index entry such as "Carcinoma, duct, infiltrating", often turned round as a pathologist would write it."""
    text = _NOS.sub("", term.text) if rng.random() < 0.85 else term.text
    parts = text.split(", ")
    if "NOS" not in parts and not re.search(r", (?:with|of|in)\b|type|variant", text) and rng.random() < 0.6:
        parts.reverse()
        return " ".join(parts).lower()
    return text
