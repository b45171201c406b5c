import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pathcoder import Record
from pathcoder.limits import MAX_TEXT_BYTES


def test_a_text_file_keeps_its_line_ends_and_loses_its_byte_order_mark(records_of):
    (record,) = records_of("a.txt", "\ufeffColon\r\nCafé".encode())
    assert record.text == "Colon\r\nCafé"
    assert record.id.endswith("a.txt")


@pytest.mark.parametrize(
    ("content", "cause"), [(b"caf\xe9", "UTF-8"), (b"a" * (MAX_TEXT_BYTES + 1), "limit")], ids=range(2)
)
def test_an_unreadable_text_file_is_named_with_the_cause(records_of, content, cause):
    (record,) = records_of("a.txt", content)
    assert "a.txt" in record.error and cause in record.error


@given(
    st.lists(st.tuples(st.text(min_size=1), st.text().filter(str.strip)), min_size=1),
    st.booleans(),
    st.sampled_from(["\n", "\r\n", "\n\n"]),
)
def test_json_lines_come_back_as_written(records_of, pairs, escaped, line_end):
    lines = [json.dumps({"id": id, "text": text, "other": [1]}, ensure_ascii=escaped) for id, text in pairs]
    content = gzip.compress(line_end.join(lines).encode())
    assert [(each.id, each.text) for each in records_of("a.jsonl.gz", content)] == pairs


def test_a_bad_line_is_named_by_its_number_and_costs_no_other(records_of):
    lines = [b'{"ID": 7, "Text": "a"}', b"{secret", b'{"id": "x"}', b'{"text": "\xff"}', b"[" * 100_000]
    lines += [b"a" * 20 * MAX_TEXT_BYTES, b'{"text": "b"}']

    first, *bad, last = records_of("a.jsonl", b"\n".join(lines))

    assert (first.id, first.text, last.text) == ("7", "a", "b")
    assert [f"a.jsonl:{number} " in each.error for number, each in enumerate(bad, 2)] == [True] * 5
    assert bad[1].id == "x"
    assert "secret" not in bad[0].error


def test_a_truncated_gzip_file_keeps_the_records_before_the_cut(records_of):
    content = gzip.compress("".join(json.dumps({"id": n, "text": str(n**9)}) + "\n" for n in range(5000)).encode())

    *good, last = records_of("a.jsonl.gz", content[: len(content) // 2])

    assert len(good) > 1000 and not any(each.error for each in good)
    assert "truncated" in last.error


def test_a_file_of_no_known_suffix_is_told_by_its_content(records_of):
    assert records_of("export", b'{"id": "a", "text": "b"}') == [Record("a", "b")]
    assert records_of("export", b"Colon: carcinoma")[0].text == "Colon: carcinoma"


def test_a_json_array_is_read_and_a_cut_one_keeps_its_whole_items(records_of):
    content = json.dumps([{"id": each, "text": "Colon"} for each in "abc"], indent=1)

    *whole, last = records_of("a.json", content[:-12])

    assert [each.id for each in records_of("a.json", content)] == ["a", "b", "c"]
    assert [each.id for each in whole] == ["a", "b"]
    assert "a.json:12 is malformed or truncated" in last.error


@pytest.mark.parametrize("first", ['{"id": "a", "text": "Col', '{"id": "a",', "Export of May", "[1]"])
def test_a_damaged_first_line_costs_no_other(records_of, first):
    bad, good = records_of("a.jsonl", first + '\n{"id": "b", "text": "Colon"}\n')
    assert "a.jsonl:1 " in bad.error and good == Record("b", "Colon")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-be"])
def test_another_encoding_is_asked_for_and_then_read(records_of, encoding):
    content = "Café au lait macule".encode(encoding)
    assert "--encoding" in records_of("a.txt", content)[0].error
    assert records_of("a.txt", content, encoding=encoding)[0].text == "Café au lait macule"
