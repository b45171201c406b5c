"""A second witness for a tumour's side: whether the report gives the same diagnosis to the organ's other side."""

import re

OPPOSITE = {"left": "right", "right": "left"}
_WORD = re.compile(r"[a-z]+")
_SIDE = {side: re.compile(rf"{side}\b") for side in OPPOSITE}
_NO_ORGAN = {*OPPOSITE, "upper", "lower", "middle", "inner", "outer", "the", "of", "and", "in", "at"}
# After one of these, a tumour's name is no longer that specimen's diagnosis.
_BREAKS = {"no", "not", "negative", "without", "free", "history", "metastatic", "benign", "see"}
# In characters: how near a side lies to its organ, and the diagnosis to both.
_NEAR, _REACH = 24, 160


def is_on_other_side(text: str, side: str, site_phrase: str, histology_phrase: str) -> bool:
    """As in "Right breast: ductal carcinoma" for a ductal carcinoma of the left breast."""
    if side not in OPPOSITE:
        return False
    organ = set(_WORD.findall(site_phrase.lower())) - _NO_ORGAN
    name = _WORD.findall(histology_phrase.lower())
    if not name:
        return False
    text = text.lower()
    for other in _SIDE[OPPOSITE[side]].finditer(text):
        before = _WORD.findall(text, max(other.start() - _NEAR, 0), other.start())
        after = _WORD.findall(text, other.end(), other.end() + _REACH + len(histology_phrase))
        if organ.isdisjoint(before[-1:] + after[:1]):
            continue
        for place, word in enumerate(after):
            if after[place : place + len(name)] == name:
                return True
            if word == side or word in _BREAKS:
                break
    return False
