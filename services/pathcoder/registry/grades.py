"""A report's grade as the code of its schema's grade table."""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from pathcoder.registry.codes import Codes
from pathcoder.registry.schemas import Schema
from pathcoder.registry.tables import read_table
from pathcoder.registry.tumor import Tumor


class _Scale(NamedTuple):
    covers: Codes
    table: frozenset[str]
    always: str | None
    grades: Mapping[str, str]


def grade_code(tumor: Tumor, schema: Schema, grade: str | None, item: str = "gradePathological") -> str | None:
    """The code for G1 to G4, low, high or a prostate's GG1 to GG5, or the one that the tumour's type gives.

    None where neither settles it. The other items are gradeClinical, gradePostTherapyClin and gradePostTherapy.
    """
    allowed = set(schema.items[item].codes if item in schema.items else ())
    scale = next(each for each in _scales() if each.table <= allowed and tumor in each.covers)
    codes = scale.always or scale.grades.get(grade or "", "")
    return next((code for code in codes.split() if code in allowed), None)


@cache
def _scales() -> list[_Scale]:
    return [
        _Scale(
            Codes(each.get("covers", "")),
            frozenset(each.get("table", "").split()),
            each.get("always"),
            each.get("grades", {}),
        )
        for each in read_table("grades")["scales"]
    ]
