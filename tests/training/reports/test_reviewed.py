import json
from dataclasses import replace

import pytest

from pathcoder import Record
from pathcoder.bundle import DEFAULT_FOLDER
from pathcoder.errors import InputError
from pathcoder.review.export import export
from pathcoder.store.answer import Answer, TumorAnswer
from pathcoder.store.database import Database
from pathcoder.store.store import Store
from pathcoder.v1.gateway_pb2 import CodeReportResponse, LabelSynopsisResponse
from pathcoder_training.marrow.case_files import read_cases
from pathcoder_training.reports.labelled import read_labelled
from pathcoder_training.reports.supervision import Supervisor
from pathcoder_training.terminology.labels import Labels

TEXT = "Coded C50.9.\r\nLeft breast: ductal carcinoma.\r\nRight kidney: the usual clear tumour."


def span(phrase):
    return TEXT.index(phrase), TEXT.index(phrase) + len(phrase)


BREAST = TumorAnswer(
    site="C50.9",
    histology="8500/3",
    findings={"laterality": "left"},
    evidence={"site": span("Left breast"), "histology": span("ductal carcinoma")},
)
KIDNEY = TumorAnswer(
    site="C64.9",
    histology="8310/3",
    findings={"laterality": "right"},
    evidence={"site": span("kidney"), "histology": span("usual clear tumour")},
)


@pytest.fixture(scope="module")
def supervisor():
    return Supervisor(Labels.load(DEFAULT_FOLDER / "reports"), None)


@pytest.fixture
def store(tmp_path):
    return Store(Database(tmp_path / "review.db", create=True))


def review(store, id, answer, said=None, kind="report"):
    record = Record(id, TEXT)
    store.add(kind, [(record, said or CodeReportResponse())])
    case = store.case(store.find(kind, record))
    store.decide(case.number, case.revision, "first", answer)


def exported(store, kind="report"):
    path = store.database.path.with_suffix(".jsonl")
    path.write_text("".join(export(store, kind, "training")))
    return path


def test_the_reviewers_tumours_and_phrases_are_taught_as_they_are(store, supervisor):
    review(store, "two", Answer((BREAST, KIDNEY)))
    review(store, "benign", Answer())
    review(store, "inconclusive", Answer(), CodeReportResponse(review_reasons=["no_diagnosis"]))
    reports = read_labelled([store.database.path])
    assert reports == read_labelled([exported(store)])
    two, benign = map(supervisor.locate, reports)
    assert benign.verdict == "benign" and "C50.9" not in two.text
    assert [
        (
            *each.sites,
            *each.histologies,
            each.side,
            *(two.text[a:b] for a, b in [*each.answers["site"], *each.mentions]),
        )
        for each in two.tumors
    ] == [
        ("C50.9", "8500/3", "left", "Left breast", "ductal carcinoma"),
        ("C64.9", "8310/3", "right", "kidney", "usual clear tumour"),
    ]


def test_the_models_phrase_for_a_code_that_was_changed_is_looked_for_again(store, supervisor):
    wrong = replace(BREAST, site="C64.9", evidence=BREAST.evidence | {"site": span("kidney")}, origin=0)
    said = Answer((wrong,)).as_response(CodeReportResponse(), TEXT)
    review(store, "one", Answer((replace(wrong, site="C50.9"),)), said)
    example = supervisor.locate(*read_labelled([store.database.path]))
    assert "breast" in example.text[slice(*example.tumors[0].answers["site"][0])]


@pytest.mark.parametrize("change", [{"site": "C20.9"}, {"reviewed_tumors": "[1]"}])
def test_an_export_that_was_edited_out_of_step_is_refused(store, change):
    review(store, "one", Answer((BREAST,)))
    path = exported(store)
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match="reviewed_tumors"):
        read_labelled([path])


def test_phrases_follow_a_text_that_was_edited(store):
    review(store, "one", Answer((BREAST,)))
    path, text = exported(store), "[REMOVED] Left breast: ductal cancer."
    path.write_text(json.dumps(json.loads(path.read_text()) | {"text": text}))
    assert read_labelled([path])[0].reviewed[0].evidence == {"site": (10, 21)}


def test_marrow_training_reads_the_export(store):
    review(store, "new", Answer(labels=("granuloma", "normal")), LabelSynopsisResponse(), "synopsis")
    review(store, "skin", Answer(), LabelSynopsisResponse(), "synopsis")
    assert [case.labels for case in read_cases([exported(store, "synopsis")])] == [{"granuloma", "normal"}, set()]
