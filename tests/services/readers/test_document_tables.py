"""One table reads the same in HTML, RTF, Word and PDF."""

import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Paragraph, SimpleDocTemplate, Table

from pathcoder.readers.grid import Row, table_text
from pathcoder.readers.layout import Word, page_text
from tests.services.readers.word_files import docx, paragraph, table

ABOVE, BELOW = (
    "Right breast, excision: lobular carcinoma, with its margins clear.",
    "Signed out after the stains were seen.",
)


def as_html(rows):
    body = "".join("<tr>" + "\n".join(f"<td><p>{cell}</p></td>" for cell in row) + "</tr>" for row in rows)
    return f"<p>{ABOVE}</p><table>{body}</table>{BELOW}"


def as_rtf(rows):
    body = "".join(
        "\\trowd\\cellx99\\pard\\intbl " + "".join(f"{cell}\\cell " for cell in row) + "\\row" for row in rows
    )
    return f"{{\\rtf1\\ansi {ABOVE}\\par{body}\\pard {BELOW}}}"


def as_word(rows):
    return docx(paragraph(ABOVE) + table(rows) + paragraph(BELOW))


def drawn(places, turn=0):
    canvas = Canvas(content := io.BytesIO(), pagesize=(800, 800))
    canvas.translate(400, 400)
    canvas.rotate(turn)
    for x, y, text in places:
        canvas.drawString(x - 350, 350 - y, text)
    canvas.save()
    return content.getvalue()


def by_column(rows, turn=0):
    cells = sorted((150 * x, 20 * y, cell) for y, row in enumerate(rows, 1) for x, cell in enumerate(row))
    return drawn([(0, 20 * len(rows) + 20, BELOW), *cells, (0, 0, ABOVE)], turn)


def sideways(rows):
    return by_column(rows, 90)


@pytest.mark.parametrize("make", [as_html, as_rtf, as_word, by_column, sideways])
@pytest.mark.parametrize(
    ("rows", "lines"),
    [
        ("HER2,Ki-67,ER|Equivocal,15%,Negative", "HER2: Equivocal|Ki-67: 15%|ER: Negative"),
        ("MLH1,MSH2|Lost,Intact", "MLH1: Lost|MSH2: Intact"),
        ("Grade,2|Size,14 mm|Margins:,Clear", "Grade: 2|Size: 14 mm|Margins: Clear"),
        ("Site,Lymph node|Diagnosis,Melanoma", "Site: Lymph node|Diagnosis: Melanoma"),
        ("Marker,Result,Cells|ER,Positive,80%|PR,Negative,", "ER: Positive|ER Cells: 80%|PR: Negative"),
        ("Side,Marker,Result|Left,ER,Positive", "Side: Left|ER: Positive"),
        (",ER,PR|Result,Positive,Negative", "ER: Positive|PR: Negative"),
        ("Site,Positive,Examined|Axilla,2,11", "Site: Axilla|Positive: 2|Examined: 11"),
        ("ER,Positive,Strong|PR,Negative,None", "ER: Positive Strong|PR: Negative None"),
        ("Grade:,3,Size:,2 cm|Side:,Left,Stage:,pT1", "Grade: 3|Size: 2 cm|Side: Left|Stage: pT1"),
        ("A.,Colon: adenoma|B.,Rectum: carcinoma", "A. Colon: adenoma|B. Rectum: carcinoma"),
    ],
)
def test_a_value_stays_with_its_heading(records_of, make, rows, lines):
    (record,) = records_of("a", make([row.split(",") for row in rows.split("|")]))
    assert (record.text.split("\n"), record.doubts) == ([ABOVE, *lines.split("|"), BELOW], ())


def test_spanning_cells_keep_values_under_their_own_headings(records_of):
    page = """<table><tr><td>Nodes by side</td></tr>
    <thead><tr><th rowspan=2>Side<th colspan=2>Nodes<tr><th>with tumour<th>found</thead>
    <tr><td rowspan=2>Left<td>1<td>4<tr><td>0<td>2</table>"""
    assert records_of("a.html", page)[0].text.split("\n") == [
        "Nodes by side",
        *("Side: Left", "Nodes with tumour: 1", "Nodes found: 4"),
        *("Side: Left", "Nodes with tumour: 0", "Nodes found: 2"),
    ]


