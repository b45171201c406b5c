import io
import zlib

import pypdf
import pytest
from pypdf.generic import NameObject, StreamObject
from reportlab.pdfgen.canvas import Canvas

from tests.services.readers.pdfs import SCAN, pdf

CHECKLIST = """<FormDesign xmlns="urn:ihe:qrph:sdc:2016" formTitle="KIDNEY"><Body><ChildItems>
 <DisplayedItem title="Not for lymphoma or sarcoma"/>
 <Section title="TUMOR"><ChildItems>
  <Question title="Histologic Type (Note A)"><ListField><List>
   <ListItem title="Clear cell renal cell carcinoma"><ChildItems>
    <Question title="Pattern"><ListField><List><ListItem title="Cystic" selected="true"/></List></ListField></Question>
   </ChildItems></ListItem>
   <ListItem title="Papillary renal cell carcinoma" selected="true"/>
   <ListItem title="Collecting duct carcinoma" selected="false"/>
  </List></ListField></Question>
  <Question title="Size"><ResponseField><Response><decimal val="4.5"/></Response>
   <ResponseUnits val="cm"/></ResponseField></Question>
  <Question title="Necrosis"><ResponseField><Response><string/></Response></ResponseField></Question>
 </ChildItems></Section>
 <Section title="METASTASIS"/>
</ChildItems></Body></FormDesign>"""


def test_only_a_checklists_selected_answers_are_findings(records_of):
    (record,) = records_of("a.xml", CHECKLIST)
    assert record.text == "KIDNEY\nTUMOR\nHistologic Type: Papillary renal cell carcinoma\nSize: 4.5 cm"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.pdf", pdf("Type:\n___ Melanoma\n_X_ Nevus\n___ Sarcoma")),
        ("a.pdf", pdf("Type: [ ] Melanoma [x] Nevus [ ] Sarcoma")),
        ("a.html", "<p>Type:<br>Melanoma ☐<br>Nevus ☒<br>Sarcoma ☐</p>"),
        ("a.html", "Type:<p><input type=radio>\n<label>Melanoma</label><p><input type=radio checked>\n Nevus"),
        ("a.html", "Type:<table><tr><td>☐</td>\n<td>Melanoma</td></tr><tr><td>☑</td>\n<td>Nevus</td></tr></table>"),
    ],
    ids=range(5),
)
def test_a_printed_checklist_loses_its_unticked_options_and_needs_review(records_of, name, content):
    (record,) = records_of(name, content)
    assert (record.text.split(), record.doubts) == (["Type:", "Nevus"], ("printed_checklist",))


def test_a_box_that_is_a_bullet_hides_nothing(records_of):
    assert "Melanoma" in records_of("a.html", "<p>□ Melanoma<p>□ Margins clear")[0].text


def test_html_is_read_as_it_is_shown(records_of):
    page = """<html><head><title>T</title><style>p{}</style></head><body><script>melanoma()</script>
    <p>Adeno<b>carcinoma</b>, &lt;1&nbsp;cm<br>pT1<del>lymphoma</del></p><p hidden><i>sarcoma</i></p>
    <table><tr><td>Side</td><td><select><option>right<option selected>left</select></td></tr></table>"""
    assert records_of("page", page)[0].text == "Adenocarcinoma, <1 cm\npT1\nSide: left"
    assert records_of("a.html", "<font>" * 1500 + "Melanoma")[0].text == "Melanoma"
    assert "nested" in records_of("a.html", "<font>" * 5000 + "Melanoma")[0].error


@pytest.mark.parametrize("body", ["<FormDesign formTitle='&e9;'/>", "<html>&e9;&file;</html>"])
def test_entities_are_refused(records_of, tmp_path, body):
    (tmp_path / "own").write_text("secret")
    nested = "".join(f'<!ENTITY e{level} "{f"&e{level - 1};" * 10}">' for level in range(1, 10))
    content = f'<!DOCTYPE x [<!ENTITY e0 "a">{nested}<!ENTITY file SYSTEM "{(tmp_path / "own").as_uri()}">]>{body}'
    assert "entities" in records_of("a.xml", content)[0].error


def test_a_pdfs_pages_are_one_report(records_of):
    (record,) = records_of("no-suffix", pdf("Colon, biopsy:", "", "Adenocarcinoma."))
    assert (record.text.split(), record.doubts) == (["Colon,", "biopsy:", "Adenocarcinoma."], ())


def test_a_pdf_with_a_form_or_without_ocr_a_scanned_page_needs_review(records_of, monkeypatch):
    monkeypatch.setenv("PATH", "")
    form = Canvas(content := io.BytesIO())
    form.drawString(50, 700, "Melanoma")
    form.acroForm.checkbox(name="melanoma", x=20, y=700)
    form.save()
    for each in (pdf("Colon: see the next page.", SCAN), content.getvalue()):
        assert records_of("a.pdf", each)[0].doubts == ("unread_content",)


def bomb():
    writer, stream = pypdf.PdfWriter(io.BytesIO(pdf("a"))), StreamObject()
    stream.set_data(zlib.compress(b"q Q " * 10_000_000))
    stream[NameObject("/Filter")] = NameObject("/FlateDecode")
    writer.pages[0].replace_contents(stream)
    writer.write(content := io.BytesIO())
    return content.getvalue()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: pdf(SCAN), "scan"),
        (lambda: pdf("secret", encrypt="password"), "password"),
        (lambda: pdf("secret")[:700], "truncated"),
        (lambda: pdf(*["a"] * 301), "300 pages"),
        (bomb, "bomb"),
    ],
)
def test_an_unreadable_pdf_says_why_and_logs_nothing(records_of, caplog, make, cause):
    (record,) = records_of("a.pdf", make())
    assert cause in record.error and "a.pdf" in record.error
    assert not caplog.records
