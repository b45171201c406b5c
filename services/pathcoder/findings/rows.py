"""The finding reader gives rows of logits, one logit for each token. This names the rows."""

from collections.abc import Iterable, Sequence

from pathcoder.findings.declaration import Declaration

# Of a finding's rows, one marks its evidence, and one points at the tokens that give its value, if any does.
EVIDENCE, POINTER = "evidence", "pointer"
# A tally's pointer may mean the number that it is on, or the sum of the numbers that the third row marks.
OWN_NUMBER, SUM, SUMMANDS = "own number", "sum", "summands"


def row_name(finding: str, row: str) -> str:
    return f"{finding}: {row}"


def choices(declaration: Declaration) -> Sequence[str]:
    """The rows that say what a token under the pointer means. Other kinds of value are parsed from the text."""
    return (OWN_NUMBER, SUM) if declaration.kind == "tally" else tuple(declaration.values)


def row_names(declarations: Iterable[Declaration]) -> list[str]:
    return [
        row_name(each.name, row)
        for each in declarations
        for row in (EVIDENCE, POINTER, *choices(each), *([SUMMANDS] if each.kind == "tally" else []))
    ]
