import gzip
import subprocess
import sys
import textwrap
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.wrappers import WRAPPERS
from pathcoder import InputError, read
from tests.services.readers.pdfs import pdf
from tests.services.readers.test_document_tables import as_rtf, as_word

REPORTS = [(f"00{number}", f"Colon, biopsy {number}:\nConfidential carcinoma, 2 µm & <more>.") for number in range(3)]
SAMPLES = {name: wrap(REPORTS) for name, wrap in WRAPPERS.items()} | {"a.pdf": pdf(REPORTS[0][1], pageCompression=0)}
SAMPLES |= {"a.rtf": as_rtf([["Confidential", "2"]]).encode(), "a.docx": as_word([["Confidential", "2"]])}


@pytest.mark.parametrize("name", WRAPPERS)
def test_every_wrapper_gives_the_same_records_whatever_its_name(records_of, name):
    for file_name, content in ((name.upper(), SAMPLES[name]), ("export", SAMPLES[name])):
        assert [(each.id, each.text) for each in records_of(file_name, content)] == REPORTS
    if not name.endswith(".gz"):
        assert [(each.id, each.text) for each in records_of(f"{name}.gz", gzip.compress(SAMPLES[name]))] == REPORTS


def test_every_wrapper_case_and_line_length_gives_the_same_codes(records_of, local, lung_report):
    wrapped = "\n".join(textwrap.fill(line, 40, break_on_hyphens=False) for line in lung_report.splitlines())
    records = []
    for text in (lung_report, lung_report.upper(), wrapped):
        records += records_of("a.pdf", pdf(text))
        records += [records_of(name, wrap([("1", text)]))[0] for name, wrap in WRAPPERS.items()]

    def codes(response):
        return [(each.site.candidates[0].code, each.histology.candidates[0].code) for each in response.tumors]

    assert [codes(each) for each in local.code_many(records)] == [[("C34.3", "8070/3")]] * len(records)


@pytest.mark.parametrize("name", SAMPLES)
@settings(max_examples=60)
@given(st.data())
def test_damage_never_raises_and_no_error_quotes_a_report(records_of, name, data):
    content = SAMPLES[name]
    start = data.draw(st.integers(0, len(content)))
    patch = data.draw(st.binary(max_size=4) | st.sampled_from([b'"', b"\r", b"|", b"\\", b"}", b"MSH|"]))
    content = content[:start] + patch + content[start + data.draw(st.sampled_from([0, 1, 30, len(content)])) :]

    for record in records_of(name, content):
        assert bool(record.error) != bool(record.text or record.status == "cancelled")
        assert "Confidential" not in record.error and "internal error" not in record.error


@pytest.mark.parametrize("name", ["lines.jsonl.gz", "table.csv", "messages.hl7", "attachments.ndjson"])
def test_memory_does_not_grow_with_the_file(tmp_path, name):
    (tmp_path / name).write_bytes(WRAPPERS[name]([(str(each), str(each**9) * 100) for each in range(2000)]))
    next(read(tmp_path / name))
    tracemalloc.start()
    count = sum(not each.error for each in read(tmp_path / name))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 2000 and peak < 500_000


@pytest.mark.parametrize("name", ["a.jsonl.gz", "a.csv.gz", "a.hl7.gz", "a.pdf.gz", "a.xlsx.gz"])
def test_a_gzip_bomb_is_refused(records_of, name):
    assert "compression bomb" in records_of(name, gzip.compress(b" " * (1 << 20)) * 2000)[-1].error


def test_a_folder_is_read_in_order_without_hidden_files_or_loops(tmp_path):
    (tmp_path / "b").mkdir()
    for name in ("c.txt", "b/a.txt", "a.txt", ".DS_Store", "~$a.xlsx"):
        (tmp_path / name).write_text(name)
    (tmp_path / "b/loop").symlink_to(tmp_path)
    assert [each.text for each in read(tmp_path)] == ["a.txt", "b/a.txt", "c.txt"]


@pytest.mark.parametrize(
    ("content", "advice"),
    [(b"GIF89a", "TIFF"), (b"\xd0\xcf\x11\xe0", ".xlsx"), (b"<?xml?><Bundle/>", "as JSON")],
)
def test_a_format_that_is_not_read_gets_advice(records_of, content, advice):
    assert advice in records_of("a", content)[0].error


def test_an_empty_file_is_a_failure_and_padding_is_not(records_of):
    assert "a.hl7 is empty" in records_of("a.hl7", "")[0].error
    assert not records_of("a.txt", "Colon" + "\0" * 80)[0].error


@pytest.mark.parametrize("encoding", ["klingon", "zlib", "a\0"])
def test_an_unknown_encoding_is_refused(records_of, encoding):
    with pytest.raises(InputError, match="encoding"):
        records_of("a.txt", "a", encoding=encoding)


def test_a_text_file_loads_no_other_formats_library(root):
    script = """import sys, pathcoder.cli.code
list(pathcoder.read("examples/lung.txt"))
print(*{"PIL", "pypdfium2", "lxml", "openpyxl", "pypdf", "ray", "rich", "sqlite3"} & sys.modules.keys())"""
    assert subprocess.check_output([sys.executable, "-c", script], cwd=root).strip() == b""
