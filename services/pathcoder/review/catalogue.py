"""The codes and labels that a reviewer chooses from."""

import io
import re
from typing import NamedTuple

import numpy as np

from pathcoder.bundle import Bundle
from pathcoder.marrow.labels import STANDARD
from pathcoder.reports.decoding import IMPOSSIBLE

# A registry codes the primary, so never behaviour /6 or /9.
CODE_SHAPES = {"site": re.compile(r"C(?:[0-7][0-9]|80)\.[0-9]"), "histology": re.compile(r"[89][0-9]{3}/[0-3]")}
UNLISTED = "Not in the model's list"
_MATCHES_SHOWN = 30


class Entry(NamedTuple):
    code: str
    name: str
    # With the tumour's other code.
    impossible: bool = False


class Catalogue:
    def __init__(self, bundle: Bundle) -> None:
        self.names: dict[str, str] = {}
        self.labels = set(STANDARD)
        self._places: dict[str, dict[str, int]] = {"site": {}, "histology": {}}
        if bundle.has("marrow"):
            self.labels.update(bundle.read_json("marrow/config.json")["scoring"]["labels"])
        coding = bundle if bundle.has("reports") else Bundle()
        listed = coding.read_json("reports/labels.json")
        for axis, entries in (("site", listed["sites"]), ("histology", listed["histologies"])):
            self._places[axis] = {each["code"]: place for place, each in enumerate(entries)}
            self.names |= {each["code"]: each["name"] for each in entries}
        self._words = {code: _words(name) for code, name in self.names.items()}
        pairs = np.load(io.BytesIO(coding.read("reports/pairs.npz")))
        self._impossible, self._frequencies = pairs["ratings"] == IMPOSSIBLE, pairs["frequencies"].astype(float)

    @property
    def sites(self) -> list[Entry]:
        return [Entry(code, self.names[code]) for code in self._places["site"]]

    def is_impossible(self, site: str, histology: str) -> bool:
        row, column = self._places["site"].get(site), self._places["histology"].get(histology)
        return row is not None and column is not None and bool(self._impossible[row, column])

    def search(self, axis: str, query: str, partner: str = "") -> list[Entry]:
        """By the start of a code or parts of a name. What is usual with `partner`, the other code, comes first."""
        frequencies, other = (self._frequencies, "histology") if axis == "site" else (self._frequencies.T, "site")
        overall = frequencies.sum(axis=1)
        place = self._places[other].get(partner)
        usual = overall if place is None else frequencies[:, place]
        digits, wanted = _digits(query), _words(query)
        by_code = re.fullmatch(r"\s*(?:[cC]|[mM]-?)?[0-9][0-9./ ]*", query)
        ranked = []
        for code, place in self._places[axis].items():
            words = self._words[code]
            found = _digits(code).startswith(digits) if by_code else all(part in " ".join(words) for part in wanted)
            if found and CODE_SHAPES[axis].fullmatch(code):
                impossible = self.is_impossible(*((code, partner) if axis == "site" else (partner, code)))
                inside_words = not all(any(word.startswith(part) for word in words) for part in wanted)
                rank = (words != wanted, inside_words, impossible, -usual[place], -overall[place], code)
                ranked.append((rank, Entry(code, self.names[code], impossible)))
        # ICD-O lets a pathologist give any behaviour to any morphology, and adds codes each year.
        if not ranked and by_code and CODE_SHAPES[axis].fullmatch(code := f"{digits[:4]}/{digits[4:]}"):
            return [Entry(code, UNLISTED)]
        return [entry for _, entry in sorted(ranked)[:_MATCHES_SHOWN]]


def _digits(text: str) -> str:
    return re.sub("[^0-9]", "", text)


def _words(text: str) -> list[str]:
    """In one spelling for British and American."""
    return re.findall(r"\w+", re.sub("[ao]e", "e", text.lower()).replace("our", "or"))
