"""Labels the findings that a tumour's name states, as in "astrocytoma, IDH-mutant" or "p16-positive carcinoma"."""

import re
from dataclasses import replace

from pathcoder.findings.declaration import DECLARATIONS
from pathcoder_training.reports.example import Tumor

_GAP = r"[\s.-]{0,3}"
_MMR = rf"(?:MMR|mismatch{_GAP}repair)"
_SIGNED = {
    "p16": "p16",
    "er": rf"(?-i:ER)|o?estrogen{_GAP}receptor",
    "pr": rf"(?-i:Pg?R)|progesterone{_GAP}receptor",
    "her2": r"HER-?2(?:/neu)?",
}
# Each qualifier's pattern, with the values that it gives.
_QUALIFIERS: dict[str, dict[str, str]] = {
    rf"IDH[12]?{_GAP}muta(?:nt|ted)": {"idh": "mutant"},
    rf"IDH[12]?{_GAP}wild{_GAP}type": {"idh": "wildtype"},
    rf"1p[/ ]?19q{_GAP}co-?deleted": {"codeletion_1p19q": "present"},
    rf"1p[/ ]?19q{_GAP}(?:non{_GAP}co-?deleted|intact)": {"codeletion_1p19q": "absent"},
    rf"{_MMR}{_GAP}deficient|dMMR|MSI{_GAP}h(?:igh)?": {"mismatch_repair": "deficient"},
    rf"{_MMR}{_GAP}proficient|pMMR|microsatellite{_GAP}stable": {"mismatch_repair": "intact"},
    rf"triple{_GAP}negative": dict.fromkeys(("er", "pr", "her2"), "negative"),
    **{
        rf"(?:CNS{_GAP})?WHO{_GAP}grade{_GAP}(?:{number}|{roman})(?!\s?(?:[-/]|to|or)\s?[\dI])": {"grade": f"G{number}"}
        for number, roman in enumerate(("I", "II", "III", "IV"), 1)
    },
    **{
        rf"(?:{marker}){_GAP}{sign}": {name: sign}
        for name, marker in _SIGNED.items()
        for sign in ("positive", "negative")
    },
}
_VALUES = list(_QUALIFIERS.values())
_QUALIFIER = re.compile(rf"(?<![\w/-])(?:{'|'.join(f'({each})' for each in _QUALIFIERS)})\b", re.IGNORECASE)
_ANY = "|".join(_QUALIFIERS)
_JOINT = r"[ ,()]{1,3}(?:and )?"
_AFTER = re.compile(rf"(?:{_JOINT}(?:{_ANY}|NOS|grade \w+)\b)*", re.IGNORECASE)
_BEFORE = re.compile(rf"(?:\b(?:{_ANY}){_JOINT})+$", re.IGNORECASE)
_ENDS_A_QUALIFIER = re.compile(r"(?:tive|cient|mutant|type|MMR|high|stable),? $", re.IGNORECASE)
_REACH = 80
_MARKERS = ("idh", "codeletion_1p19q", "p16", "mismatch_repair")


def with_named_findings(tumor: Tumor, text: str) -> Tumor:
    """A label that the report gives elsewhere stands, since an addendum may overrule the name."""
    if not tumor.mentions:
        return tumor
    start, end = tumor.mentions[0]
    values, answers = dict(tumor.values), dict(tumor.answers)
    # A misspelt qualifier must not be taught as no statement.
    for name in _MARKERS:
        if values.get(name) == "" and DECLARATIONS[name].cue.search(text, start, end):
            del values[name]
    if _ENDS_A_QUALIFIER.search(text, max(start - 8, 0), start):
        start = before.start() if (before := _BEFORE.search(text, max(start - _REACH, 0), start)) else start
    end = after.end() if (after := _AFTER.match(text, end)) else end
    for found in _QUALIFIER.finditer(text, start, end):
        for name, value in _VALUES[(found.lastindex or 0) - 1].items():
            known = tumor.values.get(name)
            if known in ("", value) or (known is None and not DECLARATIONS[name].cue.search(text, end)):
                values[name] = value
                answers[name] = list(dict.fromkeys([*answers.get(name, ()), found.span()]))
    return replace(tumor, values=values, answers=answers)
