"""Cases whose words and codes vary together. Their format is in corpus/README.md."""

import random
import re
from dataclasses import replace
from functools import cache

from pathcoder_training.findings.grammar import Facts, write
from pathcoder_training.reports.example import Example, Tumor
from pathcoder_training.reports.written import Entry, entries

_ROW = "@ "
_TUMOR_NAME = re.compile("oma|tumor|carcinoid")


def variant(rng: random.Random) -> Example:
    return filled(rng, rng.choice(variant_entries()))


def filled(rng: random.Random, entry: Entry) -> Example:
    groups, body = _parsed(entry.body)
    facts: Facts = {}
    for rows in groups:
        for pair in write(rng, rows, facts).split(" ; "):
            name, _, value = pair.partition("=")
            facts[name] = value
    tumors = [write(rng, [" ".join(each)], facts).split() for each in entry.tumors]
    example = replace(entry, tumors=tumors, body=write(rng, [body], facts).strip()).example()
    return replace(example, tumors=[_proved(example.text, each, entry.kind) for each in example.tumors])


def _proved(text: str, tumor: Tumor, kind: str) -> Tumor:
    """With its evidence as a page label has it: the subsite before the organ, and a bare subtype before its type."""
    sites, names = tumor.answers["site"], tumor.answers["histology"]
    is_whole = _TUMOR_NAME.search(text, *names[0])
    answers = {"site": sites[::-1] if kind == "subsite_last" else sites, "histology": names[: 1 if is_whole else 2]}
    return replace(tumor, answers=tumor.answers | answers, proved=True)


@cache
def variant_entries() -> list[Entry]:
    return [each for each in entries("variants") if each.kind != "table"]


@cache
def _tables() -> dict[str, str]:
    return {each.tumors[0][0]: each.body for each in entries("variants") if each.kind == "table"}


@cache
def _parsed(body: str) -> tuple[list[list[str]], str]:
    """The rows, grouped by the first name that they set, and the text."""
    groups: dict[str, list[str]] = {}
    lines = [each for line in body.split("\n") for each in _tables().get(line.removeprefix("@@ "), line).split("\n")]
    for row in (line.removeprefix(_ROW) for line in lines if line.startswith(_ROW)):
        settings = row.partition(" ")[2] if row.startswith("?") else row
        groups.setdefault(settings.partition("=")[0], []).append(row)
    return list(groups.values()), "\n".join(line for line in lines if not line.startswith(_ROW))
