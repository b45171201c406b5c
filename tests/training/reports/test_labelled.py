import datetime
import json

import openpyxl
import pytest

from pathcoder import InputError
from pathcoder_training.reports.labelled import LabelledReport, read_labelled


@pytest.fixture
def labelled(tmp_path):
    def write_and_read(content, name="train.csv"):
        (tmp_path / name).write_text(content)
        return read_labelled([tmp_path / name])

    return write_and_read


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("site;histology", "C34.1;8140/3"),
        ("Primary Site;Morphology", "C341;81403"),
        ("topography;ICD-O-3 Histology", " c34.1 Upper lobe;M-8140/3 Adenocarcinoma"),
        ("primarySite;histologicTypeIcdO3;behaviorCodeIcdO3", "C341;8140;3"),
        ("site;histology;Behaviour", "341;8140.0;3.0"),
        ("site;histology;behavior", "C341;8140/3;"),
        ("site;histology", "C341;8140/6"),
    ],
)
def test_a_registrys_spellings_of_codes(labelled, header, cells):
    assert labelled(f"id;text;{header}\n007;Lung;{cells}\n") == [LabelledReport("007", "Lung", "C34.1", "8140/3")]


def test_a_workbook_with_numbers_and_a_code_that_excel_made_a_date(tmp_path):
    book = openpyxl.Workbook()
    for row in (["text", "site", "histology"], ["a", "C341", 81403], ["b", "C504", datetime.date(8500, 2, 1)], ["c"]):
        book.active.append(row)
    book.save(tmp_path / "train.xlsx")
    assert [each.histology for each in read_labelled([tmp_path / "train.xlsx"])] == ["8140/3", "8500/2", ""]


def test_findings_are_kept_only_where_their_meaning_is_plain(labelled):
    row = {"text": "a", "site": "C50.4", "histology": "8500/3", "laterality": 2, "grade": "2", "er": "POS", "pr": None}
    row |= {"pT": "pT1C", "pN": "unknown", "regionalNodesPositive": "98", "regionalNodesExamined": "03", "gleason": 7}
    (report,) = labelled(json.dumps(row), "train.jsonl")
    assert report.findings == {
        "laterality": "left",
        "er": "positive",
        "pT": "T1c",
        "nodes_examined": "3",
        "gleason": "7",
    }


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ("secret,lung,8140/3,", "site that is not"),
        ("secret,C34,8140/3,", "site that is not"),
        ("secret,C341,Mar-40,", "date"),
        ("secret,C341,8140,", "no behaviour"),
        ("secret,C341,8140/3,2", "differ"),
        ("secret,C341,,", "only one"),
        (",C341,8140/3,", "empty text"),
    ],
)
def test_a_bad_row_is_named_with_the_cause(labelled, cells, cause):
    with pytest.raises(InputError, match=rf"train\.csv:3 .*{cause}") as caught:
        labelled(f"text,site,histology,behavior\ngood,,,\n{cells}\n")
    assert "secret" not in str(caught.value)


def test_a_table_without_labels_is_not_taken_for_benign_reports(labelled):
    with pytest.raises(InputError, match=r"(?s)no `site`.*and 2 more"):
        labelled("id,text\n" + "1,Carcinoma\n" * 12)
