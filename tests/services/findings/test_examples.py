"""Each declaration's examples, read by the shipped model."""

from pathlib import Path

import pytest

import pathcoder
from pathcoder.findings.declaration import DECLARATIONS
from scripts.findings_table import table


@pytest.fixture(scope="module")
def client():
    with pathcoder.load() as loaded:
        yield loaded


@pytest.mark.parametrize(
    ("name", "example"), [(name, one) for name, each in DECLARATIONS.items() for one in each.examples]
)
def test_example(client, name, example):
    (tumor,) = client.code(example["text"]).tumors
    assert tumor.findings[name].value == example.get("value", "")
    answer = client.ask(DECLARATIONS[name].questions[0], example["text"]).answer
    assert answer.text == tumor.findings[name].evidence.text


def test_the_manual_lists_the_findings_as_they_are_declared():
    assert table() in (Path(__file__).parents[3] / "docs/findings.md").read_text(encoding="utf-8")
