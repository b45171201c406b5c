import csv

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pathcoder.errors import InputError
from pathcoder_training.marrow.case_files import read_cases, read_other_texts, write_sheet

EXPECTED = [
    ("Iron: absent, twice", {"normal", "iron deficiency"}, set()),
    ("Ph+ marrow", {"chronic myeloid leukemia", "myeloproliferative neoplasm"}, {"basophilia"}),
    ("Chest film", set(), set()),
]
CSV = (
    'text,labels\n"Iron: absent, twice",normal; iron deficiency\n'
    "Ph+ marrow,chronic myeloid leukemia; ?basophilia\nChest film,none\n"
)
FILES = {
    "plain.csv": CSV,
    "saved.CSV": "\ufeffMarrows of 2021,\r\n\r\n"
    + CSV.replace("text,labels", "Text , LABELS").replace("\n", "\r\n,\r\n"),
    "semicolons.csv": 'labels;text\n"Normal; Iron  deficiency";Iron: absent, twice\n'
    "chronic myeloid leukemia, ?basophilia;Ph+ marrow\nNone;Chest film",
    "tabs.tsv": "id\ttext\tlabels\n1\tIron: absent, twice\tnormal;iron deficiency\n"
    "2\tPh+ marrow\tchronic myeloid leukemia;?basophilia\n3\tChest film\tnone\n",
    "lines.jsonl": '{"text": "Iron: absent, twice", "labels": ["normal", "iron deficiency"]}\n\n'
    '{"text": "Ph+ marrow", "labels": "chronic myeloid leukemia", "uncertain_labels": ["basophilia"]}\n'
    '{"text": "Chest film", "labels": []}',
    "marked.txt": "## normal; iron deficiency\nIron: absent, twice\n\n"
    "## chronic myeloid leukemia; ?basophilia\nPh+ marrow\n## none\nChest film\n",
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_cases(tmp_path, name):
    (tmp_path / name).write_bytes(FILES[name].encode())
    assert [(case.text, case.labels, case.uncertain) for case in read_cases([tmp_path / name])] == EXPECTED


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"words,labels\nsecret,normal", '"text" column'),
        ("a.csv", b"text,labels\nsecret,normal\nsecret,", "a.csv:3 has no `labels`"),
        ("a.csv", b"text,labels\nsecret, secret,normal", "a.csv:2 has more cells"),
        ("a.csv", b'text,labels\n"secret,normal\nsecret,normal', "unclosed quote"),
        ("a.csv", b"text,labels\nsecret \xe9,normal", "UTF-8"),
        ("a.csv", b"text,labels\n", "no labelled case"),
        ("a.jsonl", b'{"text": "secret", "labels": [true]}', "short names"),
        ("a.csv", b"text,labels\nsecret,['normal']", "short names"),
        ("a.txt", b"## normal\n\n## none\nsecret", "a.txt:1 has an empty text"),
        ("a.jsonl", b'{"labels": ["normal"]}', 'no string in a "text"'),
        ("a.jsonl", b"secret", "a.jsonl:1 is not a JSON object"),
        ("a.jsonl.gz", b"\x1f\x8bsecret", "damaged"),
        ("a.xlsx", b"secret", "damaged"),
    ],
)
def test_a_bad_file_is_named_and_never_quoted(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message) as caught:
        read_cases([tmp_path / name])
    assert "secret" not in str(caught.value) and " --" not in str(caught.value)


def test_a_workbook_gives_the_same_cases(tmp_path):
    book = openpyxl.Workbook()
    for row in csv.reader(CSV.splitlines()):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    assert [(case.text, case.labels, case.uncertain) for case in read_cases([tmp_path / "a.xlsx"])] == EXPECTED


def test_other_texts_leave_out_marrows_and_empty_reports(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "Skin: naevus"}\n{"text": " "}\n{"text": "Marrow: normal"}')
    assert read_other_texts([tmp_path / "a.jsonl"]) == ["Skin: naevus"]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text("=+-@'\",;\n aé", max_size=8))
def test_a_sheet_holds_no_formula_and_reads_back(tmp_path_factory, start):
    path = tmp_path_factory.mktemp("sheet") / "sheet.csv"
    write_sheet(path, [{"text": f"{start}x", "labels": "normal"}])
    assert path.read_text("utf-8").partition("\n")[2].removeprefix('"')[0] not in "=+-@"
    assert read_cases([path])[0].text.strip() == f"{start}x".strip()
