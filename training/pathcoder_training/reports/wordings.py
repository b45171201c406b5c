"""The ways in which questions are put during training, and questions that must get no answer."""

import random
import re
import tomllib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from pathcoder.findings.declaration import DECLARATIONS
from pathcoder.reports.questions import CORE_QUESTIONS

_FRAMES = (
    "What is the {}?", "What is the {} of the tumor?", "What is the {} status?", "{}", "{}?", "Is there {}?",
    "How many {} are there?", "Which {} was found?", "Does the report mention {}?", "What is the tumor's {}?",
    "Give the {}", "What was the {} result?", "Where is the {}?", "What is the {} score?", "What kind of {} is it?",
)  # fmt: skip
_OPENERS = ("", "", "", "Please tell me: ", "In this report, ", "According to the report, ")
_WORD = re.compile(r"[a-z][a-z0-9-]{2,}")


@cache
def question_bank() -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parent.parent / "findings/questions.toml").read_text(encoding="utf-8"))


@cache
def built_in_wordings() -> dict[str, Sequence[str]]:
    """By core question and by finding: the wording that serving uses, then the others."""
    core = {key: [wording, *question_bank()["rewordings"][key]] for key, wording in CORE_QUESTIONS.items()}
    return core | {name: each.questions for name, each in DECLARATIONS.items()}


class Wordings:
    def __init__(self, texts: Sequence[str], own_questions: Sequence[str] = ()) -> None:
        """The untaught questions get their topics from the words of `texts`, and keep clear of `own_questions`."""
        bank = question_bank()
        taught = [*own_questions, *(each for some in built_in_wordings().values() for each in some)]
        taught_words = set(_WORD.findall(" ".join(taught).lower()))
        self._topics = sorted(set(_WORD.findall(" ".join(texts).lower())) - taught_words) or ["weather"]
        self._untaught = sorted(set(bank["untaught"]) - set(own_questions))

    def taught(self, rng: random.Random, key: str, plain_share: float = 0.5) -> str:
        """`key` is a core question's key, a finding's name, or a question's own wording."""
        wordings = built_in_wordings().get(key, [key])
        return wordings[0] if rng.random() < plain_share else _varied(rng, rng.choice(wordings))

    def untaught(self, rng: random.Random) -> str:
        if rng.random() < 0.5:
            return _varied(rng, rng.choice(self._untaught))
        return _varied(rng, rng.choice(_FRAMES).format(" ".join(rng.choices(self._topics, k=rng.choice((1, 1, 2))))))


def _varied(rng: random.Random, question: str) -> str:
    question = question.replace("tumor", rng.choice(("tumor", "tumor", "tumour", "cancer", "neoplasm")))
    return rng.choice(_OPENERS) + (question.rstrip("?") if rng.random() < 0.3 else question)
