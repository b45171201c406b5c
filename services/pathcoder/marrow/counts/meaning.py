"""Puts each count into the words that the model is trained on, since it cannot compare numbers."""

import math
import re
from collections import Counter

from pathcoder.findings.numbers import spelled
from pathcoder.marrow.counts.declaration import COUNTS, Source, Statement
from pathcoder.marrow.counts.reader import SUM, Differential
from pathcoder.phrase import Span

_OPENING, _CLOSING = re.compile(r"[(\[][A-Za-z .:]*$"), re.compile(r" ?[)\]]")


def rewordings(text: str, differential: Differential) -> list[tuple[Span, str]]:
    """What is read in place of each stretch, in order: "03" becomes "3% = normal", and a reference range nothing."""
    changes = {_with_brackets(text, span): " " for span in differential.asides}
    uses = Counter(each.number for each in differential.statements)
    for each in differential.statements:
        # With nothing to compare it with, the marrow "at diagnosis" may be the one that is described.
        is_doubtful = each.source == Source.EARLIER and not differential.counts
        if uses[each.number] == 1 and not is_doubtful and (meaning := _meaning(each)):
            declaration, written = COUNTS[each.name], text[slice(*each.number)]
            number = f"{spelled(round(each.least, 1))}{declaration.unit}" if each.is_exact else written
            changes[each.number] = (
                f" {written}, total {number} = {meaning} " if each.part == SUM else f" {number} = {meaning} "
            )
    apart: list[tuple[Span, str]] = []
    for span, new in sorted(changes.items()):
        if not apart or apart[-1][0][1] <= span[0]:
            apart.append((span, new))
    return apart


def _with_brackets(text: str, span: Span) -> Span:
    opening, closing = _OPENING.search(text, max(span[0] - 30, 0), span[0]), _CLOSING.match(text, span[1])
    return (opening.start(), closing.end()) if opening and closing else span


def _meaning(statement: Statement) -> str:
    """Empty for a bound that could lie in either of two bands."""
    if not statement.source.is_marrow:
        return statement.source.value
    declaration = COUNTS[statement.name]
    least, most = declaration.band(statement.least), declaration.band(statement.most)
    if least.word == most.word or (statement.most == math.inf and least.labels):
        return least.word
    return ""
