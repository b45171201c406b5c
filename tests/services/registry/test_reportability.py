import datetime

import pytest

from pathcoder.errors import InputError
from pathcoder.registry import (
    Tumor,
    is_paired,
    is_tumor,
    laterality_code,
    read_reportable_codes,
    reportability,
    reportable,
)


@pytest.mark.parametrize(
    "text",
    [
        "C51.9 8090/3", "C44.5 8720/2", "C44.5 8247/3", "C51.9 8077/2", "C70.0 9530/0", "C75.1 8272/0", "C50.9 8500/2",
        "C18.7 8140/2", "C18.7 8210/2 2016", "C16.3 8144/2 2022", "C54.1 8380/2 2021", "C16.1 8936/3 2019",
    ],
)  # fmt: skip
def test_collected(tumor, text):
    assert reportable(tumor(text)) is True


@pytest.mark.parametrize(
    "text",
    [
        "C44.3 8090/3", "C44.6 8070/2", "C53.9 8077/2", "C53.0 8140/2", "C61.9 8148/2", "C56.9 8442/1", "C49.1 8850/0",
        "C18.7 8211/2", "C20.9 8263/2", "C18.0 8210/2", "C16.3 8144/2 2021", "C54.1 8380/2 2020", "C70.0 9530/0 2003",
    ],
)  # fmt: skip
def test_not_collected(tumor, text):
    assert reportable(tumor(text)) is False


@pytest.mark.parametrize(
    ("text", "collected", "histology"),
    [
        ("C18.1 8480/2 2019", False, "8480/1"),
        ("C18.1 8480/1 2022", True, "8480/2"),
        ("C73.9 8349/1 2019", True, "8343/2"),
        ("C73.9 8349/1", False, "8349/1"),
        ("C77.9 9971/1 2020", True, "9971/3"),
        ("C77.9 9971/3 2023", False, "9971/1"),
        ("C77.9 9971/1 2025", True, "9971/3"),
        ("C16.1 8936/1 2020", False, "8936/1"),
        ("C16.1 8936/1 2021", True, "8936/3"),
        ("C44.5 8832/1 2020", True, "8832/3"),
        ("C71.6 9421/1 2022", True, "9421/3"),
        ("C72.3 9421/1 2022", True, "9421/1"),
    ],
)
def test_a_diagnosis_takes_the_code_of_its_year(tumor, text, collected, histology):
    assert reportability(tumor(text))[:2] == (collected, histology)


def test_the_rule_names_a_change_of_code(tumor):
    assert reportability(tumor("C18.1 8480/2 2019")).rule == "Benign or borderline (8480/2 is 8480/1 in 2019)"


@pytest.mark.parametrize(
    "content",
    [
        b"# by agreement\nC53 8077/2\n\nC56.9 /1 2020-  # borderline\n",
        b'\xef\xbb\xbfSite,Histology,Years\r\nc53,8077/2,\r\n"C569","8440-8474/1",2020-\r\n',
    ],
)
def test_a_registry_adds_its_own_codes(tumor, tmp_path, content):
    (tmp_path / "own").write_bytes(content)
    own = read_reportable_codes(tmp_path / "own")
    assert reportability(tumor("C53.9 8077/2"), own) == (True, "8077/2", "The registry's own list: C53 8077/2")
    assert reportable(tumor("C56.9 8442/1 2020"), own)
    assert reportable(tumor("C50.9 8500/3"), own)
    assert not reportable(tumor("C56.9 8442/1 2019"), own)
    assert not reportable(tumor("C44.3 8090/3"), own)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"C53 8077/2\nC44 basal\n", "line 2: Expected sites"),
        (b"C44 8110-8090", "line 1: A range"),
        (b"C53 8077/2\n2024", "line 2: .* histology"),
        ("C53 8077/2".encode("utf-16"), "not UTF-8"),
        (b"C53 8077/2\n" * 10_000, "larger than"),
        (None, "cannot be read"),
    ],
    ids=["word", "range", "year alone", "encoding", "size", "missing"],
)
def test_a_bad_list_is_refused_with_its_cause(tmp_path, content, message):
    if content:
        (tmp_path / "own").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_reportable_codes(tmp_path / "own")


def test_a_benign_neoplasm_is_a_tumor_only_in_the_central_nervous_system():
    assert is_tumor("C72.4", "9560/0")
    assert not is_tumor("C47.1", "9560/0")


def test_only_a_paired_site_has_a_side(tumor):
    assert is_paired("C34.1") and not is_paired("C73.9")
    sides = ["right", "left", "bilateral", "midline", ""]
    assert [laterality_code(tumor(f"C44.5 8720/3 {side}")) for side in sides] == ["1", "2", "4", "5", "9"]
    assert laterality_code(tumor("C73.9 8260/3 left")) == "0"


def test_a_tumor_is_read_as_registries_write_it():
    clean = Tumor("C34.1", "8070/3", "left", "2021-06-10")
    assert Tumor(" c341", "80703", "Left", "2021-06-10T08:30:00Z") == clean
    assert Tumor("C34.1", "8070/3", "left", datetime.date(2021, 6, 10)) == clean
    assert Tumor("C34.1", "8070/3", "", "") == Tumor("C34.1", "8070/3")


@pytest.mark.parametrize(
    ("field", "value"),
    [("site", "lung"), ("histology", "8070"), ("laterality", "upper"), ("date", "6/10/2021"), ("date", "2021-02-30")],
)
def test_a_bad_field_is_named_and_not_quoted(field, value):
    with pytest.raises(InputError, match=f"A {field}") as raised:
        Tumor(**{"site": "C34.1", "histology": "8140/3", field: value})
    assert value not in str(raised.value).replace("8070/3", "")
