import pytest
from hypothesis import given
from hypothesis import strategies as st

from pathcoder.findings.declaration import DECLARATIONS, Declaration


def values(name, text):
    return [each.value for each in DECLARATIONS[name].mentions(text, 0, len(text))]


@pytest.mark.parametrize(
    ("name", "text", "wanted"),
    [
        ("size_mm", "2.1 x 3.4 x 1,8 cm", ["34"]),
        ("size_mm", "9 mm by 1.2 cm, and 3 blocks", ["12"]),
        ("size_mm", "Size (cm):\n2.7", ["27"]),
        ("size_mm", "3.0 x. 4.5 em", ["45"]),
        ("size_mm", "Size......12 mm, then ___1.5__ cm", ["12", "15"]),
        ("breslow_mm", "Thickness....0.78 mm", ["0.78"]),
        ("er_percent", "ER.....95%, PR _40_%", ["95", "40"]),
        ("nodes_positive", "Involved: _O_, _two_", ["0", "2"]),
        ("er_percent", "91-100%, or 0,5 %", ["95.5", "0.5"]),
        ("er_percent", "<1% and over 90 percent", []),
        ("nodes_examined", "twenty-three, or XIV, or (0135)", ["23", "14", "35"]),
        ("nodes_positive", "six-\nteen", []),
        ("gleason", "4+3", ["4", "7", "3"]),
        ("nottingham_score", "(2+2+1)", ["5"]),
        ("pT", "ypT1c3 pTlb pT2N0 T stage: 4a pTX", ["ypT1c3", "T1b", "T2", "T4a"]),
        ("pT", "pT2 and pT3 A. Nodes, pT1 b N0", ["T2", "T3", "T1b"]),
        ("pN", "pN1 (mi), pNO(i+), pN0(i-)(sn), pT3aN2b, Pn1", ["N1mi", "N0(i+)", "N0", "N2b"]),
        ("pM", "pM1b, pM0, MX", ["M1b"]),
    ],
)
def test_the_values_that_a_text_could_give(name, text, wanted):
    assert values(name, text) == wanted


@pytest.mark.parametrize(
    ("name", "typed", "wanted"),
    [
        ("pN", "N0 (i+)", "N0(i+)"),
        ("pN", "pN0(sn)", "N0"),
        ("pT", "2a", "T2a"),
        ("pT", "Tis (DCIS)", "Tis"),
        ("pT", "T9", None),
        ("size_mm", "12,5 mm", "12.5"),
        ("size_mm", "nan", None),
        ("gleason", "7.0", "7"),
        ("gleason", "11", None),
        ("her2_ihc", "2", "2+"),
        ("er", "POS", "positive"),
    ],
)
def test_a_typed_value_gets_the_products_spelling(name, typed, wanted):
    assert DECLARATIONS[name].spelled(typed) == wanted


@given(st.sampled_from(list(DECLARATIONS.values())), st.text("0123456789 .,+-/x%()cmpTNyil\n\u0131\u0663", max_size=30))
def test_whatever_is_parsed_is_a_value_in_its_own_spelling(declaration, text):
    for each in declaration.mentions(text, 0, len(text)):
        assert declaration.spelled(each.value) == each.value


def test_findings_apply_by_site_and_histology():
    breslow, stage = DECLARATIONS["breslow_mm"], DECLARATIONS["pT"]
    assert [breslow.applies_to("C44.5", each) for each in ("8743/3", "8070/3")] == [True, False]
    assert [stage.applies_to(*each) for each in (("C71.1", "9440/3"), ("C16.9", "9699/3"), ("C16.9", "8140/3"))] == [
        False,
        False,
        True,
    ]


def test_a_bad_declaration_is_refused_with_what_is_allowed():
    with pytest.raises(ValueError, match="none of category"):
        Declaration("depth", "Depth", "distance", ["How deep?"], ["depth"], [])


def test_a_fraction_of_clear_nodes_counts_none_as_positive():
    assert values("nodes_positive", "nine of nine lymph nodes negative")[0] == "0"
    assert values("nodes_examined", "nine of nine lymph nodes negative")[0] == "9"
    assert values("nodes_positive", "3/3 nodes positive without extension")[0] == "3"
    assert values("nodes_positive", "3/31 nodes, free margins")[0] == "3"
    assert values("nodes_positive", "5/5 nodes without tumor")[0] == "0"


@pytest.mark.parametrize(
    "denial",
    [
        "without extranodal extension",
        "with no capsular breach",
        "negative for extracapsular spread",
        "and margins free",
    ],
)
def test_the_denial_of_something_else_clears_no_nodes(denial):
    assert values("nodes_positive", f"Metastases in 3/3 nodes {denial}")[0] == "3"
