"""Labels the procedure of a written or generated report, where its words leave no doubt."""

import re
from dataclasses import replace

from pathcoder_training.reports.example import Example

_WORDS = {
    "biopsy": r"transurethral(?:\W+\w+){0,2}?\W+resection|\bTUR(?:BT?|P)?\b|biops"
    r"|\bbx\b|curett|\bcores?\b|pipelle|\bpunch|trephine",
    "resection": r"excisional biops|excision biops|ectomy|excis|resect|craniotomy|whipple"
    r"|enucleat|amputat|coni[sz]ation|\bLEEP|LLETZ|mucosal dissection",
    "cytology": r"\bFNAC?\b|fine.needle|cytology|\bpap\b|washing|brushing|lavage|thinprep",
    "autopsy": r"autops|post.?mortem|necropsy",
}
PROCEDURE_WORDS = re.compile("|".join(f"(?P<{name}>{words})" for name, words in _WORDS.items()), re.IGNORECASE)
_UNCLEAR = re.compile(
    r"shave|aspirat|smear|fluid|dissect|\b[A-Z]{3,4}\b|status post|s/p|previous|prior|recommend|advis"
)


def with_procedure(example: Example) -> Example:
    named = {str(each.lastgroup) for each in PROCEDURE_WORDS.finditer(example.text)}
    if len(named) > 1 or (not named and _UNCLEAR.search(example.text)) or example.verdict == "no_diagnosis":
        return example
    return replace(example, procedure="".join(named))
