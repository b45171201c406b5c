import pytest

from pathcoder.registry import grade_code, schema_for, schema_id, schemas_for


@pytest.mark.parametrize(
    ("text", "facts", "expected"),
    [
        ("C50.4 8500/3 2025", {}, "00480"),
        ("C34.1 8140/3 2024", {}, "00360"),
        ("C34.1 8140/3 2025", {}, "09360"),
        ("C34.1 8140/3 2017", {}, None),
        ("C16.1 8936/3 2025", {}, "00430"),
        ("C50.4 9680/3 2025", {}, "00790"),
        ("C70.0 9530/0 2025", {}, "09721"),
        ("C48.2 8461/3 2025", {}, None),
        ("C48.2 8461/3 2025", {"sex": "female"}, "00552"),
        ("C09.9 8070/3 2025", {}, None),
        ("C09.9 8070/3 2025", {"p16": "negative"}, "00111"),
        ("C09.9 8085/3 2025", {}, "00100"),
    ],
)
def test_the_schema_is_given_only_where_it_is_settled(tumor, text, facts, expected):
    assert schema_id(tumor(text), **facts) == expected


def test_the_junction_may_be_the_stomachs_or_the_esophaguss(tumor):
    assert {each.id for each in schemas_for(tumor("C16.0 8140/3 2025"))} == {"00169", "00170"}


@pytest.mark.parametrize(
    ("item", "value", "year", "allowed"),
    [
        ("estrogenReceptorSummary", "1", 2025, True),
        ("estrogenReceptorSummary", "2", 2025, False),
        ("estrogenReceptorPercntPosOrRange", "095", 2025, True),
        ("estrogenReceptorPercntPosOrRange", "95", 2025, False),
        ("estrogenReceptorPercntPosOrRange", "101", 2025, False),
        ("ki67", "15.0", 2025, True),
        ("ki67", "15", 2025, False),
        ("her2IhcSummary", "3", 2020, True),
        ("her2IhcSummary", "3", 2021, False),
        ("gleasonScoreClinical", "07", 2025, False),
    ],
)
def test_an_item_allows_its_own_codes_in_its_own_years(tumor, item, value, year, allowed):
    assert schema_for(tumor("C50.4 8500/3 2025")).allows(item, value, year) is allowed


@pytest.mark.parametrize(
    ("text", "grade", "code"),
    [
        ("C50.4 8500/3", "G2", "2"),
        ("C50.4 8500/3", "high", "D"),
        ("C50.4 8500/2", "G2", "M"),
        ("C50.4 8500/3", None, None),
        ("C56.9 8461/3", None, "H"),
        ("C56.9 8460/3", None, "L"),
        ("C56.9 8441/3", "G3", None),
        ("C56.9 8380/3", "G1", "1"),
        ("C54.1 8441/3", None, "3"),
        ("C67.9 8130/2", "low", "L"),
        ("C67.9 8120/3", "G3", None),
        ("C67.9 8070/3", "G2", "2"),
        ("C61.9 8140/3", "GG4", "4"),
        ("C61.9 8140/3", "G2", "B"),
        ("C18.7 8140/3", "G4", "4"),
        ("C16.1 8140/3", "G4", "3"),
        ("C18.7 8140/3", "low", None),
        ("C73.9 8260/3", "G1", "A"),
        ("C70.0 9530/0", None, "1"),
        ("C77.0 9690/3", "G2", "8"),
    ],
)
def test_a_grade_takes_the_code_of_its_schemas_table(tumor, text, grade, code):
    graded = tumor(f"{text} 2025")
    assert grade_code(graded, schema_for(graded), grade) == code
