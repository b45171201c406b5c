"""The codes and labels that a reviewer chooses from."""

import io
import re
import tomllib
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pathcoder.bundle import Bundle
from pathcoder.marrow.labels import STANDARD
from pathcoder.reports.coder import CoderModel
from pathcoder.reports.decoding import IMPOSSIBLE
from pathcoder.v1.coder_pb2 import ClassifyRequest, Description

# A registry codes the primary, so never behaviour /6 or /9.
CODE_SHAPES = {"site": re.compile(r"C(?:[0-7][0-9]|80)\.[0-9]"), "histology": re.compile(r"[89][0-9]{3}/[0-3]")}
UNLISTED = "Not in the model's list"
_MATCHES_SHOWN = 30
_BY_CODE = re.compile(r"\s*(?:[cC]|[mM]-?)?[0-9][0-9./ ]*")
# The coder's chances for a phrase: above the first it outranks a part of a name, and below the second it is left out.
_SURE, _POSSIBLE = 0.8, 0.02


class Entry(NamedTuple):
    code: str
    name: str
    # With the tumour's other code.
    impossible: bool = False
    # True where no name has the words, and only the coder suggests it.
    guessed: bool = False


class Catalogue:
    def __init__(self, bundle: Bundle) -> None:
        self.names: dict[str, str] = {}
        self.labels = set(STANDARD)
        self._places: dict[str, dict[str, int]] = {"site": {}, "histology": {}}
        if bundle.has("marrow"):
            self.labels.update(bundle.read_json("marrow/config.json")["scoring"]["labels"])
        self._coding = coding = bundle if bundle.has("reports") else Bundle()
        listed = coding.read_json("reports/labels.json")
        for axis, entries in (("site", listed["sites"]), ("histology", listed["histologies"])):
            self._places[axis] = {each["code"]: place for place, each in enumerate(entries)}
            self.names |= {each["code"]: each["name"] for each in entries}
        tables = tomllib.loads(Path(__file__).with_name("synonyms.toml").read_text("utf-8"))
        synonyms = tables["site"] | tables["histology"]
        self._wordings = {
            code: [_words(each) for each in (name, *synonyms.get(code, ()))] for code, name in self.names.items()
        }
        pairs = np.load(io.BytesIO(coding.read("reports/pairs.npz")))
        self._impossible, self._frequencies = pairs["ratings"] == IMPOSSIBLE, pairs["frequencies"].astype(float)

    @property
    def sites(self) -> list[Entry]:
        return [Entry(code, self.names[code]) for code in self._places["site"]]

    def is_impossible(self, site: str, histology: str) -> bool:
        row, column = self._places["site"].get(site), self._places["histology"].get(histology)
        return row is not None and column is not None and bool(self._impossible[row, column])

    def with_labels(self, counts: Mapping[str, int]) -> dict[str, int]:
        """The counts of every label, by name."""
        return dict(sorted({**dict.fromkeys(self.labels, 0), **counts}.items()))

    def named(self, query: str) -> set[str]:
        """The codes of either axis with a name that has these words, or words that start so."""
        wanted = [] if _BY_CODE.fullmatch(query) else _words(query)
        return {code for code in self.names if self._fit(code, wanted) < 2} if wanted else set()

    def search(self, axis: str, query: str, partner: str = "") -> list[Entry]:
        """By the start of a code or by any phrase. What is usual with `partner`, the other code, comes first."""
        frequencies, other = (self._frequencies, "histology") if axis == "site" else (self._frequencies.T, "site")
        overall = frequencies.sum(axis=1)
        place = self._places[other].get(partner)
        usual = overall if place is None else frequencies[:, place]
        by_code = _BY_CODE.fullmatch(query)
        digits, wanted = _digits(query), [] if by_code else _words(query)
        chances = self._chances(axis, query) if len("".join(wanted)) > 2 else {}
        ranked = []
        for code, place in self._places[axis].items():
            fit, chance = self._fit(code, wanted), chances.get(code, 0)
            found = _digits(code).startswith(digits) if by_code else fit < 3 or chance > _POSSIBLE
            if found and CODE_SHAPES[axis].fullmatch(code):
                impossible = self.is_impossible(*((code, partner) if axis == "site" else (partner, code)))
                guess = -chance if fit == 3 else 0
                rank = (fit > 0, chance < _SURE, fit, guess, impossible, -usual[place], -overall[place], code)
                ranked.append((rank, Entry(code, self.names[code], impossible, guessed=fit == 3)))
        # ICD-O lets a pathologist give any behaviour to any morphology, and adds codes each year.
        if not ranked and by_code and CODE_SHAPES[axis].fullmatch(code := f"{digits[:4]}/{digits[4:]}"):
            return [Entry(code, UNLISTED)]
        return [entry for _, entry in sorted(ranked)[:_MATCHES_SHOWN]]

    def _fit(self, code: str, wanted: list[str]) -> int:
        """0 for a whole name, 1 for the starts of its words, 2 for parts of them, and 3 for none."""
        names = self._wordings[code]
        if any(sorted(words) == sorted(wanted) for words in names):
            return 0
        if any(all(any(word.startswith(part) for word in words) for part in wanted) for words in names):
            return 1
        return 2 if any(all(part in " ".join(words) for part in wanted) for words in names) else 3

    def _chances(self, axis: str, phrase: str) -> dict[str, float]:
        description = Description(site=phrase) if axis == "site" else Description(histology=phrase)
        (found,) = self._coder.classify(ClassifyRequest(descriptions=[description])).classifications
        return {each.code: each.probability for each in (found.sites if axis == "site" else found.histologies)}

    @cached_property
    def _coder(self) -> CoderModel:
        return CoderModel(self._coding)


def _digits(text: str) -> str:
    return re.sub("[^0-9]", "", text)


def _words(text: str) -> list[str]:
    """In one spelling for British and American, and without the words that tell no two names apart."""
    words = re.findall(r"\w+", re.sub("[ao]e", "e", text.lower()).replace("our", "or"))
    return [each for each in words if each not in ("nos", "of", "the")] or words
