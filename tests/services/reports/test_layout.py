import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pathcoder.reports.layout import line_starts, without_furniture, without_replaced_diagnosis

FOOTER = "\n\nConfidential      Page 2 of 3\n\fGENERAL HOSPITAL\nMRN: 000000  DOB: 01/01/1900\n\n"


def test_a_sentence_that_a_page_break_splits_is_whole_again():
    assert " ".join(without_furniture(f"Skin: melanoma{FOOTER}in situ.").split()) == "Skin: melanoma in situ."


def test_a_line_beside_a_page_break_stays_if_it_might_be_a_diagnosis():
    text = "Page 1 of 2\nOutside hospital slides: lymphoma\nPatient: TEST"
    assert without_furniture(text).split()[:4] == ["Outside", "hospital", "slides:", "lymphoma"]


def test_a_line_end_that_is_spelled_out_ends_a_line():
    assert without_furniture("Lung:\\nNon-small cell") == "Lung:\n Non-small cell"


@given(
    st.lists(st.sampled_from([FOOTER, "\\n", "\\.br\\", "carcinoma", "\r\n", "\f", "\u0130 ", "Name: x"])).map("".join)
)
def test_offsets_hold_and_no_diagnosis_is_blanked(text):
    blanked = without_furniture(text + " ")
    assert len(blanked) == len(text) + 1
    assert all(new in (old, " ", "\n") for old, new in zip(text, blanked, strict=False))
    assert blanked.count("carcinoma\r") == text.count("carcinoma\r")


def test_the_first_token_after_a_line_end_starts_a_line():
    assert line_starts("ab cd\r\n\n ef gh\n", np.array([0, 3, 9, 12])).tolist() == [0, 0, 1, 0]


def test_a_revised_diagnosis_replaces_its_own_specimens_and_no_other():
    first, other = "A. Thyroid, left lobe:\n  Papillary carcinoma.\n  See comment.", "\nB. Neck node: lymphoma.\n"
    revision = "Amended diagnosis:\nA. Thyroid, left lobe: adenoma."
    assert without_replaced_diagnosis(first + other + revision) == " " * len(first) + other + revision
    for kept in (first + other + "Amended diagnosis: adenoma.", first + other + first + "\n" + revision):
        assert without_replaced_diagnosis(kept) == kept
