import json
import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import pytest

from pathcoder import Record
from pathcoder.errors import InputError, PathcoderError
from pathcoder.readers import Patient
from pathcoder.review.export import export
from pathcoder.store.answer import Answer, TumorAnswer
from pathcoder.store.database import Database
from pathcoder.store.store import ConflictError, State, Store
from pathcoder.store.worklist import ENOUGH_CASES, Filter, WorkList
from pathcoder.v1.gateway_pb2 import CodeReportResponse, LabelSynopsisResponse

VERSION_1 = Path(__file__).with_name("version_1.sql")
LUNG = Answer((TumorAnswer("C34.1", "Upper lobe", "8140/3", "Adenocarcinoma", reportable="yes"),))


@pytest.fixture
def store(tmp_path):
    return Store(Database(tmp_path / "review.db", create=True))


def report(id, site="C34.1", confidence=0.9, needs_review=False, version="one"):
    tumor = {"site": {"candidates": [{"code": site}]}, "histology": {"candidates": [{"code": "8140/3"}]}}
    said = CodeReportResponse(
        id=id, model_version=version, confidence=confidence, needs_review=needs_review, tumors=[tumor]
    )
    return Record(id, f"Text of {id}."), said


def synopsis(id, label, needs_review=False):
    said = LabelSynopsisResponse(id=id, labels=[{"name": label, "probability": 0.9}], needs_review=needs_review)
    return Record(id, f"Text of {id}."), said


def listed(store, **chosen):
    return [row.id for row in WorkList(store.database).rows(Filter(**chosen))]


def run_sql(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def schema(database):
    with database.reading() as connection:
        return sorted(map(tuple, connection.execute("SELECT name, sql FROM sqlite_schema")))


def test_a_database_of_version_1_is_read_and_written(tmp_path):
    """version_1.sql is a dump of a file that the first release wrote. It is never to be edited."""
    run_sql(tmp_path / "old.db", VERSION_1.read_text())
    store = Store(Database(tmp_path / "old.db", create=True))
    corrected, withdrawn, marrow = (store.case(number) for number in (1, 2, 3))
    assert corrected.record.patient == Patient(record_number="0042")
    assert Answer.suggested(corrected.said).terms == ("C18.7", "8140/3")
    assert corrected.decided.terms == ("C19.9", "8140/3", "C61.9", "8140/3")
    assert (corrected.state, corrected.decisions[0].reviewer) == (State.CORRECTED, "first")
    assert withdrawn.decided is None and len(withdrawn.decisions) == 2
    assert marrow.decided.labels == ("granuloma", "normal") and list(marrow.said.embedding) == [0.5] * 4
    (result,) = map(json.loads, "".join(export(store, "report", "jsonl")).splitlines())
    assert result["tumors"][0]["site"]["evidence"]["text"] == "rectosigmoid"
    assert store.find("report", corrected.record) == 1
    assert listed(store) == ["S-2"]
    store.decide(2, withdrawn.revision, "second", Answer())
    assert listed(store) == []


def test_an_upgraded_file_has_the_new_schema_and_hides_no_case(store, tmp_path):
    run_sql(tmp_path / "old.db", VERSION_1.read_text())
    upgraded = Database(tmp_path / "old.db", create=True)
    assert schema(store.database) == schema(upgraded)
    with upgraded.reading() as connection:
        rows = connection.execute("SELECT case_finding, date, source_name, record_number FROM cases ORDER BY number")
        assert list(map(tuple, rows)) == [
            ("reportable", "2026-03-04", "lab.csv", "0042"),
            ("unsure", "", "", ""),
            ("", "", "", ""),
        ]
    assert Store(upgraded).case(2).said.case_finding == "unsure"


def test_an_old_file_is_read_whole_without_being_changed(tmp_path):
    path = tmp_path / "old.db"
    run_sql(path, VERSION_1.read_text())
    before = path.read_bytes()
    store = Store(Database(path))
    assert listed(store, state="all") == ["S-2", "S-1"]
    with pytest.raises(InputError, match="older schema"):
        store.decide(2, store.case(2).revision, "second", Answer())
    assert path.read_bytes() == before


def test_an_upgrade_that_fails_leaves_the_old_file(tmp_path):
    path = tmp_path / "old.db"
    run_sql(path, VERSION_1.read_text() + "CREATE INDEX cases_of_patient ON cases (id);")
    before = path.read_bytes()
    with pytest.raises(PathcoderError):
        Database(path, create=True)
    assert path.read_bytes() == before


def test_the_file_is_private(tmp_path):
    path = tmp_path / "new/review.db"
    Database(path, create=True)
    assert [stat.S_IMODE(each.stat().st_mode) for each in (path, path.parent)] == [0o600, 0o700]
    path.chmod(0o644)
    Database(path, create=True)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: run_sql(path, "PRAGMA user_version = 99"), "upgrade pathcoder"),
        (lambda path: run_sql(path, "PRAGMA application_id = 0"), "not a pathcoder review database"),
        (lambda path: path.write_text("id,text\n"), "not a pathcoder review database"),
        (lambda path: path.write_bytes(path.read_bytes()[:200]), "damaged"),
    ],
)
def test_another_file_is_refused_and_left_alone(store, spoil, message):
    path = store.database.path
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(PathcoderError, match=message):
        Database(path, create=True)
    assert path.read_bytes() == before


