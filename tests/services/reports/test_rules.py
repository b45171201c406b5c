import pytest

from pathcoder.reports.primaries import Coded, is_tumor, same_primary
from pathcoder.reports.reportable import reportable


def coded(text):
    return Coded(*[*text.split(), ""][:3])


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("C50.4 8500/3 left", "C50.9 8500/2 left", True),
        ("C50.4 8500/3 left", "C50.2 8520/3 left", True),
        ("C50.4 8500/3 left", "C50.4 8500/3 right", False),
        ("C56.9 8461/3 left", "C56.9 8461/3 right", True),
        ("C64.9 8960/3 left", "C64.9 8960/3 right", True),
        ("C64.9 8310/3 left", "C64.9 8260/3 left", False),
        ("C18.2 8140/3", "C18.7 8140/3", False),
        ("C18.2 8480/3", "C18.9 8140/3", True),
        ("C44.3 8090/3", "C44.3 8070/3", False),
        ("C67.2 8130/2", "C67.0 8120/3", True),
        ("C67.9 8120/3", "C61.9 8140/3", False),
        ("C34.1 8140/3 left", "C80.9 8010/3", True),
        ("C18.7 8140/3", "C77.2 9823/3", False),
        ("C77.0 9680/3", "C42.1 9680/3", True),
        ("C73.9 8260/3", "C73.9 8340/3", True),
        ("C73.9 8260/3", "C73.9 8345/3", False),
    ],
)
def test_same_primary(one, other, same):
    assert same_primary(coded(one), coded(other)) is same
    assert same_primary(coded(other), coded(one)) is same


@pytest.mark.parametrize(
    ("tumor", "collected"),
    [
        ("C44.3 8090/3", False),
        ("C44.6 8070/2", False),
        ("C51.9 8090/3", True),
        ("C44.5 8720/2", True),
        ("C44.5 8247/3", True),
        ("C53.9 8077/2", False),
        ("C51.9 8077/2", True),
        ("C61.9 8148/2", False),
        ("C70.0 9530/0", True),
        ("C75.1 8272/0", True),
        ("C56.9 8442/1", False),
        ("C50.9 8500/2", True),
    ],
)
def test_reportable(tumor, collected):
    assert reportable(coded(tumor)) is collected


def test_a_benign_neoplasm_is_a_tumor_only_in_the_central_nervous_system():
    assert is_tumor("C72.4", "9560/0")
    assert not is_tumor("C47.1", "9560/0")
