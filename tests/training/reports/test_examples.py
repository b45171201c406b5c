import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pathcoder.bundle import DEFAULT_FOLDER
from pathcoder.errors import InputError
from pathcoder.findings.declaration import DECLARATIONS
from pathcoder.reports.decoding import IMPOSSIBLE
from pathcoder.reports.questions import VERDICTS
from pathcoder_training.reports.agreement import development_cases
from pathcoder_training.reports.draws import Draws
from pathcoder_training.reports.example import Example, Tumor
from pathcoder_training.reports.generator import Generator
from pathcoder_training.reports.mixer import Mixer
from pathcoder_training.reports.pages import read_pages
from pathcoder_training.reports.squad import read_squad
from pathcoder_training.reports.written import cases, unmark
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


def test_marks_give_values_and_tallies_are_added():
    marked = "{h1 Carcinoma}, {gleason1=7,gleason_primary1=4 4+3}. "
    marked += "{nodes1=1/6 One of six nodes (1/6)}; {nodes1=0/1 a clear node}. {size_mm1=? 2 or 3 cm}"
    example = unmark(marked, "tumor", {1: Tumor()}, fully_marked=True)
    (tumor,) = example.tumors
    stated = {name: value for name, value in tumor.values.items() if value}
    assert stated == {"gleason": "7", "gleason_primary": "4", "nodes_positive": "1", "nodes_examined": "7"}
    assert [example.text[start:end] for start, end in tumor.summands["nodes_examined"]] == ["6", "node"]
    assert (tumor.values["margins"], "size_mm" in tumor.values) == ("", False)
    assert "margins" not in example.beside("Margins are clear.").tumors[0].values


def test_page_labels_take_their_text_by_id(tmp_path):
    tumor = {"site": ["C18.7"], "histology": ["8140/3"], "findings": {"size_mm": 30.0}, "unsure": ["grade"]}
    row = {"id": "r", "case_finding": "reportable", "tumors": [tumor | {"evidence": {"size_mm": [[9, 13]]}}]}
    paths = [tmp_path / "pages.jsonl", tmp_path / "texts.jsonl"]
    paths[0].write_text(json.dumps(row))
    paths[1].write_text(json.dumps({"id": "r", "text": "Sigmoid: 3 cm adenocarcinoma"}))
    (page,) = read_pages(paths)
    values = page.tumors[0].values
    assert (page.text[:7], values["size_mm"], values["pT"], "grade" in values) == ("Sigmoid", "30", "", False)
    assert read_pages(paths[1:]) == []
    with pytest.raises(InputError, match="row 1 has no text"):
        read_pages(paths[:1])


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
        assert bool(case.tumors) == (case.verdict in ("tumor", "known_cancer")) or case.verdict == "doubtful"
        for tumor in case.tumors:
            assert all(DECLARATIONS[name].spelled(value) == value for name, value in tumor.values.items() if value)
            assert tumor.mentions
            assert LABELS.rating(tumor.sites[0], tumor.histologies[0]) != IMPOSSIBLE, case.text


def test_no_development_case_is_trained_on():
    assert not {case.text for case in cases()} & {case.text for case in development_cases()}


def test_invented_reports_are_well_formed_and_repeatable():
    mixer = Mixer(Generator(Draws(LABELS, None)), [], "[SEP]")
    examples = [mixer.invented(random.Random(seed)) for seed in range(3000)]
    assert examples[7] == mixer.invented(random.Random(7))
    assert {each.verdict for each in examples} == set(VERDICTS)
    for example in examples:
        assert "{" not in example.text
        for tumor in example.tumors:
            assert tumor.mentions
            assert all(0 <= start < end <= len(example.text) for each in tumor.answers.values() for start, end in each)
