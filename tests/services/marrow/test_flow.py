"""The flow, with the default model."""

import numpy as np
import pytest

from pathcoder import timing
from pathcoder.bundle import Bundle
from pathcoder.errors import InputError
from pathcoder.marrow.flow import MAX_CHARACTERS, MAX_EXPLAINED_CHARACTERS, MAX_ORDERS, SynopsisLabeler
from pathcoder.marrow.model import MAX_TEXTS, AspirateModel
from pathcoder.marrow.similar import CaseIndex
from pathcoder.marrow.synopsis import Synopsis
from pathcoder.v1.aspirate_pb2 import ScoreRequest
from pathcoder.v1.gateway_pb2 import LabelSynopsisRequest, LabelSynopsisResponse

ORDINARY = ["PARTICLES: Present.", "ERYTHROPOIESIS: Normoblastic.", "MEGAKARYOCYTES: Adequate.", "IRON: Present."]


def synopsis(*fields):
    return "\n".join([*ORDINARY, *fields])


@pytest.fixture(scope="module")
def model():
    return AspirateModel(Bundle())


@pytest.fixture(scope="module")
def label(model):
    return lambda text, **options: SynopsisLabeler(model).label([LabelSynopsisRequest(text=text, **options)])[0]


def names(response):
    return {each.name for each in response.labels}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (synopsis("PLASMA CELLS: 2%."), {"normal"}),
        (synopsis("PLASMA CELLS: 62%."), {"plasma cell neoplasm"}),
        (synopsis("CELLULARITY: 95%."), {"hypercellular"}),
        (synopsis("COMMENT: No evidence of lymphoma."), {"normal"}),
        ("The marrow aspirate contained 85% blasts.", {"acute leukemia"}),
        ("The marrow aspirate contained 85% blasts with Auer rods.", {"acute myeloid leukemia"}),
    ],
)
def test_labels_follow_numbers_and_negations(label, text, expected):
    assert names(label(text)) - {"normal"} == expected - {"normal"}
    assert expected <= names(label(text))


def test_other_text_gets_no_label_and_a_review(label):
    response = label("Colon, biopsy: invasive adenocarcinoma, moderately differentiated.")
    assert (names(response), response.needs_review) == (set(), True)


def test_the_order_of_the_fields_does_not_matter(label):
    assert label("\n".join(ORDINARY), embed=True) == label(" ".join(reversed(ORDINARY)), embed=True)


def test_each_probability_is_the_maximum_over_the_orders(model, label):
    text = synopsis("PLASMA CELLS: 62%.")
    read = Synopsis(text)
    scored = model.Score(ScoreRequest(texts=[read.render(order) for order in read.orders(5)]))
    chances = [score.probabilities[list(scored.labels).index("plasma cell neoplasm")] for score in scored.scores]
    assert min(chances) < max(chances) == label(text, order_count=5).labels[0].probability


def test_a_finding_at_the_end_of_a_long_text_is_read(label):
    text = (
        "The marrow smears were reviewed with the clinical team. " * 150 + "The marrow has 70% atypical plasma cells."
    )
    assert "plasma cell neoplasm" in names(label(text))


def test_knockout_points_into_the_callers_text(label):
    text = "🩸 Signed by Dr. Example\n" + synopsis("COMMENT:   There is marked eosinophilia.")
    (found,) = label(text, explain=True).labels
    assert found.influences[0].word.text == "eosinophilia"
    assert all(text[each.word.start : each.word.end] == each.word.text for each in found.influences)


@pytest.mark.parametrize(
    "bad",
    [
        {"text": " \n"},
        {"text": "secret " * MAX_CHARACTERS},
        {"text": "secret " * (MAX_EXPLAINED_CHARACTERS // 6), "explain": True},
        {"text": "secret", "order_count": MAX_ORDERS + 1},
    ],
)
def test_a_bad_request_costs_no_other(model, label, bad):
    good = LabelSynopsisRequest(text=synopsis())
    first, failed, last = SynopsisLabeler(model).label([good, LabelSynopsisRequest(id="b", **bad), good])
    assert first == last == label(synopsis())
    assert (failed.id, failed.error.code, failed.needs_review) == ("b", "INVALID_ARGUMENT", True)
    assert "secret" not in failed.error.message


def test_a_large_batch_is_split_for_the_model(model, label):
    texts = [f"Marrow blasts {count}%" for count in range(MAX_TEXTS + 1)]
    with pytest.raises(InputError, match="at most"):
        model.Score(ScoreRequest(texts=texts))
    assert SynopsisLabeler(model).label(LabelSynopsisRequest(text=text) for text in texts)[80] == label(texts[80])


def test_the_models_stages_are_timed(label, monkeypatch):
    stages = []
    monkeypatch.setattr(timing, "observers", [lambda name, seconds: stages.append(name)])
    label(synopsis())
    assert stages == ["tokenize", "inference"]


@pytest.mark.parametrize("count", range(1, 8))
def test_equally_similar_cases_keep_their_order(count):
    cosines = [0.5, 1, 0.5, -1, 1, 0.5]
    index = CaseIndex(LabelSynopsisResponse(id=str(place), embedding=[each]) for place, each in enumerate(cosines))
    found = index.nearest(LabelSynopsisResponse(embedding=[1]), count)
    assert "".join(match.id for match in found) == "140253"[:count]


def test_similar_cases_share_the_diagnosis(label):
    texts = {"normal": synopsis(), "myeloma": synopsis("PLASMA CELLS: 55%."), "empty": "", "dry": "PARTICLES: Dry tap."}
    index = CaseIndex(label(text, id=name, embed=True) for name, text in texts.items())
    query = label("Marrow biopsy showed sheets of clonal plasma cells.", embed=True)
    assert np.linalg.norm(query.embedding) == pytest.approx(1, abs=1e-5)
    assert [(match.id, match.labels) for match in index.nearest(query, 1)] == [("myeloma", ("plasma cell neoplasm",))]
    assert len(index.nearest(query, 10)) == 3
    with pytest.raises(InputError, match="embed"):
        index.nearest(label(synopsis()))
    query.model_version = "another"
    with pytest.raises(InputError, match="different models"):
        index.nearest(query)
