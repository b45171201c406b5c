import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pathcoder.marrow.synopsis import Synopsis

FIELDS = [
    ("Particles", "present"),
    ("M:E ratio", "3:1"),
    ("Erythroid series", "normoblastic, 25%"),
    ("Granulopoiesis", "increased eosinophils"),
    ("Reticulum cells, plasma cells & lymphocytes", "no abnormal cells"),
    ("Haemosiderin", "-ve"),
    ("Comment", "reactive. See trephine"),
]
PAIRS = [(name.lower().replace("&", "and"), description) for name, description in FIELDS]


def renderings(text, count=3):
    synopsis = Synopsis(text)
    return [synopsis.render(order) for order in synopsis.orders(count)]


@pytest.mark.parametrize("separator", ["\n", "\r\n", " ", ". ", "; ", " | ", "\t"])
@pytest.mark.parametrize("case", [str.upper, str.lower, str.title, str])
def test_fields_are_found_in_any_layout(separator, case):
    assert Synopsis(separator.join(f"{case(name)}: {text}" for name, text in FIELDS)).pairs() == PAIRS


@pytest.mark.parametrize("heading", ["500-cell differential count", "g : e ratio", "perls' stain"])
def test_a_heading_is_found_after_a_number_or_a_long_stretch_with_no_stop(heading):
    for description in ("grade 2", "present and plentiful " * 9 + "throughout"):
        assert Synopsis(f"Iron: {description} {heading}: done").pairs() == [("iron", description), (heading, "done")]


def test_heading_glued_to_the_word_before():
    assert Synopsis("PARTICLES:presentCELLULARITY:high").pairs() == [("particles", "present"), ("cellularity", "high")]


@pytest.mark.parametrize("separator", ["\n", ". ", "; "])
def test_unknown_heading_counts_at_the_start_of_a_line_or_sentence(separator):
    assert Synopsis(f"Stroma (core): normal{separator}Abnormal plasma cells: 40%").pairs() == [
        ("stroma (core)", "normal"),
        ("abnormal plasma cells", "40%"),
    ]


def test_wrapped_description_is_not_taken_for_a_heading():
    assert Synopsis("ERYTHROPOIESIS: Reduced.\nNo dysplasia MEGAKARYOCYTES: Rare").pairs() == [
        ("erythropoiesis", "Reduced. No dysplasia"),
        ("megakaryocytes", "Rare"),
    ]


def test_prose_is_one_text_in_one_order():
    assert renderings("The marrow   showed\n80% blasts. M/E was 9:1.") == ["The marrow showed 80% blasts. M/E was 9:1."]


def test_text_before_the_first_heading_stays_first():
    texts = renderings("Acute leukaemia. Iron: absent. Blasts: 70%. Particles: none", 6)
    assert len(texts) == 6
    assert all(text.startswith("Acute leukaemia. ") for text in texts)


@pytest.mark.parametrize(
    "noise",
    [
        "Electronically signed by Dr. A. Example, MD, FRCPC on 12/03/2021 10:30 AM",
        "Reported by: DR X EXAMPLE",
        "Dr Example, Consultant Haematologist",
        "Verified 2021-03-12 14:05",
        "*** END OF REPORT *** Page 1 of 2",
    ],
)
def test_signatures_and_system_text_are_removed(noise):
    assert Synopsis(f"IRON: absent {noise} COMMENT: see trephine\n{noise}").pairs() == [
        ("iron", "absent"),
        ("comment", "see trephine"),
    ]


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("REVIEWED BY DR EXAMPLE ACUTE LEUKEMIA", "ACUTE LEUKEMIA"),
        ("Signed by Dr Example. Flow shows AML", "Flow shows AML"),
        ("Smears reviewed by the pathologist showed 80% blasts", "reviewed by the pathologist showed 80% blasts"),
        ("Diagnosis reviewed: Burkitt lymphoma", "Burkitt lymphoma"),
        ("Previously reported: Hairy Cell Leukemia", "Hairy Cell Leukemia"),
        ("Blasts are HLA-DR Negative, CD34 positive", "HLA-DR Negative"),
        ("CD13, HLA DR CD33 TdT positive", "DR CD33 TdT"),
        ("Iron: +++", "+++"),
    ],
)
def test_findings_that_look_like_signatures_are_kept(text, kept):
    assert kept in renderings(text)[0]


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.permutations(FIELDS), st.sampled_from(["\n", " ", "; "]), st.integers(1, 8))
def test_orders_depend_on_content_alone(fields, separator, count):
    texts = renderings(separator.join(f"{name}: {text}" for name, text in fields), count)
    assert texts == renderings("\n".join(f"{name}: {text}" for name, text in FIELDS), count)
    assert len(set(texts)) == count


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(["Iron:", "\n", " ", "blasts", "é😀", "5%", ":", ".", "M:E:", "Odd:", "x", "&"])))
def test_no_word_is_lost(pieces):
    text = "".join(pieces)
    letters = [each for each in text.replace("&", "and").lower() if each.isalnum()]
    assert sorted(each for each in renderings(text)[0].lower() if each.isalnum()) == sorted(letters)


def test_a_word_can_be_left_out():
    text = "😀 IRON: markedly reduced"
    synopsis = Synopsis(text)
    assert [text[start:end] for start, end in synopsis.words()] == ["markedly", "reduced"]
    assert synopsis.render(synopsis.fields, synopsis.words()[0]) == "😀. iron: reduced."
