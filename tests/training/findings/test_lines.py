import random

import pytest

from pathcoder.findings import FINDING_QUESTIONS, QUESTIONS, read_findings
from pathcoder.phrase import Phrase
from pathcoder_training.findings.lines import finding_lines

STAGING = {"pT", "pN", "nodes_positive", "nodes_examined"}


@pytest.mark.parametrize(
    ("site", "histology", "expected"),
    [
        ("C50.4", "8500/3", STAGING | {"grade", "er", "pr", "her2"}),
        ("C50.4", "8500/2", {"pT", "er", "pr"}),
        ("C61.9", "8140/3", STAGING | {"gleason"}),
        ("C67.2", "8120/3", STAGING | {"grade", "her2"}),
        ("C64.9", "8310/3", STAGING | {"grade"}),
        ("C18.7", "8140/3", STAGING | {"grade", "her2"}),
        ("C71.1", "9440/3", {"grade"}),
        ("C77.0", "9680/3", set()),
        ("C49.2", "8850/0", set()),
    ],
)
def test_every_marked_answer_is_readable_and_suits_the_tumor(site, histology, expected):
    seen = set()
    for seed in range(300):
        text, spans = finding_lines(random.Random(seed), site, histology)
        assert spans.keys() == QUESTIONS.keys()
        answers = {key: [Phrase(start, end, 1.0) for start, end in marked] for key, marked in spans.items()}
        stated = {name for name, keys in FINDING_QUESTIONS.items() if any(spans[key] for key in keys)}
        assert read_findings(text, answers, site, histology).keys() == stated, text
        seen |= stated
    assert seen == expected


def test_the_seed_decides_the_lines():
    first, second = ([finding_lines(random.Random(seed), "C50.9", "8500/3") for seed in range(30)] for _ in range(2))
    assert first == second
    assert len({text for text, _ in first}) > 20
