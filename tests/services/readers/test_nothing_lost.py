"""Wherever a diagnosis is put, it is read, or the result says that something was not."""

import base64
import io
import json

import openpyxl
import pypdf
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pypdf.annotations import Text
from reportlab.pdfgen.canvas import Canvas

from benchmarks.wrappers import fhir_report, hl7_escaped
from pathcoder import read
from tests.services.readers.pdfs import pdf
from tests.services.readers.test_fhir import bundle, observation, refer
from tests.services.readers.test_hl7 import DIAGNOSIS, MSH, OBR, PID, message, obx
from tests.services.readers.word_files import docx, paragraph, run

BENIGN, CANCER = "Tonsil: reactive.", "Neck node shows Hodgkin lymphoma"
FIRST = obx(DIAGNOSIS, BENIGN)


def hl7(*segments):
    return message(MSH, PID, OBR, *segments)


def encoded(content):
    return base64.b64encode(content).decode()


def fhir(*others, **elements):
    return json.dumps(bundle(fhir_report("r", conclusion=BENIGN, **elements), *others))


def observed(**elements):
    return fhir(observation("o", "1", "Node", **elements), result=refer("Observation/o"))


def workbook(change):
    book = openpyxl.Workbook()
    book.active.append(["id", "text"])
    book.active.append(["1", BENIGN])
    change(book)
    book.save(content := io.BytesIO())
    return content.getvalue()


def hidden_sheet(book):
    sheet = book.create_sheet()
    sheet.append(["id", "text"])
    sheet.append(["2", CANCER])
    sheet.sheet_state = "hidden"


def changed_pdf(change):
    writer = pypdf.PdfWriter(clone_from=io.BytesIO(pdf(BENIGN)))
    change(writer)
    writer.write(content := io.BytesIO())
    return content.getvalue()


def struck_pdf():
    canvas = Canvas(content := io.BytesIO())
    canvas.drawString(50, 700, "No lymphoma")
    canvas.line(50, 703.5, 66, 703.5)
    canvas.save()
    return content.getvalue()


