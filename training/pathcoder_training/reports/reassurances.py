"""Surrounds a diagnosis with negations and benign findings that leave it standing."""

import random
import tomllib
from functools import cache

from pathcoder import registry
from pathcoder_training.reports.example import Example
from pathcoder_training.reports.organs import CORPUS, may_be_one, organ_of, organs


@cache
def _bank() -> dict[str, list[str]]:
    return tomllib.loads((CORPUS / "reassurances.toml").read_text(encoding="utf-8"))


def with_reassurances(rng: random.Random, example: Example) -> Example:
    codes = [registry.Tumor(each.sites[0], each.histologies[0]) for each in example.tumors]
    organ = (organ_of(codes[0].site) if codes else None) or rng.choice(organs())
    rivals = [
        name
        for each in organ.tumors
        if not any(may_be_one(registry.Tumor(code.site, each.code), code) for code in codes)
        for name in each.names
    ]
    statements = list(_bank()["any"])
    if all(code.morphology >= 8590 for code in codes):
        statements += 2 * _bank()["no_carcinoma"]
    if all(code.behavior < 3 for code in codes):
        statements += 2 * _bank()["not_invasive"]
    before, after = (
        " ".join(
            each.format(rival=rng.choice(rivals or ["amyloidosis"]), benign=rng.choice(organ.benign))
            for each in rng.sample(statements, count)
        )
        for count in (rng.choice((0, 0, 0, 1)), rng.choice((1, 1, 2, 2, 3, 5, 10)))
    )
    example = example.beside(f"{before} {after}")
    return Example(before, "no_diagnosis").followed_by(example).followed_by(Example(after, "no_diagnosis"))
