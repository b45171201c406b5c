"""A message's words for sex, race, origin and country, as NAACCR's codes."""

import re
import tomllib
from functools import cache
from pathlib import Path


def demographic_code(kind: str, given: str) -> str:
    """Empty where the words are not known."""
    return _tables()[kind].get(_plain(given), "")


def _plain(words: str) -> str:
    return " ".join(re.findall(r"\w+", words.lower()))


@cache
def _tables() -> dict[str, dict[str, str]]:
    tables = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    return {
        kind: {_plain(each): code for code, words in table.items() for each in words.split(";")}
        for kind, table in tables.items()
    }
