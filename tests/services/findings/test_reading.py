import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pathcoder.findings import FINDING_QUESTIONS, QUESTIONS, read_findings
from pathcoder.phrase import Phrase

seeded = settings(derandomize=True, max_examples=100, deadline=None)

BREAST = (
    "Invasive carcinoma, grade II. Stage ypTlc N1a. ER positive, PR negative. HER2 2+. HER2 FISH: not amplified. "
    "A. Sentinel nodes, biopsy: metastasis (1/2). B. Axillary nodes, dissection: eleven lymph nodes, no tumor."
)
BREAST_PHRASES = {
    "grade": ["grade II"],
    "pT": ["ypTlc"],
    "pN": ["N1a"],
    "er": ["ER positive"],
    "pr": ["PR negative"],
    "her2": ["HER2 2+", "HER2 FISH: not amplified"],
    "nodes_part": ["1/2", "eleven lymph nodes"],
}
BREAST_VALUES = {
    "grade": "G2",
    "pT": "ypT1c",
    "pN": "ypN1a",
    "er": "positive",
    "pr": "negative",
    "her2": "negative",
    "nodes_positive": "1",
    "nodes_examined": "13",
}
PARTS = "A. Left nodes, excision: metastasis (2/5). B. Right nodes, excision: no tumor (0/4). "


def values(text, site="C50.9", histology="8500/3", confidence=0.9, sole_tumor=False, **phrases):
    def find(phrase):
        return Phrase(*re.search(r"\s+".join(map(re.escape, phrase.split())), text, re.I).span(), confidence)

    answers = {key: [find(phrase) for phrase in tagged] for key, tagged in phrases.items()}
    readings = read_findings(text, answers, site, histology, sole_tumor=sole_tumor)
    return {name: reading.value for name, reading in readings.items()}


@seeded
@given(st.randoms(use_true_random=False), st.sampled_from([str, str.upper, str.lower, str.title]))
def test_case_and_wrapping_change_nothing(rng, recase):
    text = recase(re.sub(" ", lambda _: rng.choice([" ", "\n", "\r\n    ", "\t"]), BREAST))
    assert values(text, **BREAST_PHRASES) == BREAST_VALUES


def test_unsure_phrases_are_left_out():
    assert values(BREAST, confidence=0.3, **BREAST_PHRASES) == {}


def test_conflicting_phrases_are_left_out():
    assert values("grade 1, grade 3, pT2, pT3", grade=["grade 1", "grade 3"], pT=["pT2", "pT3"]) == {}


def test_the_fuller_stage_is_given():
    assert values("pT2, that is, ypT2a", pT=["pT2", "ypT2a"]) == {"pT": "ypT2a"}


def test_a_phrase_that_cuts_a_word_is_widened():
    assert values("Stage pT1bN0.", pT=["pT1"], pN=["0"]) == {"pT": "T1b", "pN": "N0"}


@pytest.mark.parametrize(
    ("text", "phrase", "expected"),
    [
        ("ER: no expression. PR: positive.", "ER: no", {"er": "negative"}),
        ("No expression of estrogen receptor.", "estrogen", {"er": "negative"}),
        ("ER (clone SP1): positive.", "ER (clone", {"er": "positive"}),
        ("ER: ( ) positive ( ) negative.", "ER:", {}),
        ("ER was not repeated, PR positive.", "ER was", {}),
    ],
)
def test_a_marker_phrase_that_stops_short_is_read_to_the_end_of_its_clause(text, phrase, expected):
    assert values(text, er=[phrase]) == expected


def test_an_equivocal_stain_waits_for_fish():
    assert values("HER2 2+.", her2=["HER2 2+"]) == {"her2": "equivocal"}
    assert values("HER2 2+. FISH is pending.", her2=["HER2 2+"]) == {}


@pytest.mark.parametrize(
    ("site", "histology", "expected"),
    [
        ("C61.9", "8140/3", {"gleason": "7", "pT": "T2"}),
        ("C71.1", "9401/3", {"grade": "G3"}),
        ("C67.9", "8120/3", {"grade": "high", "pT": "T2"}),
        ("C54.1", "8380/3", {"grade": "G3", "pT": "T2", "er": "positive"}),
    ],
)
def test_findings_suit_the_tumor(site, histology, expected):
    phrases = {"gleason": ["Gleason 3+4"], "grade": ["grade 3"], "pT": ["pT2"], "er": ["ER positive"]}
    assert values("Gleason 3+4, grade 3, pT2, ER positive", site, histology, **phrases) == expected


@pytest.mark.parametrize(
    "phrases",
    [
        {"nodes_part": ["2/5", "0/4"], "nodes_total": ["2/9"]},
        {"nodes_part": ["2/5", "0/4", "2/9"]},
        {"nodes_total": ["2/9"]},
    ],
)
def test_a_summary_is_not_counted_twice(phrases):
    assert values(PARTS + "Stage pN1 (2/9).", **phrases) == {"nodes_positive": "2", "nodes_examined": "9"}


