"""Misspellings, OCR slips, British or US spellings and other line ends, laid over an example."""

import random
import re
from dataclasses import replace

from pathcoder_training.reports.example import Edit, Example

_WORD = re.compile(r"[A-Za-z]{4,}")
_ENDS_A_LINE = re.compile(r":(?=\s)|\.(?=\n)")
_FILLED_IN = re.compile(r": +(\d+(?:\.\d+)?|yes|no)\b", re.IGNORECASE)
_OCR_SLIPS = {
    "m": "rn", "n": "ri", "l": "1", "i": "l", "o": "0", "e": "c", "c": "e", "a": "o", "s": "5", "d": "cl", "h": "b",
    "t": "f", "u": "v", "r": "n", "g": "q",
}  # fmt: skip
_COMMON_SLIPS = "llmmoiec"
_SPELLINGS = (
    ("tumor", "tumour"), ("leukem", "leukaem"), ("hemang", "haemang"), ("hemato", "haemato"), ("esophag", "oesophag"),
    ("cecum", "caecum"), ("cecal", "caecal"), ("nevus", "naevus"), ("pheo", "phaeo"), ("izing", "ising"),
    ("cythem", "cythaem"), ("anemia", "anaemia"), ("favor", "favour"), ("center", "centre"), ("fetal", "foetal"),
    ("celiac", "coeliac"), ("ized", "ised"), ("globulinem", "globulinaem"),
)  # fmt: skip
_OTHER_SPELLING = dict(_SPELLINGS) | {british: american for american, british in _SPELLINGS}
_SPELLED = re.compile("|".join(sorted(_OTHER_SPELLING, key=len, reverse=True)), re.IGNORECASE)


def with_noise(rng: random.Random, example: Example) -> Example:
    return _with_other_lines(rng, _misspelled(rng, example))


def _with_other_lines(rng: random.Random, example: Example) -> Example:
    """Interfaces wrap lines anywhere, or lose their ends. Neither may change an answer."""
    luck, text = rng.random(), example.text
    if luck < 0.15 or luck > 0.94:
        text = text.replace("\n", " ")
    if luck > 0.78:
        text = re.sub(rf"(?=[^\n]{{{(width := rng.randint(20, 80))}}})([^\n]{{1,{width}}}) ", "\\1\n", text)
    return replace(example, text=text)


def _misspelled(rng: random.Random, example: Example) -> Example:
    if rng.random() < 0.3:
        edits = [
            (*each.span(), _OTHER_SPELLING.get(each[0].lower(), each[0])) for each in _SPELLED.finditer(example.text)
        ]
        example = example.edited(edits) if edits else example
    if rng.random() < 0.15:
        # Many reports have line ends in place of punctuation.
        example = example.edited(
            (*each.span(), "") for each in _ENDS_A_LINE.finditer(example.text) if rng.random() < 0.7
        )
    if rng.random() < 0.03:
        example = _in_blanks(rng, example)
    style = rng.random()
    if style < 0.3:
        # A slip in the words that decide the code teaches the most.
        deciding = [
            span for tumor in example.tumors for key in ("site", "histology") for span in tumor.answers.get(key, ())
        ]
        rate = rng.choice((0.02, 0.05, 0.15))
        return example.edited(
            _slip(rng, word)
            for word in _WORD.finditer(example.text)
            if rng.random() < (0.3 if not example.verdict or any(a <= word.start() < b for a, b in deciding) else rate)
        )
    if style < 0.36:
        # A scanner misreads the same few letters throughout.
        letters = re.compile("|".join(rng.sample(_COMMON_SLIPS, 2)), re.IGNORECASE)
        found = letters.finditer(example.text)
        return example.edited(
            (*each.span(), _OCR_SLIPS.get(each[0].lower(), "")) for each in found if rng.random() < 0.3
        )
    if style < 0.43:
        # Some transcriptions end every printed line with a full stop.
        return example.edited((*each.span(), ". ") for each in re.finditer(r"\s", example.text) if rng.random() < 0.12)
    return example


def _in_blanks(rng: random.Random, example: Example) -> Example:
    """A form's values are typed over its lines of underscores, and some of each line is left."""
    ends = (place for each in _FILLED_IN.finditer(example.text) for place in each.span(1))
    return example.edited((place, place, "_" * rng.choice((0, 1, 1, 2, 3))) for place in ends)


def _slip(rng: random.Random, word: re.Match[str]) -> Edit:
    place = rng.randrange(word.start() + 1, word.end() - 1)
    letter, following = word.string[place].lower(), word.string[place + 1]
    match rng.randrange(6):
        case 0:
            return place, place + 1, ""
        case 1:
            return place, place + 2, following + letter
        case 2:
            return place, place + 1, letter + rng.choice((letter, " "))
        case 3:
            return place, place + 1, rng.choice("aeiou")
    return place, place + 1, _OCR_SLIPS.get(letter, "")
