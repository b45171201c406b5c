"""Moves a tumour's subsite out of its diagnosis, into the history or another line, as many reports have it."""

import random
import re

from pathcoder_training.reports.organs import Organ

_HEADINGS = (
    "Clinical history:", "CLINICAL HISTORY:", "Clinical details:", "Hx:", "Indication:", "Pre-op diagnosis:",
    "Clinical information -", "History.", "Clinical diagnosis:", "Reason for procedure:", "Relevant history:", "",
)  # fmt: skip
_HISTORIES = (
    "{age}-year-old with a mass in the {place}.", "Mass, {place}.", "{place} lesion.", "{size} cm {place} mass.",
    "{age} y/o, {place} nodule on imaging.", "Lesion {place}, r/o malignancy.",
    "Imaging shows a {size} cm lesion at {place}.",
    "Patient presents with a lump ({place}).", "{age} yo with {place} mass. {history}",
    "{history} Tumor located in {place}.",
    "Suspicious area in {place}; biopsy requested.", "Abnormality of the {place} noted {size} months ago", "{place}",
)  # fmt: skip
_OTHER_LINES = (
    "Tumor site: {place}", "Location: {place}.", "Site of lesion - {place}", "Specimen: {place}",
    "Gross: there is a {size} cm firm mass in the {place}.", "The tumor is centered in the {place}.",
    "Macroscopy: A tumour, {size} cm across, lies in the {place}.",
)  # fmt: skip
_SIDE = r"left|right|lt|rt|l|r"


def subsite_line(rng: random.Random, organ: Organ, wording: str, number: int) -> str:
    """A line whose marked phrase is `wording`, often without the organ and side that the diagnosis gives."""
    rest = re.sub(rf"\b(?:{'|'.join(map(re.escape, organ.nouns))}|{_SIDE})\b", "", wording, flags=re.IGNORECASE)
    rest = re.sub(r"^(?:\W|(?:of|the|at)\b)+|(?:\W|\b(?:of|the|at))+$", "", " ".join(rest.split()))
    # "Right colon" is no subsite without its side.
    keeps_meaning = len(rest) > 2 and re.search("|".join(map(re.escape, organ.nouns)), wording, re.IGNORECASE)
    bare = (
        keeps_meaning
        and "(" not in wording
        and (organ.has_sides or not re.search(rf"\b(?:{_SIDE})\b", wording, re.IGNORECASE))
    )
    place = f"{{s{number} {rest if bare and rng.random() < 0.55 else wording}}}"
    line = f"{rng.choice(_HEADINGS)} {rng.choice(_HISTORIES)}" if rng.random() < 0.65 else rng.choice(_OTHER_LINES)
    history = rng.choice(organ.histories or [""])
    return line.format(place=place, age=rng.randint(25, 89), size=rng.randint(2, 9), history=history)
