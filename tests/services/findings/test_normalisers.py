import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pathcoder.findings import gleason, grade, receptors, stage
from pathcoder.findings.node_counts import find_counts
from pathcoder.findings.plain import PlainText

seeded = settings(derandomize=True, max_examples=150, deadline=None)


@pytest.mark.parametrize(
    ("normalise", "phrase", "value"),
    [
        (grade.numbered_grade, "grade ii/iv", "G2"),
        (grade.numbered_grade, "grade 2 of 3", "G2"),
        (grade.numbered_grade, "grade 2-3", "G3"),
        (grade.numbered_grade, "gll", "G2"),
        (grade.numbered_grade, "grade (figo): 1", "G1"),
        (grade.numbered_grade, "worst differentiation: iii", "G3"),
        (grade.numbered_grade, "gx", None),
        (grade.numbered_grade, "grade is low", None),
        (grade.differentiation_grade, "moderately to poorly differentiated", "G3"),
        (grade.differentiation_grade, "moderately well differentiated", "G2"),
        (grade.differentiation_grade, "squamous differentiation", None),
        (grade.two_tier_grade, "high-grade", "high"),
        (stage.t_category, "ptlb", "T1b"),
        (stage.t_category, "ptlbl", "T1b1"),
        (stage.t_category, "ypt0", "ypT0"),
        (stage.t_category, "ptis", "Tis"),
        (stage.t_category, "pt1mi", "T1mi"),
        (stage.t_category, "pta", "Ta"),
        (stage.t_category, "ct2", None),
        (stage.t_category, "ptx", None),
        (stage.t_category, "2.3 cm", None),
        (stage.n_category, "pno", "N0"),
        (stage.n_category, "pn0(i+)", "N0(i+)"),
        (stage.n_category, "pn1mi", "N1mi"),
        (stage.n_category, "pt1bnomx", "N0"),
        (stage.n_category, "ct2n1", None),
        (stage.n_category, "pnx", None),
        (gleason.gleason_score, "gleason score 7 (3+4", "7"),
        (gleason.gleason_score, "gleason score 3+4=8", None),
        (gleason.gleason_score, "gleason pattern 4", None),
        (receptors.her2_status, "her2 (score 1+)", "negative"),
        (receptors.her2_status, "her-2/neu weakly positive (2+)", "equivocal"),
        (receptors.her2_status, "her2 negative (3+)", None),
        (receptors.her2_status, "her2 pending", None),
        (receptors.her2_gene_status, "her2 2+, fish not amplified", "negative"),
        (receptors.her2_gene_status, "her2 3+", None),
    ],
)
def test_phrase_gives_its_value(normalise, phrase, value):
    assert normalise(phrase) == value


@pytest.mark.parametrize(
    ("phrase", "er", "pr"),
    [
        ("er positive, pr negative", "positive", "negative"),
        ("er+, pr-", "positive", "negative"),
        ("negative for er and positive for pr", "negative", "positive"),
        ("er and pr are negative", "negative", "negative"),
        ("oestrogen receptor: 0% positive", "negative", None),
        ("pgr <1%", None, "negative"),
        ("er allred 7/8", "positive", None),
        ("er pending", None, None),
        ("estrogen receptor -. positive", "positive", None),
        ("er-. positive for pr", "negative", "positive"),
    ],
)
def test_each_hormone_marker_takes_its_own_result(phrase, er, pr):
    assert (receptors.hormone_status("er", phrase), receptors.hormone_status("pr", phrase)) == (er, pr)


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        ("carcinoma in two of twenty-one lymph nodes (2/21)", [(2, 21)]),
        ("no tumor in 5 of 5 lymph nodes", [(0, 5)]),
        ("three benign lymph nodes", [(0, 3)]),
        ("one (of 4) sentinel nodes is positive", [(1, 4)]),
        ("nodes examined: 14. nodes with macrometastases: 2. nodes with micrometastases: 1", [(3, 14)]),
        ("lymph nodes, taken 3/12/2020", []),
        ("lymph node with carcinoma, grade 2/3", []),
        ("level 2 lymph nodes, negative", []),
        ("sentinel node: one lymph node, no tumor", [(0, 1)]),
        ("metastases in six lymph nodes (6/37)", [(6, 37)]),
        ("lymph nodes: no evidence of malignancy (2/2)", [(0, 2)]),
        ("margin, no tumor present. metastatic carcinoma in 2 of 26 lymph nodes", [(2, 26)]),
        ("metastases in lymphonodis (no iv/xix)", [(4, 19)]),
        ("number of sentinel nodes examined: 1. total number of nodes examined: 23", [(None, 23)]),
        ("nodes examined; 6 lymph nodes positive: 0", [(0, None)]),
        ("pn1a: metastases in 1 to 3 lymph nodes", []),
        ("page 2 of 6 right iliac lymph nodes, no tumor", []),
    ],
)
def test_node_counts(text, counts):
    assert [(count.positive, count.examined) for count in find_counts(text)] == counts


@seeded
@given(
    st.sampled_from(["", "y", "r"]), st.integers(1, 4), st.sampled_from(["", *"abc"]), st.integers(0, 3), st.booleans()
)
def test_stage_survives_joining_and_scanning(prefix, t, sub, n, scanned):
    phrase = f"{prefix}pt{t}{sub}n{n}mx"
    if scanned:
        phrase = phrase.replace("1", "l").replace("0", "o")
    assert stage.t_category(phrase) == f"{prefix and prefix + 'p'}T{t}{sub}"
    assert stage.n_category(phrase) == f"N{n}"


@seeded
@given(st.integers(3, 5), st.integers(3, 5), st.sampled_from(["{0}+{1}", "{0} + {1} = {2}", "{2} ({0}+{1})", "{2}/10"]))
def test_gleason_is_the_sum_in_any_spelling(primary, secondary, spelling):
    total = primary + secondary
    assert gleason.gleason_score("gleason score " + spelling.format(primary, secondary, total)) == str(total)


@seeded
@given(st.integers(0, 100))
def test_one_percent_of_nuclei_is_positive(percent):
    assert receptors.hormone_status("er", f"er: {percent}%") == ("positive" if percent else "negative")


@seeded
@given(st.text(alphabet="aB1 \n\t\r\u0130\u00a0", max_size=30))
def test_plain_offsets_lead_back_to_the_same_character(original):
    plain = PlainText(original)
    for offset, character in enumerate(plain.text):
        start, end = plain.original_span(offset, offset + 1)
        assert PlainText(original[start:end]).text == character