READ = {
    "addition": hl7("OBX|1|TX|22637-3||Neck node sh", "ADD|ows Hodgkin", "ADD| lymphoma||||||F"),
    "fragments": hl7(FIRST, "OBX|2|TX|22637-3||Neck node sh", "ADD", "DSC|7")
    + message(MSH + "||7", "ADD|ows Hodgkin lymphoma||||||F"),
    "fragments that repeat the order": hl7(FIRST, "DSC|7") + message(MSH + "||7", PID, OBR, obx(DIAGNOSIS, CANCER)),
    "unescaped bars": hl7(obx(DIAGNOSIS, f"A | {BENIGN} | B | {CANCER}")),
    "hex": hl7(obx(DIAGNOSIS, f"^TEXT^^Hex^{CANCER.encode().hex()}", "ED")),
    "bare base64": hl7(obx(DIAGNOSIS, encoded(pdf(CANCER)))),
    "word attachment": hl7(obx(DIAGNOSIS, f"^AP^DOCX^Base64^{encoded(docx(paragraph(CANCER)))}", "ED")),
    "caret in an attachment": hl7(obx(DIAGNOSIS, f"^TEXT^^A^10^9 cells~{CANCER}", "ED")),
    "original text": hl7(obx(DIAGNOSIS, f"1^Other^L^^^^^^{CANCER}", "CWE")),
    "words for a code": hl7(obx(DIAGNOSIS, f"{CANCER}^see note", "CE")),
    "no tag": hl7(obx(DIAGNOSIS, f"<b>Size</b> <a few mm <{CANCER}>")),
    "another segment": hl7(obx(DIAGNOSIS, CANCER), "ROL|1|AD|AT|LASTNAME"),
    "interpretation": observed(interpretation=[{"text": CANCER}]),
    "observation's attachment": observed(valueAttachment={"data": encoded(CANCER.encode())}),
    "observation's narrative": observed(text={"div": f"<div>{CANCER}</div>"}),
    "report's note": fhir(note=[{"text": CANCER}]),
    "amendment column": f"id,text,Amendment Text\n1,{BENIGN},{CANCER}",
    "second text column": f"id,text,text_2\n1,{BENIGN},{CANCER}",
    "second diagnosis column": f"id,Diagnosis 1,Diagnosis 2\n1,{BENIGN},{CANCER}",
    "list of addenda": json.dumps({"text": BENIGN, "addenda": [{"body": CANCER}]}),
    "footnote": docx(paragraph(BENIGN), footnotes=paragraph(CANCER)),
    "text box": f"{{\\rtf1 {BENIGN}{{\\shp{{\\*\\shpinst{{\\sp{{\\sn a}}}}{{\\shptxt {CANCER}}}}}}}}}",
}
DOUBTED = {
    "first fragment": hl7(FIRST, "DSC|7"),
    "last fragment": message(MSH + "||7", "ADD|of the neck||||||F"),
    "local segment": hl7(FIRST, f"ZAD|1|{CANCER}"),
    "note before the order": message(MSH, PID, f"NTE|1||{CANCER}", OBR, FIRST),
    "line between segments": hl7(FIRST, CANCER),
    "pointer": hl7(FIRST, obx("1^Addendum", "report-7^LIS", "RP")),
    "wrong type": hl7(FIRST, obx(DIAGNOSIS, CANCER, "TS")),
    "wrong field": hl7(FIRST, f"OBX|2|TX|22637-3|{CANCER}|||||||F"),
    "missing observation": fhir(result=refer("Observation/elsewhere")),
    "link": fhir(presentedForm=[{"url": "Binary/elsewhere"}]),
    "extension": fhir(extension=[{"url": "addendum", "valueString": CANCER}]),
    "generated narrative": fhir(
        observation("o", "22637-3", valueString=BENIGN),
        result=refer("Observation/o"),
        text={"status": "generated", "div": f"<div>{CANCER}</div>"},
    ),
    "bare code": observed(valueCodeableConcept={"coding": [{"code": "9650/3"}]}),
    "unlinked observation": fhir(observation("o", "22637-3", valueString=CANCER)),
    "unlinked contained observation": fhir(contained=[observation("o", "22637-3", valueString=CANCER)]),
    "document beside the report": fhir({"resourceType": "DocumentReference"}),
    "label column": f"id,text,diagnosis\n1,{BENIGN},Lymphoma",
    "unknown column": f"id,text,Later\n1,{BENIGN},{CANCER}",
    "unknown field": json.dumps({"text": BENIGN, "second_opinion": CANCER}),
    "sheet with no header": workbook(lambda book: book.create_sheet().append(["2", CANCER])),
    "hidden sheet": workbook(hidden_sheet),
    "cell with no heading": workbook(lambda book: book.active.cell(2, 3, CANCER)),
    "cell's note": workbook(lambda book: setattr(book.active["B2"], "comment", openpyxl.comments.Comment(CANCER, ""))),
    "struck cell": workbook(lambda book: setattr(book.active["B2"], "font", openpyxl.styles.Font(strike=True))),
    "folded html": f"<html><p>{BENIGN}<div style='display: none'>{CANCER}</div>",
    "strike left open": f"<html><p>{BENIGN}<s>a<p>{CANCER}",
    "frame": f"<html><p>{BENIGN}<iframe src='addendum.html'></iframe>",
    "picture in html": f"<html><p>{BENIGN}<img src='page2.png'>",
    "picture in rtf": f"{{\\rtf1 {BENIGN}{{\\pict\\picwgoal9000\\pichgoal9000 00ff}}}}",
    "picture in word": docx(f"{paragraph(BENIGN)}<w:inline><w:extent cx='5000000' cy='5000000'/></w:inline>"),
    "comment in word": docx(paragraph(BENIGN), comments=paragraph(CANCER)),
    "note on a pdf": changed_pdf(lambda writer: writer.add_annotation(0, Text(text=CANCER, rect=(0, 0, 9, 9)))),
    "file in a pdf": changed_pdf(lambda writer: writer.add_attachment("addendum.txt", CANCER.encode())),
    "line through a word": struck_pdf(),
}
HARMLESS = {
    "local segment": hl7(FIRST, "ZPD|1|Regional Cancer Center|Tacoma"),
    "other columns": f"id,text,Ward,Addendum,Addendum Date,Diagnosis\n1,{BENIGN},Cancer Center,,2025-01-06,Reactive",
    "labels": json.dumps({"text": BENIGN, "diagnosis": CANCER, "labels": []}),
    "sheet of notes": workbook(
        lambda book: book.create_sheet().append(["This export has every report that was signed in May"])
    ),
    "logo": f"<html><img src='logo.png'><img src='a.png' width=90 height=40><p>{BENIGN}",
}


