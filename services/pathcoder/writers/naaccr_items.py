"""A primary's coded NAACCR items. The findings' are declared with them, and a schema's table decides what it allows."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import ROUND_HALF_UP, Decimal
from functools import cache

from pathcoder.findings.declaration import DECLARATIONS
from pathcoder.registry import Codes, Schema, Tumor, grade_code, laterality_code, schemas_for
from pathcoder.writers.abstracts import CLINICAL, PATHOLOGICAL, POST_THERAPY, Primary, Value
from pathcoder.writers.diagnoses import KNOWN_CANCER

Items = dict[str, str]

_GRADE_ITEMS = {CLINICAL: "gradeClinical", PATHOLOGICAL: "gradePathological", POST_THERAPY: "gradePostTherapy"}
_GRADE_GROUPS = {"7 3": "2", "7 4": "3", "8": "4", "9": "5", "10": "5"} | {str(score): "1" for score in range(2, 7)}
# Only the codes of one scale can be compared.
_GRADE_SCALES = ("12345", "LMH", "ABCD")
_TISSUE = {"biopsy", "resection", "autopsy"}
_BLOOD = Codes("9590-9993")


@dataclass(frozen=True)
class ItemRule:
    """One entry of a finding's `naaccr.items`. docs/output.md explains the fields."""

    id: str
    general: bool = False
    phases: Sequence[str] = ()
    covers: str = ""
    given: Mapping[str, str] = field(default_factory=dict)
    codes: Mapping[str, str] = field(default_factory=dict)
    digits: str = ""
    bounds: Sequence[float] = ()
    exact: bool = False
    prefix: str | None = None
    followed_by: str = ""

    def code(self, name: str, primary: Primary) -> str | None:
        found = self._value(name, primary)
        needed = [(self._value(other, primary), pattern) for other, pattern in self.given.items()]
        if not found or not all(each and re.fullmatch(pattern, each) for each, pattern in needed):
            return None
        if self.followed_by:
            return found + (self._value(self.followed_by, primary) or "9")
        if self.prefix is not None:
            found = found.removeprefix("yp")
        if found in self.codes or (self.prefix is None and not self.digits):
            return self.codes.get(found)
        return self.prefix + found if self.prefix is not None else self._number(Decimal(found))

    def _value(self, name: str, primary: Primary) -> str | None:
        candidates = [*(primary.phases.get(each, {}).get(name) for each in self.phases), primary.findings.get(name)]
        found = next((each for each in candidates if each and (not self.phases or each.phase in self.phases)), None)
        return found.value if found and found.is_sure else None

    def _number(self, number: Decimal) -> str | None:
        """`digits` shows the spelling, as 000 or 0.0."""
        rounded = number.quantize(Decimal(self.digits), ROUND_HALF_UP)
        if self.exact and rounded != number:
            return None
        if self.bounds:
            least, most = (Decimal(str(each)) for each in self.bounds)
            rounded = min(max(rounded, least), most)
        return str(rounded).zfill(len(self.digits))


def codes(tumor: Tumor) -> Items:
    return {
        "primarySite": tumor.site.replace(".", ""),
        "histologicTypeIcdO3": str(tumor.morphology),
        "behaviorCodeIcdO3": str(tumor.behavior),
        "laterality": laterality_code(tumor),
    }


def coded_items(primary: Primary, sex: str) -> Items:
    """What the reports do not settle is left out."""
    tumor = primary.tumor
    p16 = primary.findings.get("p16")
    schemas = schemas_for(tumor, sex, p16.value if p16 and p16.is_sure else None)
    items = codes(tumor) | {
        "dateOfDiagnosis": (tumor.date or "").replace("-", ""),
        "diagnosticConfirmation": _confirmation(primary, tumor),
        "schemaId": schemas[0].id if len(schemas) == 1 else "",
    }
    grades = [dict(_grades(primary, tumor, each)) for each in schemas]
    items |= {item: code for each in grades[:1] for item, code in each.items() if all(g == each for g in grades)}
    for name, rule, covers in item_rules():
        if rule.id not in items and name in primary.findings and tumor in covers:
            code = rule.code(name, primary)
            if code and (rule.general or (schemas and all(each.allows(rule.id, code, tumor.year) for each in schemas))):
                items[rule.id] = code
    return items


@cache
def item_rules() -> list[tuple[str, ItemRule, Codes]]:
    rules = ((name, ItemRule(**each)) for name, it in DECLARATIONS.items() for each in it.naaccr.get("items", ()))
    return [(name, rule, Codes(rule.covers)) for name, rule in rules]


def _confirmation(primary: Primary, tumor: Tumor) -> str:
    # A blood cancer's code depends on its flow cytometry and genetics, which are not read.
    procedures = {each.report.procedure for each in primary.members if each.role != KNOWN_CANCER}
    if tumor in _BLOOD:
        return ""
    return "1" if procedures & _TISSUE else "2" if procedures == {"cytology"} else ""


def _grades(primary: Primary, tumor: Tumor, schema: Schema) -> Iterator[tuple[str, str]]:
    found: Items = {}
    for phase, item in _GRADE_ITEMS.items():
        values = primary.phases.get(phase, {})
        if "histology" in values and all(each.is_sure for each in values.values()):
            # A biopsy that showed only the part in situ is graded on that part's scale.
            sampled = replace(tumor, histology=values["histology"].value)
            found[phase] = grade_code(sampled, schema, _stated_grade(values, tumor), item) or ""
    clinical, pathological = found.get(CLINICAL), found.get(PATHOLOGICAL)
    # By the Grade Manual, the pathological grade is the highest seen up to and in the resection.
    if clinical and pathological and schema.allows(_GRADE_ITEMS[PATHOLOGICAL], clinical, tumor.year):
        scale = next((each for each in _GRADE_SCALES if clinical in each and pathological in each), None)
        found[PATHOLOGICAL] = max(clinical, pathological, key=scale.index) if scale else pathological
    return ((_GRADE_ITEMS[phase], code) for phase, code in found.items() if code)


def _stated_grade(values: Mapping[str, Value], tumor: Tumor) -> str | None:
    stated = {name: each.value for name, each in values.items()}
    if tumor.organ != "C61":
        return stated.get("grade")
    score = stated.get("gleason", "")
    group = stated.get("grade_group") or _GRADE_GROUPS.get(score)
    group = group or _GRADE_GROUPS.get(f"{score} {stated.get('gleason_primary')}")
    return group and f"GG{group}"
