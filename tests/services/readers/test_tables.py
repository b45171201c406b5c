import csv
import io
import zipfile

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.wrappers import WRAPPERS, delimited

TEXT = 'Colon, "sigmoid";\nadenocarcinoma\t2 cm'


def pairs(records):
    return [(each.id, each.text) for each in records]


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("above", ["", "\ufeff", "Report\n\n", "sep=;\r\n"])
def test_a_table_is_read_as_people_save_it(records_of, separator, above):
    table = delimited([("007", TEXT)], separator).decode()
    content = f"{above}{table}\n{separator}\n{table}"
    assert pairs(records_of("a.csv", content)) == [("007", TEXT)] * 2


def test_a_table_with_no_suffix_is_told_from_a_report_by_its_header(records_of):
    assert pairs(records_of("export", "id,text\n1,Colon\n")) == [("1", "Colon")]
    assert records_of("export", "Diagnosis, final\nColon, polyp")[0].text == "Diagnosis, final\nColon, polyp"


def test_columns_are_found_by_name_or_given(records_of):
    content = "MRN,Key,Clinical History,Final Diagnosis,Blasts,DOB\n0042,k,Mass.,Nevus.,1%,1950-02-03\n"

    (found,) = records_of("a.csv", content)
    (given,) = records_of("a.csv", content, text_columns=["blasts", "Final Diagnosis"], id_column="key")

    assert (found.id, found.text) == ("0042", "CLINICAL HISTORY:\nMass.\n\nFINAL DIAGNOSIS:\nNevus.")
    assert (found.patient.record_number, found.patient.birth_date) == ("0042", "1950-02-03")
    assert (given.id, given.text) == ("k", "Blasts: 1%\n\nFINAL DIAGNOSIS:\nNevus.")


def test_a_status_column_marks_corrections_and_cancellations(records_of):
    content = "text,Status,Report Date,Facility,Sex\na,Final\na,Amended,2025-01-07,GENERAL,F\n,Canceled\na,Prelim\n"
    records = records_of("a.csv", content)
    assert [(each.status, each.doubts) for each in records] == [
        ("", ()),
        ("corrected", ()),
        ("cancelled", ()),
        ("", ("preliminary_report",)),
    ]
    assert (records[1].issued, records[1].patient.facility, records[1].patient.sex) == ("2025-01-07", "GENERAL", "F")


def test_a_row_whose_diagnosis_is_empty_needs_review(records_of):
    content = "specimen,diagnosis,microscopic,comment\nSkin,Nevus,,\nSkin,,Nevus,\nSkin, ,,Prior melanoma\n"
    assert [each.doubts for each in records_of("a.csv", content)] == [(), (), ("no_diagnosis",)]
    assert not any(each.doubts for each in records_of("a.csv", content, text_columns=["specimen", "comment"]))


def test_a_row_with_a_comment_and_no_text_needs_review(records_of):
    assert records_of("a.csv", "id,text,comment\n1,,Sent out.\n")[0].doubts == ("no_diagnosis",)


def test_a_label_beside_the_whole_text_is_not_read(records_of):
    assert records_of("a.csv", "diagnosis,report_text\nlabel,Colon\n")[0].text == "Colon"


@pytest.mark.parametrize(
    ("options", "cause"), [({}, "--text-column"), ({"text_columns": ["b"], "id_column": "c"}, '"c"')]
)
def test_a_missing_column_is_named_and_no_cell_is_quoted(records_of, options, cause):
    (record,) = records_of("a.csv", "secret,b\n1,2\n", **options)
    assert cause in record.error and "secret" not in record.error


@pytest.mark.parametrize(
    "bad",
    [b'2,"secret, never closed', b'2,"secret\nskin, left arm\nmore', b"2,secret,c", b"secret", b"2,", b"2,secret \xe9"],
)
@pytest.mark.parametrize("after", [b'3,"c\nd"\n4,e', b"3,c\n4,e"])
def test_a_bad_row_is_named_and_costs_no_other(records_of, bad, after):
    first, failed, *rest = records_of("a.csv", b"id,text\n1,a\n" + bad + b"\n" + after)

    assert [each.id for each in (first, *rest)] == ["1", "3", "4"] and not any(each.error for each in rest)
    assert "a.csv:3 " in failed.error and "secret" not in failed.error + failed.id


def test_a_long_report_fits_a_cell(records_of):
    assert len(records_of("a.csv", delimited([("1", "a" * 900_000)]))[0].text) == 900_000


CELL = st.text('ab0 ,;\t|"\r\né').map(lambda text: f"x{text}x")


@given(st.lists(st.tuples(CELL, CELL)), st.sampled_from(",;\t|"), st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]))
def test_rows_come_back_as_written(records_of, rows, separator, quoting):
    csv.writer(content := io.StringIO(), delimiter=separator, quoting=quoting).writerows([("id", "text"), *rows])
    assert pairs(records_of("a.csv", content.getvalue())) == rows


def test_a_workbook_is_read_as_it_is_shown(records_of):
    book = openpyxl.Workbook()
    book.active.append(["Notes on this export"])
    for title in ("May", "June", "Hidden"):
        sheet = book.create_sheet(title)
        for row in (
            ["Report"],
            [],
            [None, "Accession", "Report"],
            [None, 7, "a_x000D_\nb"],
            [],
            [None, "008", "c" * 32767],
        ):
            sheet.append(row)
        sheet["B4"].number_format = "00000"
    sheet.sheet_state = "hidden"
    book.save(content := io.BytesIO())

    records = records_of("a.xlsx", content.getvalue())

    assert [(each.id, each.doubts) for each in records] == [("00007", ()), ("008", ("possibly_truncated",))] * 2
    assert records[2].text == "a\r\nb" and records[2].place.endswith("a.xlsx:June:4")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda xml: xml + b" " * 20_000_000, "bomb"),
        (lambda xml: b'<!DOCTYPE x [<!ENTITY e "a">]>' + xml, "entities"),
        (lambda xml: xml[:-30], "truncated"),
    ],
)
def test_a_harmful_or_damaged_workbook_is_refused(records_of, change, cause):
    original, content = zipfile.ZipFile(io.BytesIO(WRAPPERS["workbook.xlsx"]([("1", "a")]))), io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as changed:
        for name in original.namelist():
            changed.writestr(name, change(original.read(name)) if name.endswith("sheet1.xml") else original.read(name))
    assert cause in records_of("a.xlsx", content.getvalue())[-1].error
