import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pathcoder.findings.declaration import DECLARATIONS
from pathcoder.findings.numbers import spelled
from pathcoder.limits import MAX_EVIDENCE_CHARS
from pathcoder.marrow.counts.declaration import ANY_ABNORMAL, COUNTS
from pathcoder.marrow.labels import STANDARD
from pathcoder.marrow.synopsis import Synopsis

WORDS = [
    "Blasts", "plasma cells", "Erythroid", "late normoblasts", "pronormoblasts", "M:E ratio",
    "cell:fat ratio", "cellularity", "0", "03", "0.45", "12%", "<5", ">90%", "999", "1:0", "3:1", "0-3",
    "forty", "from", "to", "of", "and", "respectively", "(", ")", "ref", ":", ".", ",", "|", "\t", "\n", "\r\n",
    "blood", "History", "previous", "marrow", "İ", "\u017fix", "2025-01-02",
]  # fmt: skip


def counted(name):
    """Model-written reports, each under a line with all its counts."""
    _, *pieces = re.split(r"^##(.*)\n", Path(__file__).with_name(name).read_text("utf-8"), flags=re.MULTILINE)
    stated = [dict(each.split("=") for each in line.split()) for line in pieces[::2]]
    return list(zip(stated, pieces[1::2], strict=True))


def counts(text):
    return {name: spelled(each.least) for name, each in Synopsis(text).differential.counts.items()}


def rendered(text):
    synopsis = Synopsis(text, reads_counts=True)
    return synopsis.render(synopsis.fields)


@pytest.mark.parametrize(("name", "example"), [(name, each) for name in COUNTS for each in COUNTS[name].examples])
def test_the_declarations_examples(name, example):
    assert counts(example["text"]).get(name) == example.get("value")


def test_declarations_are_sound_and_apart_from_the_findings():
    assert not COUNTS.keys() & DECLARATIONS.keys()
    for each in COUNTS.values():
        assert [band.least for band in each.bands] == sorted({0, *(band.least for band in each.bands)})
        assert {label for band in each.bands for label in band.labels} <= {*STANDARD, ANY_ABNORMAL}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(("stated", "text"), counted("counted.txt"))
def test_house_styles(stated, text, line_end):
    assert counts(text.replace("\n", line_end)) == stated


def test_house_styles_that_no_rule_was_written_for():
    pairs = [(stated.items(), counts(text).items()) for stated, text in counted("counted_apart.txt")]
    assert all(read <= stated for stated, read in pairs)
    assert sum(len(read) for _, read in pairs) >= 0.97 * sum(len(stated) for stated, _ in pairs)


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("Plasma cells:03", "plasma cells: 3% = normal."),
        ("Blasts: 0.45 (0.00-0.03)", "blasts: 45% = very high."),
        ("Blasts: <5%", "blasts: <5% = normal."),
        ("Blasts: <20%", "blasts: <20%."),
        ("CBC: lymphocytes 60%", "cbc: lymphocytes 60% = blood."),
    ],
)
def test_the_model_reads_each_counts_meaning(text, read):
    assert rendered(text) == read


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(WORDS), max_size=25), st.sampled_from([" ", ""]))
def test_any_text_gives_possible_values_and_evidence_within_it(words, joint):
    text = joint.join(words)
    synopsis = Synopsis(text, reads_counts=True)
    for name, count in synopsis.differential.counts.items():
        start, end = count.evidence
        assert COUNTS[name].bounds[0] <= count.least <= COUNTS[name].bounds[1]
        assert 0 <= start < end <= min(len(text), start + MAX_EVIDENCE_CHARS)
    assert list(synopsis.places(synopsis.fields).keys() - set(synopsis.words())) == []