def test_a_table_within_a_table_that_only_lays_out_the_page(records_of):
    rows = [["ER", "PR"], ["Positive", "Negative"]]
    page = f"<table><tr><td>{as_html(rows)}</td></tr></table>"
    word = docx(f"<w:tbl><w:tr><w:tc>{paragraph(ABOVE)}{table(rows)}{paragraph(BELOW)}</w:tc></w:tr></w:tbl>")
    inner = "".join(f"{a}\\nestcell {b}\\nestcell{{\\*\\nesttableprops\\trowd\\nestrow}}" for a, b in rows)
    rtf = f"{{\\rtf1\\pard\\intbl {ABOVE}\\par\\pard\\intbl\\itap2 {inner}\\pard\\intbl {BELOW}\\cell\\row}}"
    for content in (page, word, rtf):
        assert records_of("a", content)[0].text == f"{ABOVE}\nER: Positive\nPR: Negative\n{BELOW}"


def test_a_pdfs_wrapped_cells_are_read_whole(records_of):
    rows = [
        ["Specimen", "Diagnosis"],
        ["Skin of the left upper arm and shoulder", "There is no evidence of residual melanoma"],
    ]
    rows.append(["Node from the left axilla and chest wall", "Deposit of metastatic melanoma within the sinus"])
    cells = [[Paragraph(each, getSampleStyleSheet()["Normal"]) for each in row] for row in rows]
    SimpleDocTemplate(content := io.BytesIO()).build([Table(cells, 140)])
    assert records_of("a.pdf", content.getvalue())[0].text.split("\n") == [
        f"{heading}: {cell}" for row in rows[1:] for heading, cell in zip(rows[0], row, strict=True)
    ]


def test_a_pdfs_cells_may_stand_close(records_of):
    places = [(0, 0, ABOVE), (0, 20, "Estrogen"), (58, 20, "Progesterone"), (0, 35, "Negative"), (58, 35, "Positive")]
    places.append((0, 50, "NOTE:"))
    assert records_of("a.pdf", drawn(places))[0].text == f"{ABOVE}\nEstrogen: Negative\nProgesterone: Positive\nNOTE:"


@pytest.mark.parametrize("font", ["Courier", "Times-Roman"])
def test_words_that_happen_to_line_up_make_no_table(records_of, font):
    lines = ["Part one.  No sign of carcinoma", "Part two.  No sign of melanoma"]
    canvas = Canvas(content := io.BytesIO(), initialFontName=font)
    for number, line in enumerate(lines):
        canvas.drawString(50, 700 - 14 * number, line)
    canvas.save()
    assert records_of("a.pdf", content.getvalue())[0].text == "\n".join(lines).replace("  ", " ")


def test_two_columns_of_prose_are_read_one_after_the_other(records_of):
    left = ["The first part shows no", "sign of dysplasia or of", "any other lesion at all."]
    right = ["The second part shows an", "invasive carcinoma of the", "usual type for this site."]
    places = [(250 * x, 14 * y, line) for x, column in enumerate([left, right]) for y, line in enumerate(column)]
    assert records_of("a.pdf", drawn(places))[0].text.split("\n") == left + right


CELLS = st.sampled_from(["", "ER", "Result", "Marker", "Site", "2", "Positive", "A.", "Size:", "a\nb", "X"])


@settings(max_examples=300)
@given(st.lists(st.tuples(st.lists(CELLS, max_size=4), st.booleans()), max_size=5))
def test_no_cell_with_a_statement_is_lost(rows):
    rows = [
        Row([cell.replace("X", f"sarcoma{y}{x}") for x, cell in enumerate(cells)], marked)
        for y, (cells, marked) in enumerate(rows)
    ]
    text = table_text(rows)
    assert all(cell in text for row in rows for cell in row.cells if cell.startswith("sarcoma"))


@settings(max_examples=300)
@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5), CELLS), max_size=15))
def test_no_word_of_a_page_is_lost(places):
    words = [
        Word(text.replace("X", f"sarcoma{order}"), 50 * x, 50 * x + 30, 13 * y, 10, order)
        for order, (x, y, text) in enumerate(places)
        if text
    ]
    text = page_text(words)
    assert all(each.text in text for each in words if each.text.startswith("sarcoma"))
