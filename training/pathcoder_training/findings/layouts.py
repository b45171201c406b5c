"""Lays out written rows and sentences in one laboratory's house style."""

import random
import re
from collections.abc import Callable

_TAGS = re.compile(r"(\{\S+ )")
_SEPARATORS = [": "] * 9 + [":  ", ":\t", "\t", " | ", " - ", " : ", ":\n", ":\n    ", "\n", "\n  ", "dots", "pad", " "]
_BOXES = [("[x] ", "[ ] "), ("_X_ ", "___ "), ("(X) ", "( ) "), ("☒ ", "☐ "), ("[X] ", "[_] ")]
_BRITISH = {"umor": "umour", "UMOR": "UMOUR", "Estrogen": "Oestrogen", "estrogen": "oestrogen", "ybridiz": "ybridis"}
_AMERICAN = re.compile("|".join(_BRITISH))


def _outside_tags(text: str, change: Callable[[str], str]) -> str:
    return "".join(part if index % 2 else change(part) for index, part in enumerate(_TAGS.split(text)))


def _capitalized(text: str) -> str:
    """Starts with a capital, unless the first word is like pT2 or p16."""
    return re.sub(r"^(\{\S+ )?([a-z])(?=[a-z]*\b)", lambda found: (found[1] or "") + found[2].upper(), text, count=1)


def cased(text: str, upper: bool) -> str:
    return _outside_tags(text, str.upper) if upper else _capitalized(text)


def _title(text: str) -> str:
    return re.sub(r"\b[a-z]{4,}\b", lambda word: word[0].capitalize(), text)


def spelled(rng: random.Random, text: str) -> str:
    if rng.random() < 0.25:
        return _outside_tags(text, lambda part: _AMERICAN.sub(lambda found: _BRITISH[found[0]], part))
    return text


def _row(heading: str, separator: str, value: str) -> str:
    if separator == "dots":
        separator = " " + "." * min(12, max(3, 32 - len(heading))) + " "
    elif separator == "pad":
        separator = ":" + " " * max(2, 34 - len(heading))
    if tags := _TAGS.match(value):
        return f"{tags[0]}{heading}{separator}{value[tags.end() :]}"
    return f"{heading}{separator}{value}".rstrip()


def _across(bar: str, cells: list[tuple[str, str]]) -> str:
    return "\n".join(bar.join(line) for line in zip(*cells, strict=True))


def rows(rng: random.Random, written: list[str]) -> str:
    """Rows as a checklist. An entry without a heading stands as a line of its own."""
    separator = rng.choice(_SEPARATORS)
    bullet = rng.choice(["", "", "", "", "", "- ", "  ", "• "])
    case = rng.choice([str, str, _title, _title, str.upper])
    cased: Callable[[str], str] = _capitalized if rng.random() < 0.75 else str
    ticked, unticked = rng.choice(_BOXES)
    boxes, table = rng.random() < 0.12, rng.random() < 0.1
    bar = rng.choice([" | ", "\t", "    "])
    lines: list[str] = []
    cells: list[tuple[str, str]] = []
    for row in (row for entry in written for row in entry.split(" ;; ") if row):
        heading, is_row, answer = row.partition(" :: ")
        value, *options = map(cased, answer.split(" ~~ "))
        if table and is_row and len(heading) + len(value) < 90:
            cells.append((case(heading), value))
            if len(cells) < 4:
                continue
        if cells:
            lines.append(_across(bar, cells))
            was_full, cells = len(cells) == 4, []
            if was_full:
                continue
        if not is_row:
            lines.append(_capitalized(row))
        elif boxes and options:
            choices = [unticked + option for option in options]
            choices.insert(rng.randint(0, len(choices)), ticked + value)
            gap = "\n" if "\n" in separator or len(answer) > 110 else "  "
            lines.append(f"{bullet}{case(heading)}:{gap}{gap.join(choices)}")
        else:
            lines.append(bullet + _row(case(heading), separator, value))
    if cells:
        lines.append(_across(bar, cells))
    return rng.choice(["\n"] * 12 + ["\n\n", "; " if separator == ": " and not table else "\n"]).join(lines)


def sentences(rng: random.Random, written: list[str]) -> str:
    """Statements as bullets, prose or a run-on clause."""
    kind = rng.random()
    if kind < 0.2:
        text = _capitalized(rng.choice(["; ", "; ", ", "]).join(written)) + "."
    else:
        bullet, stop = rng.choice(["- ", "- ", "", "  ", "• ", "-- ", "* "]), rng.choice([".", ".", ""])
        gap, bullet, stop = (" ", "", ".") if kind < 0.5 else ("\n", bullet, stop)
        text = gap.join(bullet + _capitalized(each) + stop for each in written)
    return _outside_tags(text, str.upper) if rng.random() < 0.08 else text
