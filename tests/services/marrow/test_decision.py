from hypothesis import given, settings
from hypothesis import strategies as st

from pathcoder.marrow.decision import decide, is_clear
from pathcoder.marrow.labels import ACUTE, AML, APL, IMPLIES, INADEQUATE, MDS, NEOPLASMS, NORMAL, OTHER, STANDARD


def decided(chances, marrow=1.0):
    return decide(dict.fromkeys(STANDARD, 0.001) | chances, marrow, 0.5)


def test_a_clear_answer_needs_no_review():
    decision = decided({NORMAL: 0.99, "iron deficiency": 0.95})
    assert decision.labels == {NORMAL: 0.99, "iron deficiency": 0.95}
    assert decision.review_reasons == []


def test_a_subtype_brings_its_type_and_displaces_the_vaguer_label():
    assert decided({APL: 0.9, AML: 0.1, ACUTE: 0.8}).labels == {APL: 0.9, AML: 0.9}


def test_normal_yields_to_a_neoplasm():
    decision = decided({NORMAL: 0.99, MDS: 0.8})
    assert list(decision.labels) == [MDS]
    assert decision.review_reasons == ["conflicting_labels"]


def test_a_small_chance_of_a_neoplasm_is_reviewed():
    assert decided({NORMAL: 0.99, MDS: 0.1}).review_reasons == ["possible_neoplasm"]


def test_the_likeliest_label_stands_in_for_none():
    decision = decided({"eosinophilia": 0.2})
    assert list(decision.labels) == ["eosinophilia"]
    assert decision.review_reasons == ["low_confidence"]


def test_a_neoplasm_stands_in_only_if_it_is_possible():
    assert list(decided({AML: 0.004, NORMAL: 0.002}).labels) == [NORMAL]
    assert list(decided({AML: 0.2, NORMAL: 0.1}).labels) == [AML]


def test_other_text_gets_no_label():
    decision = decided({"metastatic": 0.99}, marrow=0.1)
    assert (decision.labels, decision.review_reasons) == ({}, ["not_marrow"])


def test_a_model_may_lack_the_standard_labels():
    assert decide({APL: 0.9, "granuloma": 0.8}, 1.0, 0.5).labels == {APL: 0.9, "granuloma": 0.8}


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.dictionaries(st.sampled_from(STANDARD), st.floats(0, 1)))
def test_labels_are_always_consistent(chances):
    labels = decided(chances).labels.keys()
    assert labels
    assert all(implied in labels for name, implied in IMPLIES.items() if name in labels)
    assert not (NORMAL in labels and labels & {*NEOPLASMS, INADEQUATE, OTHER})
    assert not (OTHER in labels and labels & NEOPLASMS)
    assert not {"hypercellular", "hypocellular"} <= labels


def test_a_label_that_was_left_out_with_doubt_is_named():
    assert decide({"hypercellular": 0.99, "iron deficiency": 0.4}, 1.0, 0.5).possible == {"iron deficiency": 0.4}
    assert decide({"hypercellular": 0.99, "iron deficiency": 0.1}, 1.0, 0.5).possible == {}


def test_a_neoplasm_without_support_is_not_given_but_is_reviewed():
    decision = decide({APL: 0.95, AML: 0.95, "hypocellular": 0.9}, 1.0, 0.5, lambda name: name not in NEOPLASMS)
    assert list(decision.labels) == ["hypocellular"]
    assert "unsupported_neoplasm" in decision.review_reasons
    assert decision.possible.keys() == {APL, AML}


def test_a_named_abnormality_displaces_normal_even_where_the_model_lacks_the_label():
    decision = decide({NORMAL: 0.99, MDS: 0.001}, 1.0, 0.5, names_abnormality=True)
    assert (list(decision.labels), decision.review_reasons) == ([OTHER], ["conflicting_labels"])


def test_an_answer_is_clear_only_far_from_every_threshold():
    assert is_clear({NORMAL: 0.99, MDS: 0.001, "eosinophilia": 0.04}, 1.0, 0.5)
    assert not is_clear({NORMAL: 0.8, MDS: 0.001}, 1.0, 0.5)
    assert not is_clear({NORMAL: 0.99, MDS: 0.04}, 1.0, 0.5)
    assert not is_clear({NORMAL: 0.99, MDS: 0.001}, 0.6, 0.5)
