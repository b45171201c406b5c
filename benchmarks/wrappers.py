"""Reports put into each format that pathcoder reads, as a sender would."""

import base64
import csv
import gzip
import html
import io
import json
import textwrap
from collections.abc import Callable, Sequence
from typing import Any

import openpyxl
from reportlab.pdfgen.canvas import Canvas

# Each report's id and text.
Reports = Sequence[tuple[str, str]]

_PAGE_LINES, _LINE_CHARS = 64, 100
_ESCAPES = str.maketrans({"\\": "\\E\\", "|": "\\F\\", "^": "\\S\\", "~": "\\R\\", "&": "\\T\\", "\n": "\\.br\\"})


def hl7_escaped(text: str) -> str:
    return text.translate(_ESCAPES)


def hl7_message(id: str, text: str) -> str:
    """One OBX for each printed line."""
    lines = [
        f"OBX|{number}|TX|33746-9^Text^LN||{hl7_escaped(line)}||||||F"
        for number, line in enumerate(text.split("\n"), 1)
    ]
    header = ["MSH|^~\\&||LAB|||20250102||ORU^R01|1|P|2.5.1", "PID|1||0042^^^^MR", f"OBR|1||{hl7_escaped(id)}|11529-5"]
    return "\r".join([*header, *lines, ""])


def fhir_report(id: str, **elements: Any) -> dict[str, Any]:
    shared = {"resourceType": "DiagnosticReport", "status": "final", "code": {"text": "Pathology"}}
    return {**shared, "identifier": [{"value": id}], **elements}


def attachment(content: bytes, media_type: str) -> dict[str, str]:
    return {"contentType": media_type, "data": base64.b64encode(content).decode()}


def _lines(values: Sequence[object]) -> bytes:
    return "".join(json.dumps(each) + "\n" for each in values).encode()


def _jsonl(reports: Reports) -> bytes:
    return _lines([{"id": id, "text": text} for id, text in reports])


def _ndjson(reports: Reports) -> bytes:
    return _lines([fhir_report(id, presentedForm=[attachment(text.encode(), "text/plain")]) for id, text in reports])


def _div(text: str) -> str:
    return "<div>{}</div>".format(html.escape(text).replace("\n", "<br/>"))


def _bundle(reports: Reports) -> bytes:
    entries = [{"resource": fhir_report(id, text={"status": "additional", "div": _div(text)})} for id, text in reports]
    return json.dumps({"resourceType": "Bundle", "type": "collection", "entry": entries}, indent=1).encode()


def delimited(reports: Reports, separator: str = ",") -> bytes:
    content = io.StringIO()
    csv.writer(content, delimiter=separator).writerows([("Accession Number", "Report Text"), *reports])
    return content.getvalue().encode()


def _xlsx(reports: Reports) -> bytes:
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in [("id", "text"), *reports]:
        book.worksheets[0].append(row)
    book.save(content)
    return content.getvalue()


def _pdf(text: str) -> bytes:
    canvas = Canvas(content := io.BytesIO())
    lines = [part for line in text.splitlines() for part in textwrap.wrap(line, _LINE_CHARS)]
    for start in range(0, len(lines), _PAGE_LINES):
        page = canvas.beginText(20, 800)
        page.setFont("Helvetica", 9)
        page.textLines(lines[start : start + _PAGE_LINES])
        canvas.drawText(page)
        canvas.showPage()
    canvas.save()
    return content.getvalue()


# The formats of one report a file, by suffix.
DOCUMENTS: dict[str, Callable[[str], bytes]] = {
    ".txt": str.encode,
    ".html": lambda text: _div(text).encode(),
    ".pdf": _pdf,
}
# The formats of many, by file name.
WRAPPERS: dict[str, Callable[[Reports], bytes]] = {
    "lines.jsonl": _jsonl,
    "lines.jsonl.gz": lambda reports: gzip.compress(_jsonl(reports)),
    "table.csv": delimited,
    "table.tsv": lambda reports: delimited(reports, "\t"),
    "messages.hl7": lambda reports: "".join(hl7_message(*each) for each in reports).encode(),
    "attachments.ndjson": _ndjson,
    "narratives.json": _bundle,
    "workbook.xlsx": _xlsx,
}
