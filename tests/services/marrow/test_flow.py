"""The flow, with the default model."""

from dataclasses import replace

import numpy as np
import pytest

from pathcoder import timing
from pathcoder.bundle import Bundle
from pathcoder.errors import InputError
from pathcoder.marrow.flow import MAX_CHARACTERS, MAX_EXPLAINED_CHARACTERS, MAX_ORDERS, SynopsisLabeler
from pathcoder.marrow.labels import NEOPLASMS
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


@pytest.mark.parametrize(
    ("finding", "expected"),
    [
        ("MYELOGRAM: Blasts:01 Promyelocytes:08 Neutrophils:51 Lymphocytes:12 Plasma cells:03 Erythroid:25", "normal"),
        ("MYELOGRAM: Blasts 0.52, neutrophils 0.20, lymphocytes 0.10, erythroid 0.18", "acute leukemia"),
        ("LYMPHOCYTES: 28%, most of them haematogones.", "normal"),
        ("MACROPHAGES: Many have ingested amastigotes.", "other abnormality"),
    ],
)
def test_labels_of_whole_differentials_and_of_mimics(label, finding, expected):
    assert names(label(synopsis(finding))) == {expected}


@pytest.mark.parametrize(
    ("finding", "is_doubted"),
    [
        ("A few small lymphocytes stain for cyclin D1.", True),
        ("No lymphocytes stain for cyclin D1.", False),
        ("The lymphocytes were stained for cyclin D1, and are negative.", False),
    ],
)
def test_cells_that_stain_for_a_mark_of_a_clone_are_never_passed(label, finding, is_doubted):
    response = label(synopsis(f"COMMENT: {finding}"))
    assert ("unexplained_term" in response.review_reasons or not NEOPLASMS.isdisjoint(names(response))) == is_doubted


def test_organisms_do_not_hide_a_stated_haemophagocytosis(label):
    finding = "MACROPHAGES: Some hold amastigotes, and many have ingested red cells and platelets."
    assert "hemophagocytosis" in names(label(synopsis(finding)))


@pytest.mark.parametrize("finding", ["TREPHINE: Two epithelioid granulomas", "OTHER: Histiocytes with foamy cytoplasm"])
def test_another_abnormality_has_its_phrase(label, finding):
    (found,) = label(synopsis(f"{finding}.", "COMMENT: Discussed with the ward.")).labels
    assert (found.name, found.evidence.text) == ("other abnormality", finding)


def test_a_phrase_that_the_model_is_sure_of_needs_no_knockout(model):
    class Sure(Recording):
        def Score(self, request):
            response = super().Score(request)
            for text, score in zip(request.texts, response.scores, strict=True):
                for pointer in score.pointers:
                    pointer.weights[:] = [20 * text.startswith("foamy", start) for start in score.token_starts]
            return response

    sure, text = Sure(model), synopsis("OTHER: Histiocytes with foamy cytoplasm.")
    (response,) = SynopsisLabeler(sure).label([LabelSynopsisRequest(text=text, order_count=1)])
    assert response.labels[0].evidence.text == "OTHER: Histiocytes with foamy cytoplasm"
    assert len(set(sure.texts)) == 1


def test_counts_point_into_the_callers_text(label):
    text = "🩸 İ Signed by Dr. Example\n" + synopsis("BLASTS: 02", "M:E ratio: 1:2")
    counts = label(text).counts
    assert {name: each.value for name, each in counts.items()} == {"blasts": "2", "me_ratio": "0.5"}
    assert text[counts["blasts"].evidence.start : counts["blasts"].evidence.end] == "BLASTS: 02"


class Recording:
    def __init__(self, model):
        self.model, self.texts = model, []

    def Score(self, request):
        self.texts += request.texts
        return self.model.Score(request)


@pytest.mark.parametrize(("options", "count"), [({}, 1), ({"order_count": 4}, 4), ({"embed": True}, 3)])
def test_a_clear_synopsis_is_scored_in_one_order_unless_more_are_asked_for(model, options, count):
    recording = Recording(model)
    SynopsisLabeler(recording).label([LabelSynopsisRequest(text=synopsis("COMMENT: Myeloma."), **options)])
    assert len(set(recording.texts)) == len(recording.texts) == count


def test_a_doubtful_synopsis_is_scored_in_three_orders(model, label):
    doubtful = AspirateModel(Bundle())
    text = synopsis("COMMENT: Myeloma.")
    doubtful.settings = replace(model.settings, threshold=label(text).labels[0].probability)
    recording = Recording(doubtful)
    SynopsisLabeler(recording).label([LabelSynopsisRequest(text=text)])
    assert len(set(recording.texts)) == 3


def test_asking_for_an_embedding_changes_no_label(label):
    assert label(synopsis(), embed=True).labels == label(synopsis()).labels


def test_a_model_that_was_not_taught_the_counts_meaning_is_judged_on_the_plain_text(model):
    older = AspirateModel(Bundle())
    older.settings = replace(model.settings, reads_counts=False)
    text = synopsis("PLASMA CELLS: 62%.")
    (response,) = SynopsisLabeler(older).label([LabelSynopsisRequest(text=text, order_count=1)])
    plain = Synopsis(text)
    (score,) = older.Score(ScoreRequest(texts=[plain.render(*plain.orders(1))])).scores
    assert response.labels[0].probability == max(score.probabilities)
    assert response.counts["plasma_cells"].value == "62"


def test_an_explanation_has_exact_falls_from_few_readings(model):
    text = synopsis("COMMENT: There is marked eosinophilia.", "HISTORY: " + "She has been tired since the spring. " * 6)
    recording = Recording(model)
    (response,) = SynopsisLabeler(recording).label([LabelSynopsisRequest(text=text, explain=True)])
    words, falls = SynopsisLabeler(model).knockout(text)
    top = response.labels[0].influences[0]
    assert top.score == max(falls[response.labels[0].name])
    assert len(recording.texts) < len(words) / 3


@pytest.mark.parametrize("text", ["...", "Iron:", "Marrow " + "1-" * 700 + " granulomas"])
def test_texts_with_no_word_or_several_windows_can_be_explained(label, text):
    assert not label(text, explain=True).HasField("error")


def test_other_text_gets_no_label_and_a_review(label):
    response = label("Colon, biopsy: invasive adenocarcinoma, moderately differentiated.")
    assert (names(response), response.needs_review) == (set(), True)


def test_the_order_of_the_fields_does_not_matter(label):
    assert label("\n".join(ORDINARY), embed=True) == label(" ".join(reversed(ORDINARY)), embed=True)


def test_each_probability_is_the_maximum_over_the_orders(model, label):
    text = synopsis("PLASMA CELLS: 62%.")
    read = Synopsis(text, reads_counts=True)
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
