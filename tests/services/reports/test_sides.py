import pytest

from pathcoder.reports.sides import is_on_other_side


@pytest.mark.parametrize(
    ("other", "conflicts"),
    [
        ("Right kidney, core: papillary carcinoma.", True),
        ("KIDNEY, RIGHT, PARTIAL NEPHRECTOMY:\n  - PAPILLARY\n    CARCINOMA", True),
        ("Right kidney: no papillary carcinoma.", False),
        ("Right kidney: cyst. Left kidney: papillary carcinoma.", False),
        ("Right hilar node: papillary carcinoma.", False),
        ("Right kidney: oncocytoma.", False),
    ],
)
def test_only_the_same_diagnosis_of_the_same_organ_conflicts(other, conflicts):
    text = f"Left kidney: papillary carcinoma.\nB. {other}"
    assert is_on_other_side(text, "left", "Left kidney", "papillary carcinoma") == conflicts
