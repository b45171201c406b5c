"""Gives a report's tumour another type, so that the words decide, and not the template or the commonest code."""

import random
import re
from dataclasses import replace
from itertools import pairwise

from pathcoder_training.findings.grammar import write
from pathcoder_training.reports.draws import Draw, Draws
from pathcoder_training.reports.example import Example
from pathcoder_training.reports.insertion import with_marked_line
from pathcoder_training.reports.organs import organ_of

_MOST_DRAWS = 8
_FAMILY = r"(?:(?:renal cell|squamous cell|urothelial|papillary thyroid) |adeno)?carcinoma|melanoma|mesothelioma"
_STAGE = r"(?:(?:invasive|infiltrating|malignant) )?"
# "Endometrioid adenocarcinoma", and "adenocarcinoma, intestinal type".
_SUBTYPED = (
    re.compile(rf"{_STAGE}(?P<subtype>[\w-]+?(?: [\w-]+?){{0,2}}?) (?P<family>{_FAMILY})", re.IGNORECASE),
    re.compile(rf"{_STAGE}(?P<family>{_FAMILY}), (?P<subtype>[\w -]+) (?:type|variant|subtype)", re.IGNORECASE),
)
# These are no subtype by themselves.
_VAGUE = re.compile(
    r"invasive|infiltrating|malignant|grade|differentiated|primary|pure|mucosal|\b(?:of|with)$"
    r"|^(?:squamous cell|renal cell|urothelial|pulmonary|prostatic|endometrial|thymic)$",
    re.IGNORECASE,
)
_SUBTYPE_LINE = (
    "[Histologic type|Histological type|HISTOLOGIC TYPE|Cell type|Tumor type|Type|Subtype|Histology|Morphology|"
    "Classification|Variant|Type of tumour][: |: |:\n|\n| - | .... ]{h1 [$subtype|$subtype|$name]}[.||]",
    "[Comment: |Note: |Addendum: |Microscopic: ||][The tumor is|The lesion is best classified as|It is|"
    "On further study, this is] [of {h1 $subtype} type|the {h1 $subtype} [variant|subtype]|{h1 $name}].",
)


def with_other_histology(rng: random.Random, draws: Draws, example: Example) -> Example:
    draw = _other_type(rng, draws, example)
    return (draw and _renamed(example, draw.name, draw.tumor_type.code)) or example


def with_subtype_apart(rng: random.Random, draws: Draws, example: Example, separator: str) -> Example:
    """The diagnosis names only the family, such as adenocarcinoma, and a line elsewhere gives the type."""
    for draw in filter(None, (_other_type(rng, draws, example) for _ in range(_MOST_DRAWS))):
        parts = next(filter(None, (each.fullmatch(draw.name) for each in _SUBTYPED)), None)
        if not parts or _VAGUE.search(parts["subtype"]):
            continue
        if not (renamed := _renamed(example, parts["family"], draw.tumor_type.code)):
            break
        line = write(rng, _SUBTYPE_LINE, {"subtype": parts["subtype"], "name": draw.name})
        joined, added = with_marked_line(rng, renamed, line, "histology", separator)
        (tumor,) = joined.tumors
        answers = tumor.answers | {"histology": [*added, *tumor.mentions[:1]]}
        return replace(joined, tumors=[replace(tumor, mentions=[*tumor.mentions, *added], answers=answers)])
    return example


def _other_type(rng: random.Random, draws: Draws, example: Example) -> Draw | None:
    """An invasive type that could stand in the place of the report's only tumour, if the draw gives one."""
    if example.verdict != "tumor" or len(example.tumors) != 1:
        return None
    (tumor,) = example.tumors
    organ = organ_of(tumor.sites[0]) if tumor.mentions and tumor.histologies[0][-1] == "3" else None
    if not organ or any(each.coded_to for each in organ.tumors if each.code == tumor.histologies[0]):
        return None
    draw = draws.in_organ(rng, organ)
    if not draw or draw.tumor_type.coded_to or draw.tumor_type.sites or draw.tumor_type.code[-1] != "3":
        return None
    return draw if (draw.tumor_type.code >= "9590") == (tumor.histologies[0] >= "9590") else None


def _renamed(example: Example, name: str, code: str) -> Example | None:
    """None where the tumour's names overlap each other or its site."""
    (tumor,) = example.tumors

    def new_name(start: int, end: int) -> str:
        return f"metastatic {name}" if "metastatic" in example.text[start:end].lower() else name

    edits = [(*span, new_name(*span)) for span in set(tumor.mentions)] + [(*span, "tumor") for span in example.unsure]
    site_start, site_end = (*tumor.answers.get("site", ()), (0, 0))[0]
    names_site = any(start < site_end and site_start < end for start, end in tumor.mentions)
    if names_site or any(one[1] > other[0] for one, other in pairwise(sorted(edits))):
        return None
    changed = replace(example, tumors=[replace(tumor, histologies=(code,))])
    return changed.beside(" ".join([name, *(example.text[start:end] for start, end, _ in edits)])).edited(edits)
