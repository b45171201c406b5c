import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pathcoder.bundle import DEFAULT_FOLDER
from pathcoder.errors import InputError
from pathcoder.reports.decoding import IMPOSSIBLE
from pathcoder_training.reports.agreement import development_cases
from pathcoder_training.reports.draws import Draws
from pathcoder_training.reports.example import Example, Tumor
from pathcoder_training.reports.generator import Generator
from pathcoder_training.reports.mixer import Mixer
from pathcoder_training.reports.squad import read_squad, write_squad
from pathcoder_training.reports.written import cases
from pathcoder_training.terminology.labels import Labels

LABELS = Labels.load(DEFAULT_FOLDER / "reports")


def phrases(example):
    return [example.text[start:end] for start, end in example.tumors[0].mentions]


@given(st.lists(st.tuples(st.text("ab", min_size=1), st.none() | st.text("xy"), st.booleans()), min_size=1))
def test_edits_carry_the_spans_along(pieces):
    text, spans, edits, wanted = "", [], [], []
    for old, new, marked in pieces:
        span = (len(text), len(text) + len(old))
        text += old
        edits += [] if new is None else [(*span, new)]
        spans += [span] * marked
        wanted += [old if new is None else new] * marked
    example = Example(text, "tumor", [Tumor(mentions=spans)])
    assert phrases(example.edited(edits)) == [each for each in wanted if each]
    assert phrases(example.edited(edits, keep_inside=False)) == [
        old for old, new, mark in pieces if mark and new is None
    ]


def test_squad_files_come_back_as_written(tmp_path):
    tumor = Tumor(("C34.1",), ("8140/3",), "left", [(6, 15)], {"site": [(0, 4)], "How big?": []})
    example = Example("Lung: carcinoma", "tumor", [tumor], [], "r1")
    write_squad([example], tmp_path / "set.json")
    assert read_squad(tmp_path / "set.json") == [example]
    questions = json.loads((tmp_path / "set.json").read_text())["data"][0]["paragraphs"][0]["qas"]
    assert questions[0]["question"] == "What organ contains the tumor?"
    assert questions[1]["is_impossible"]


def squad_1(answer_start):
    question = {"id": "1", "question": "How big?", "answers": [{"text": "2 cm", "answer_start": answer_start}]}
    return json.dumps({"version": "1.1", "data": [{"paragraphs": [{"context": "Size 2 cm", "qas": [question]}]}]})


def test_squad_1_is_read(tmp_path):
    (tmp_path / "set.json").write_text(squad_1(5), encoding="utf-8-sig")
    assert read_squad(tmp_path / "set.json")[0].tumors[0].answers == {"How big?": [(5, 9)]}


@pytest.mark.parametrize(("content", "cause"), [(squad_1(2), "answer_start"), ("{}", "'data'"), ("Size 2 cm", "JSON")])
def test_a_bad_squad_file_is_named_but_not_quoted(tmp_path, content, cause):
    (tmp_path / "set.json").write_text(content)
    with pytest.raises(InputError, match=cause) as raised:
        read_squad(tmp_path / "set.json")
    assert "2 cm" not in str(raised.value)


def test_every_written_case_has_evidence_and_a_possible_pair():
    for case in cases():
        assert "{" not in case.text
        assert bool(case.tumors) == (case.verdict == "tumor") or case.verdict == "doubtful"
        for tumor in case.tumors:
            assert tumor.answers["site"]
            assert tumor.mentions
            assert LABELS.rating(tumor.sites[0], tumor.histologies[0]) != IMPOSSIBLE, case.text


def test_no_development_case_is_trained_on():
    assert not {case.text for case in cases()} & {case.text for case in development_cases()}


def test_invented_reports_are_well_formed_and_repeatable():
    mixer = Mixer(Generator(Draws(LABELS, None)), [], "[SEP]")
    examples = [mixer.invented(random.Random(seed)) for seed in range(3000)]
    assert examples[7] == mixer.invented(random.Random(7))
    assert {each.verdict for each in examples} == {"tumor", "benign", "doubtful", "no_diagnosis"}
    for example in examples:
        assert "{" not in example.text
        for tumor in example.tumors:
            assert tumor.mentions
            assert all(0 <= start < end <= len(example.text) for each in tumor.answers.values() for start, end in each)