@pytest.mark.parametrize("name", READ)
def test_it_is_read(records_of, name):
    (record,) = records_of("a", READ[name])
    assert CANCER in record.text and record.doubts == ()


@pytest.mark.parametrize("name", DOUBTED)
def test_it_is_said_not_to_have_been_read(records_of, name):
    records = records_of("a", DOUBTED[name])
    assert records[0].text
    assert "unread_content" in records[0].doubts or "read" in records[-1].error
    assert "lymphoma" not in records[-1].error


@pytest.mark.parametrize("name", HARMLESS)
def test_what_is_plainly_no_report_casts_no_doubt(records_of, name):
    assert [(each.text, each.doubts) for each in records_of("a", HARMLESS[name])] == [(BENIGN, ())]


def test_rows_above_the_header_and_a_linked_folder_are_not_passed_over(records_of, tmp_path):
    assert "above its header" in records_of("a.csv", f"1,{CANCER}\nid,text\n2,{BENIGN}")[0].error
    for name in ("given", "elsewhere"):
        (tmp_path / name).mkdir()
    (tmp_path / "elsewhere/a.txt").write_text(CANCER)
    (tmp_path / "elsewhere/back").symlink_to(tmp_path / "given")
    (tmp_path / "given/link").symlink_to(tmp_path / "elsewhere")
    assert [each.text for each in read(tmp_path / "given")] == [CANCER]


PDF = pdf(CANCER)


@given(st.integers(64, len(PDF)), st.booleans())
def test_a_file_in_pieces_is_joined_however_it_was_cut(records_of, size, is_encoded_first):
    whole = encoded(PDF) if is_encoded_first else PDF
    pieces = [whole[start : start + size] for start in range(0, len(whole), size)]
    values = [f"^AP^PDF^Base64^{each if is_encoded_first else encoded(each)}" for each in pieces]
    (record,) = records_of("a", hl7(*(obx("1^Report", each, "ED") for each in values * 2)))
    assert (record.text, record.doubts) == (CANCER, ())


MEANT = "Lip: keratosis, <1 mm, 5 µm ≥.\nClear."
RTF = (
    "{\\rtf1\\ansi\\ansicpg1252{\\fonttbl{\\f0 Arial;}}{\\*\\a b}\n\\pard Lip: \\strike carcinoma \\strike0 kera"
    "{\\b tosis}, <1 mm, 5 \\'b5m \\u8805?{\\deleted  and melanoma}.\\par\nClear.}"
)
HTML = """<style>.old {text-decoration: line-through}</style><p>Lip: <span class="old">carcinoma
</span>keratosis, &lt;1 mm, 5 &micro;m &#8805;<i style="text-decoration: line-through"> and melanoma</i>.<br>Clear."""


@pytest.mark.parametrize("markup", [RTF, HTML, "Lip: keratosis, &lt;1 mm, 5 &micro;m &ge;.\nClear."], ids=range(3))
def test_markup_in_a_field_is_read_as_it_is_shown(records_of, markup):
    for content in (
        hl7(obx(DIAGNOSIS, hl7_escaped(markup))),
        hl7(*(obx(DIAGNOSIS, hl7_escaped(line)) for line in markup.split("\n"))),
        json.dumps(fhir_report("r", conclusion=markup)),
        json.dumps({"diagnosis": markup, "comment": ""}),
    ):
        assert [(each.text, each.doubts) for each in records_of("a", content)] == [(MEANT, ())]


def test_a_lone_text_keeps_its_offsets_and_a_stray_tag_takes_nothing_with_it(records_of):
    for sent, meant in [
        ("ER &lt;1% <s> <hr a=b c d>", "ER    <1% <s> <hr a=b c d>"),
        ("a<br><hr a=b c", "a\n<hr a=b c"),
    ]:
        assert records_of("a", json.dumps({"text": sent}))[0].text == meant


def test_word_and_rtf_files_lose_only_what_was_deleted(records_of):
    body = f"<w:p>{run('Lip: ')}<w:del>{run('carcinoma')}</w:del><w:ins>{run('kera')}</w:ins>"
    body += run("tosis", '<w:strike w:val="0"/>') + run(" and melanoma", "<w:strike/>") + "</w:p>"
    assert records_of("a.docx", docx(body))[0].text == "Lip: keratosis"
    assert records_of("a.rtf", RTF)[0].text == MEANT
    assert records_of("a.rtf", RTF[:-4])[0].doubts == ("possibly_truncated",)