def test_of_decisions_made_at_once_one_is_saved(store):
    store.add("report", [report("a")])
    revision = store.case(1).revision
    with ThreadPoolExecutor(6) as pool:
        attempts = [pool.submit(store.decide, 1, revision, str(each), LUNG) for each in range(6)]
    assert sum(isinstance(each.exception(), ConflictError) for each in attempts) == 5
    assert len(store.case(1).decisions) == 1


def test_undo_goes_back_one_decision_and_keeps_the_history(store):
    store.add("report", [report("a")])
    revision = store.decide(1, store.case(1).revision, "first", LUNG)
    revision = store.decide(1, revision, "second", Answer())
    assert store.case(1).state == State.CORRECTED
    store.undo(1, revision, "second")
    assert store.case(1).state == State.ACCEPTED
    assert [each.answer for each in store.case(1).decisions] == [LUNG, Answer(), LUNG]


def test_a_new_model_changes_only_the_open_cases(store):
    store.add("report", [report("a"), report("b")])
    store.decide(1, store.case(1).revision, "first", LUNG)
    seen = store.case(2).revision
    assert store.add("report", [report(id, "C50.9", version="two") for id in "ab"]) == 0
    assert [store.case(number).said.model_version for number in (1, 2)] == ["one", "two"]
    with pytest.raises(ConflictError):
        store.decide(2, seen, "first", LUNG)


def test_a_deleted_case_leaves_no_text(store):
    store.add("report", [report("kept"), report("mistake")])
    store.delete(2, store.decide(2, store.case(2).revision, "first", LUNG))
    assert b"mistake" not in store.database.path.read_bytes()
    assert listed(store, state="all") == ["kept"]


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_the_last_correction_replaces_the_rest_in_whatever_order_they_come(store, order):
    record, said = report("a")
    versions = [
        replace(record, text=f"Version {day}.", issued=f"2025010{day}", status="corrected" * (day > 1))
        for day in (1, 2, 3)
    ]
    other_patient = replace(record, patient=Patient(record_number="7"))
    store.add("report", [(other_patient, said), *((versions[each], said) for each in order)])
    numbers = [store.find("report", each) for each in (*versions, other_patient)]
    assert [store.case(each).replaced_by for each in numbers] == [numbers[2], numbers[2], None, None]
    store.delete(numbers[2], store.case(numbers[2]).revision)
    assert [store.case(each).state for each in numbers[:2]] == [State.REPLACED, State.FLAGGED]


def test_a_correction_reopens_a_case_of_version_1(tmp_path):
    run_sql(tmp_path / "old.db", VERSION_1.read_text())
    store = Store(Database(tmp_path / "old.db", create=True))
    patient = Patient(record_number="0042", facility="GENERAL")
    store.add("report", [(Record("S-1", "Benign.", patient=patient, status="corrected"), report("S-1")[1])])
    assert (store.case(1).state, store.case(1).decided) == (State.REPLACED, None)


def test_the_list_puts_doubt_first_and_filters(store):
    cases = [report("sure", confidence=0.99), report("fair", "C50.4", 0.85), report("flagged", "C34.3", 0.97, True)]
    store.add("report", [*cases, report("lost", "C18.7", 0.2, True), report("done", "C20.9")])
    store.decide(5, store.case(5).revision, "first", LUNG)
    assert listed(store) == ["lost", "flagged", "fair", "sure"]
    assert listed(store, state="all", term="C34") == ["flagged", "sure", "done"]
    assert listed(store, state="unflagged", confidence="under-95") == ["fair"]
    assert listed(store, state="corrected") == ["done"]
    assert listed(store, id="AGG") == ["flagged"]
    assert listed(store, id="%") == listed(store, kind="synopsis") == []


def test_synopses_of_rare_labels_come_first_until_there_are_enough(store):
    store.add("synopsis", [synopsis("common", "normal", True), synopsis("rare", "mastocytosis")])
    store.add("synopsis", [synopsis(str(each), "normal") for each in range(ENOUGH_CASES)])
    assert listed(store, kind="synopsis")[0] == "common"
    store.decide(3, store.case(3).revision, "first", Answer(labels=("normal",)))
    assert listed(store, kind="synopsis")[0] == "rare"
    for number in range(3, ENOUGH_CASES + 3):
        store.decide(number, store.case(number).revision, "first", Answer(labels=("mastocytosis", "normal")))
    assert listed(store, kind="synopsis") == ["common", "rare"]
