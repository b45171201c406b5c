"""Fills the templates of wordings/*.toml with a tumour's facts.

?er=positive,!y TEXT   usable only where these facts hold; a bare name means "is not empty"
[a|b|]                 one of these
$name or $name;        a fact, or else one of the templates under [words]
#3-20                  a whole number in this range
{er,pr TEXT}           a mark, whose values are the facts of those names unless written as name=value
HEADING :: VALUE       a checklist's row; ";;" starts another, and "~~" an option that is not ticked
"""

import random
import re
import tomllib
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

Facts = dict[str, str]

_CHOICE = re.compile(r"\[([^][]*)]")
_NAME = re.compile(r"\$(\w+)(?:;(?![ ;]))?")
_RANGE = re.compile(r"#(\d+)-(\d+)")


@cache
def wordings(name: str) -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("wordings", f"{name}.toml").read_text(encoding="utf-8"))


@cache
def topics() -> dict[str, dict[str, list[str]]]:
    """Every topic's lists of templates, and under "words" the phrases that they share."""
    parts = [wordings(name) for name in ("grades", "stages", "spread", "markers", "parts")]
    words = {name: phrases for part in parts for name, phrases in part["words"].items()}
    return {name: topic for part in parts for name, topic in part.items()} | {"words": words}


@cache
def _conditions(template: str) -> tuple[list[tuple[str, str, bool]], str]:
    if not template.startswith("?"):
        return [], template
    head, _, text = template[1:].partition(" ")
    terms = (term.partition("=") for term in head.split(","))
    return [(name.lstrip("!"), value, not name.startswith("!")) for name, _, value in terms], text


def _holds(template: str, facts: Facts) -> bool:
    return all(
        (facts.get(name) == value if value else bool(facts.get(name))) == wanted
        for name, value, wanted in _conditions(template)[0]
    )


def write(rng: random.Random, templates: Sequence[str], facts: Facts) -> str:
    """One of the templates that suit the facts, filled in, or "" if none does."""
    for _ in range(3 if templates else 0):
        if _holds(template := rng.choice(templates), facts):
            break
    else:
        template = rng.choice([each for each in templates if _holds(each, facts)] or [""])
    text = _conditions(template)[1]
    while "[" in text:
        text = _CHOICE.sub(lambda choice: rng.choice(choice[1].split("|")), text)
    if "#" in text:
        text = _RANGE.sub(lambda bounds: str(rng.randint(int(bounds[1]), int(bounds[2]))), text)
    return _NAME.sub(
        lambda name: facts[name[1]] if name[1] in facts else write(rng, topics()["words"][name[1]], facts), text
    )
