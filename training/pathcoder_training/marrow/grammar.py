"""Reads the text bank, and expands its templates.

A bank file holds rules. Each starts with `== name`, which may be followed by `@slot` (the part of the marrow that
it describes) and `=> marks`. Its lines are alternative templates, grouped by form:

    -- field       follows its own heading: "markedly increased"
    -- phrase      follows "the marrow showed": "erythroid hyperplasia"
    -- sentence    stands alone
    -- count       an item of a differential count
    -- diagnosis   follows "consistent with"

In a template, `{a|b|}` is a choice, `$name` another rule, `[2-9]` or `[0.5-2.0]` a number and `[20-95%]` a
percentage in one of its usual forms. A line may end in `=> marks` too. A mark is a label that the text calls for,
`?label` one that it leaves open, and `!label` one that the case must not have for the line to be used.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

from pathcoder.marrow import labels

WORD = "word"

_SHORT_NAMES = {
    "acute": labels.ACUTE,
    "all": labels.ALL,
    "aml": labels.AML,
    "apl": labels.APL,
    "cml": labels.CML,
    "erythroid": "erythroid hyperplasia",
    "granulocytic": "granulocytic hyperplasia",
    "iron": labels.IRON_DEFICIENCY,
    "lpd": labels.LPD,
    "mast": "mastocytosis",
    "mds": labels.MDS,
    "mpn": labels.MPN,
    "other": labels.OTHER,
    "pcn": labels.PCN,
}
_TOKEN = re.compile(r"[{|}]|\$[a-z_]+|\[[\d.]+-[\d.]+%?\]|[^{|}$\[]+|.")
_NUMBER = re.compile(r"\[([\d.]+)-([\d.]+)(%?)\]")


@dataclass(frozen=True)
class _Reference:
    name: str


@dataclass(frozen=True)
class _Number:
    low: float
    high: float
    decimal: bool
    percent: bool

    def draw(self, random: Random) -> str:
        if self.decimal:
            return f"{random.uniform(self.low, self.high):.1f}" + "%" * self.percent
        value = random.randint(int(self.low), int(self.high))
        if not self.percent:
            return str(value)
        if random.random() < 0.35 and self.low <= 5 * round(value / 5) <= self.high:
            value = 5 * round(value / 5)
        style = random.random()
        if style < 0.18 and value < self.high:
            return f"{value}.{random.choice(('0', '2', '4', '5', '5', '6', '8', '50', '25', '00', '3', '7'))}%"
        if style < 0.26 and value % 5 == 0 and value + 10 <= self.high:
            return f"{value}{random.choice(('-', '–', '%-', '% to ', ' to '))}{value + 10}%"  # noqa: RUF001
        if style < 0.36:
            return f"{random.choice(('approximately ', 'about ', '~', 'around ', 'nearly ', 'roughly '))}{value}%"
        return f"{value}%"


# A template is a sequence of parts, and a list among them is a choice of templates.
Template = tuple["str | _Reference | _Number | list[Template]", ...]


@dataclass(frozen=True)
class Line:
    template: Template
    marks: frozenset[str]
    forbids: frozenset[str]


@dataclass
class Rule:
    slot: str | None
    marks: frozenset[str]
    forms: dict[str, list[Line]] = field(default_factory=dict)


class Forbidden(Exception):
    """The text would deny something that the case has."""


class Grammar:
    def __init__(self, folder: Path) -> None:
        self.rules: dict[str, Rule] = {}
        for path in sorted(folder.glob("*.txt")):
            self._read(path)

    def _read(self, path: Path) -> None:
        form, marks, forbids, rule = WORD, frozenset[str](), frozenset[str](), Rule(None, frozenset())
        for line in path.read_text(encoding="utf-8").splitlines():
            body, _, tail = line.partition(" => ")
            if line.startswith("== "):
                name, _, slot = body[3:].partition(" @")
                form, (marks, forbids) = WORD, read_marks(tail)
                rule = self.rules.setdefault(name, Rule(slot or None, marks))
            elif line.startswith("-- "):
                form = line[3:]
            elif line and not line.startswith("#"):
                own_marks, own_forbids = read_marks(tail)
                rule.forms.setdefault(form, []).append(Line(parse(body), rule.marks | own_marks, forbids | own_forbids))

    def expand(self, template: Template, random: Random, present: frozenset[str] = frozenset()) -> str:
        """One text of the template. Raises `Forbidden` if it drew a line that denies a label in `present`."""
        pieces = []
        for part in template:
            if isinstance(part, str):
                pieces.append(part)
            elif isinstance(part, list):
                pieces.append(self.expand(random.choice(part), random, present))
            elif isinstance(part, _Number):
                pieces.append(part.draw(random))
            else:
                pieces.append(self.say(random.choice(self.rules[part.name].forms[WORD]), random, present))
        return "".join(pieces)

    def say(self, line: Line, random: Random, present: frozenset[str] = frozenset()) -> str:
        if line.forbids & present:
            raise Forbidden
        return self.expand(line.template, random, present)

    def word(self, name: str, random: Random, present: frozenset[str] = frozenset()) -> str:
        return self.expand((_Reference(name),), random, present)


def read_marks(text: str) -> tuple[frozenset[str], frozenset[str]]:
    """The labels that are called for or left open, and those that are forbidden, under their full names."""
    marks: set[str] = set()
    forbids: set[str] = set()
    for mark in text.split():
        short = mark.lstrip("?!")
        names = labels.NEOPLASMS if short == "neoplasm" else {_SHORT_NAMES.get(short, short)}
        if unknown := names - set(labels.STANDARD):
            raise ValueError(f"the text bank names an unknown label: {unknown}")
        if mark.startswith("!"):
            forbids |= names
        else:
            marks |= {mark.removesuffix(short) + name for name in names}
    return frozenset(marks), frozenset(forbids)


def parse(text: str) -> Template:
    tokens = iter([*_TOKEN.findall(text), "}"])
    try:
        (template,) = _alternatives(tokens)
        if next(tokens, None):
            raise ValueError
    except ValueError:
        raise ValueError(f"unbalanced braces in the template {text}") from None
    return template


def _alternatives(tokens: Iterator[str]) -> list[Template]:
    options: list[Template] = [()]
    for token in tokens:
        if token == "}":
            return options
        if token == "|":
            options.append(())
        elif token == "{":
            options[-1] += (_alternatives(tokens),)
        elif number := _NUMBER.fullmatch(token):
            options[-1] += (_Number(float(number[1]), float(number[2]), "." in token, bool(number[3])),)
        else:
            options[-1] += (_Reference(token[1:]) if token.startswith("$") else token,)
    raise ValueError