def test_an_untagged_part_withholds_the_sum_unless_there_is_one_tumor():
    assert values(PARTS, nodes_part=["2/5"]) == {}
    assert values(PARTS, nodes_part=["2/5"], sole_tumor=True) == {"nodes_positive": "2", "nodes_examined": "9"}


def test_a_part_without_a_count_withholds_the_sum():
    assert values(PARTS + "C. Apical nodes, excision: metastases.", nodes_part=["2/5", "0/4"]) == {}


@pytest.mark.parametrize(
    ("text", "positive", "examined"),
    [
        ("Carcinoma in three of 23 lymph nodes (3/23). Two positive lymph nodes are matted.", "3", "23"),
        ("Nodes: metastases (5/30). The tumor invades fat. In short, nodes with metastases (5/30).", "5", "30"),
        ("A. Nodes, excision: (0/3). B. Nodes, excision: (0/4). C. Nodes, excision: (1/7).", "1", "14"),
        (
            " ".join(f"{side} nodes, excision: (0/{size})." for side in ("Left", "Right") for size in (2, 3)),
            "0",
            "10",
        ),
        ("A. Nodes, excision: (1/3). Also left (0/4). Also right (0/6).", "1", None),
        ("Nodes (2/9), distributed as follows: upper (2/4), lower (0/3).", "2", "9"),
        ("A. Nodes, excision: (1/2). B. Nodes, excision: metastases in five lymph nodes.", "6", None),
        ("A. Nodes, excision: (1/2). B. Fat, with nodes (0115).", "1", None),
    ],
)
def test_nodes_are_counted_once_or_not_at_all(text, positive, examined):
    found = values(text, sole_tumor=True, nodes_part=[re.search(r"\d+/\d+", text)[0]])
    assert (found.get("nodes_positive"), found.get("nodes_examined")) == (positive, examined)


def test_clear_nodes_are_not_given_beside_a_stage_with_metastases():
    assert values("Nodes (0/4). Stage pN1.", nodes_part=["0/4"], pN=["pN1"]) == {"pN": "N1"}
    assert values("Nodes (0/4). Stage pN1c.", nodes_part=["0/4"], pN=["pN1c"])["nodes_positive"] == "0"


def test_a_clear_summary_does_not_hide_a_positive_part():
    text = "A. Node, excision: metastasis (1/1). B. Thyroid. Lymph nodes: all benign (0/6)."
    assert values(text, sole_tumor=True, nodes_total=["0/6"]) == {}


def test_a_frozen_section_is_not_counted_again():
    text = "Frozen section diagnosis: lymph nodes, negative (0/3). Final diagnosis: lymph nodes, metastasis (1/3)."
    assert values(text, nodes_part=["0/3", "1/3"]) == {"nodes_positive": "1", "nodes_examined": "3"}


@seeded
@given(st.lists(st.tuples(st.integers(0, 9), st.integers(1, 30)), min_size=1, max_size=2))
def test_parts_add_up(parts):
    tallies = [f"{positive}/{positive + clear}" for positive, clear in parts]
    text = " ".join(f"Station nodes, excision: see count ({tally})." for tally in tallies)
    answers = {"nodes_part": [Phrase(*match.span(), 0.9) for match in re.finditer(r"\d+/\d+", text)]}
    readings = read_findings(text, answers, "C34.1", "8140/3")
    assert readings["nodes_positive"].value == str(sum(positive for positive, _ in parts))
    assert readings["nodes_examined"].value == str(sum(map(sum, parts)))


@seeded
@given(st.lists(st.sampled_from(BREAST.split()), max_size=80).map(" ".join), st.integers(-5, 400), st.integers(0, 400))
def test_any_phrase_gives_short_evidence_within_the_text(text, start, length):
    answers = {key: [Phrase(start, min(start + length, len(text)), 0.9)] for key in QUESTIONS}
    for name, (_, evidence) in read_findings(text, answers, "C50.9", "8500/3", sole_tumor=True).items():
        assert name in FINDING_QUESTIONS
        assert 0 <= evidence.start < evidence.end <= min(len(text), evidence.start + 200)


def test_the_highest_gleason_score_of_several_cores_is_given():
    text = "Left core: Gleason 3+3. Right core: Gleason 5+5."
    assert values(text, "C61.9", "8140/3", gleason=["Gleason 3+3", "Gleason 5+5"]) == {"gleason": "10"}


def test_differing_gleason_scores_of_a_prostatectomy_give_none():
    text = "Biopsy showed Gleason 4+4. Radical prostatectomy: Gleason 4+3."
    assert values(text, "C61.9", "8140/3", gleason=["Gleason 4+4", "Gleason 4+3"]) == {}


def test_high_grade_is_a_serous_carcinomas_name_and_not_its_grade():
    assert values("High grade serous carcinoma", "C56.9", "8461/3", grade=["High grade"]) == {}
