import json
import subprocess
import sys
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pathcoder import InputError, read


def table(*dates):
    return "id;Date of Birth;text\n" + "".join(f"{number};{each};Colon\n" for number, each in enumerate(dates))


def births(records):
    return [each.patient.birth_date for each in records]


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        (["3/4/1951", "", "3/14/1951"], ["1951-03-04", "", "1951-03-14"]),
        (["14.03.1951", "03.04.1951"], ["1951-03-14", "1951-04-03"]),
        (["5/5/1951", "4-Mar-1951", "March 4, 1951", "1951/3/4"], ["1951-05-05", *["1951-03-04"] * 3]),
        (
            ["3/14/1951 2:30 PM", "19510314", "unknown", "2/30/1951"],
            ["1951-03-14T14:30:00", "19510314", "unknown", "2/30/1951"],
        ),
    ],
)
def test_a_column_settles_the_order_of_its_dates(records_of, caplog, given, meant):
    assert births(records_of("a.csv", table(*given))) == meant
    assert not caplog.records


@pytest.mark.parametrize("dates", [["3/4/1951", "5/6/1951"], ["3/14/1951", "14/3/1951", "5/6/1951"]])
def test_an_order_that_is_not_settled_is_never_guessed(records_of, caplog, dates):
    assert births(records_of("a.csv", table(*dates)))[-1] == "5/6/1951"
    (message,) = caplog.messages
    assert '"Date of Birth"' in message and "--date-order" in message and "1951" not in message
    assert births(records_of("a.csv", table(*dates), date_order="dmy"))[-1] == "1951-06-05"


def test_nobody_is_born_after_their_specimen_was_taken(records_of):
    (record,) = records_of("a.jsonl", json.dumps({"text": "Colon", "dob": "3/14/21", "collection_date": "1/20/15"}))
    assert (record.patient.birth_date, record.collection_date) == ("1921-03-14", "2015-01-20")


@given(st.lists(st.dates().filter(lambda each: each.year > 999), max_size=5), st.sampled_from(["%m/%d/%Y", "%d-%m-%Y"]))
def test_dates_come_back_in_their_rows(records_of, dates, spelling):
    last = "12/31/2000" if "/" in spelling else "31-12-2000"
    records = records_of("a.csv", table(*(each.strftime(spelling) for each in dates), last))
    assert births(records) == [*(each.isoformat() for each in dates), "2000-12-31"]


def test_rows_that_wait_for_the_order_are_not_held_in_memory(tmp_path):
    (tmp_path / "a.csv").write_text(table(*["3/4/1951"] * 1000, "3/14/1951").replace("Colon", "Colon " * 1500))
    tracemalloc.start()
    dates = births(read(tmp_path / "a.csv"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert dates == ["1951-03-04"] * 1000 + ["1951-03-14"] and peak < 4_000_000


def test_the_message_reaches_standard_error_and_a_wrong_order_is_refused(records_of):
    script = "import pathcoder; list(pathcoder.read('-'))"
    done = subprocess.run([sys.executable, "-c", script], input=table("3/4/1951"), capture_output=True, text=True)
    assert "--date-order mdy" in done.stderr
    with pytest.raises(InputError, match="mdy or dmy"):
        records_of("a.csv", table(), date_order="ymd")
