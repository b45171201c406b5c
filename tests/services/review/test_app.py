import io
import json
import subprocess
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from werkzeug.test import Client

import pathcoder
from pathcoder import Record
from pathcoder.review.draft import opening_draft
from pathcoder.review.export import EXPORT_FORMATS
from pathcoder.review.guard import Guard
from pathcoder.review.highlights import Highlight, pieces
from pathcoder.review.loading import Loader
from scripts.processes import PATHCODER, free_port

COLON = "FINAL DIAGNOSIS:\nSigmoid colon, biopsy: Invasive adenocarcinoma."


def decide(web, store, number=1, labels=None, **changes):
    case = store.case(number)
    answer = opening_draft(case)
    for tumor in answer["tumors"]:
        tumor.update(changes)
    body = {"answer": answer | {"labels": labels or answer["labels"]}, "revision": case.revision}
    return web.post(f"/cases/{number}/decide", json=body)


def upload(web, review, *files, **options):
    response = web.post("/upload", data={"files": [(io.BytesIO(content), name) for name, content in files], **options})
    review.loader.start("report", "last", (each for each in ())).result()
    return response


@pytest.mark.parametrize(
    ("path", "headers"),
    [
        ("/paste", {}),
        ("/wrong/paste", {}),
        ("/é/paste", {}),
        ("/{token}/paste", {"Host": "rebound.invalid"}),
        ("/{token}/paste", {"Host": "localhost.rebound.invalid"}),
        ("/{token}/paste", {"Origin": "http://localhost:1"}),
        ("/{token}/paste", {"Origin": "null"}),
    ],
)
def test_a_request_needs_the_token_the_host_and_the_origin(review, store, path, headers):
    guard = Guard(review.app)
    web, path = Client(guard), path.format(token=guard.token)
    assert web.post(path, data={"text": COLON}, headers=headers).status_code == 403
    assert web.get(path.removesuffix("paste"), headers=headers).status_code == 403
    assert not list(store.cases("report", decided=False))
    allowed = web.post(f"/{guard.token}/paste", data={"text": COLON}, headers={"Origin": "http://localhost"})
    assert allowed.json["next"].startswith(f"/{guard.token}/cases/1")
    assert allowed.headers["Cache-Control"] == "no-store"
    assert "default-src 'none'" in allowed.headers["Content-Security-Policy"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"site": ""}, "has no site"),
        ({"histology": "8140/6"}, "malformed"),
        ({"site": None}, "malformed"),
        ({"origin": 5}, "malformed"),
        ({"evidence": {"site": [3, 9000]}}, "malformed"),
        ({"findings": {"colour": "red"}}, "malformed"),
        ({"findings": {"pT": "big"}}, "pT must be a category such as T1a"),
        ({"findings": {"nodes_positive": "10", "nodes_examined": "9"}}, "Nodes positive is more than"),
        ({"findings": {"size_mm": "2 cm"}}, "a number from 0.1 to 990 mm"),
    ],
)
def test_a_faulty_answer_is_not_saved(web, store, changes, message):
    web.post("/paste", data={"text": COLON})
    response = decide(web, store, **changes)
    assert response.status_code == 400 and message in response.text
    assert store.case(1).decided is None


def test_bad_requests_get_a_reason(web):
    assert "empty" in web.post("/paste", data={"text": " "}).text
    assert "1 MB" in web.post("/paste", data={"text": "x" * 1_100_000}).text
    assert "1 MB" in web.post("/paste", data={"text": "x" * 9_000_000}).text
    assert "no reviewed report" in web.get("/export?format=csv").text
    assert "can be exported as" in web.get("/export?kind=synopsis&format=naaccr").text
    assert [web.get(each).status_code for each in ("/cases/7", "/?state=x", "/?page=-3")] == [404, 400, 200]


def test_an_internal_error_quotes_no_text(web, store, told, caplog):
    web.post("/paste", data={"text": COLON})
    with store.database.writing() as connection:
        connection.execute("UPDATE contents SET said = ?", (json.dumps({"confidence": COLON}),))
    response = web.get("/cases/1")
    assert response.status_code == 500 and told
    assert "Sigmoid" not in response.text + "".join(told) + caplog.text


def test_every_format_has_the_decision_and_the_identifiers(web, review, store):
    sheet = f'Case;MRN;Befund\r\nS-1;0042;"{COLON} Größe 2 cm."\r\nS-2;0043;"{COLON}"\r\n'.encode()
    upload(web, review, ("../lab.csv", sheet), text_column="Befund", id_column="Case")
    decide(web, store, site="C19.9")
    exported = {each: web.get(f"/export?format={each}").text for each in EXPORT_FORMATS["report"]}
    for name, content in exported.items():
        assert ("C199" if name == "naaccr" else "C19.9") in content
        assert "S-1" in content and "S-2" not in content and "\x1b" not in content
        assert (name in ("csv", "fhir", "naaccr")) == any(each in content for each in ('"0042"', ">0042<"))
    assert '"lab.csv:2"' in exported["csv"]
    assert json.loads(exported["fhir"])["entry"][0]["resource"]["status"] == "final"


def test_loading_again_adds_nothing_and_a_bad_file_costs_only_itself(web, review, store):
    good = ("a.txt", COLON.encode())
    upload(web, review, good, ("b.txt", b""))
    upload(web, review, good)
    assert [case.record.id for case in store.cases("report", decided=False)] == ["a.txt"]
    page = web.get("/").text
    assert "<li>b.txt is empty" in page and "a.txt: 0 added, 1 already here" in page
    assert "two have one name" in upload(web, review, good, good).text


def test_a_lost_gateway_is_reported(store, told):
    with pathcoder.connect(f"127.0.0.1:{free_port()}", retry_seconds=0) as client:
        loader = Loader(store, client, told.append)
        loader.start("report", "batch", (each for each in [Record("a", COLON)])).result()
        loader.close()
    assert loader.loads[0].progress == "stopped" and loader.loads[0].failures[0].startswith("Loading stopped")


def test_recoding_renews_the_open_cases(web, review, store, local):
    said = local.code(Record("a", "Gallbladder: chronic cholecystitis."))
    store.add("report", [(Record("a", COLON, doubts=("preliminary_report",)), said)])
    review.loader.start_again("report").result()
    assert store.case(1).answer.terms == ("C18.7", "8140/3")
    assert "preliminary_report" in store.case(1).said.review_reasons


def test_recoding_does_not_bring_back_a_deleted_case(web, review, store):
    web.post("/paste", data={"text": COLON})

    def deleted_once_read():
        case = store.case(1)
        store.delete(case.number, case.revision)
        yield case.record

    review.loader.start("report", "again", deleted_once_read(), again=True).result()
    assert not list(store.cases("report", decided=False)) and not review.loader.loads[0].failures


def test_a_synopsis_shows_and_exports_its_counts_and_its_abnormal_phrase(web, store):
    web.post("/paste?kind=synopsis", data={"text": "Particles: Present. Blasts: 02. Trephine: Caseating granulomas."})
    page = web.get("/cases/1").text
    assert "Blasts <b>2%</b>" in page
    assert "Other abnormality: “Trephine: Caseating granulomas”" in page
    decide(web, store)
    exported = web.get("/export?kind=synopsis&format=jsonl").get_json(force=True)
    assert exported["counts"]["blasts"]["evidence"]["text"] == "Blasts: 02"
    assert exported["labels"][0]["evidence"]["text"] == "Trephine: Caseating granulomas"
    assert web.get("/export?kind=synopsis&format=training").get_json(force=True)["labels"] == ["other abnormality"]


def test_labels_imply_others_and_must_suit_a_training_file(web, store):
    web.post("/paste?kind=synopsis", data={"text": "Particles: Present. Blasts: 68%, with Auer rods."})
    for label in ("none", "?normal", "a; b", "x" * 81):
        assert decide(web, store, labels=[label]).status_code == 400
    decide(web, store, labels=["Acute  Promyelocytic Leukemia"])
    assert store.case(1).decided.labels == ("acute myeloid leukemia", "acute promyelocytic leukemia")


@pytest.mark.parametrize(
    ("axis", "query", "partner", "first"),
    [
        ("site", "c341", "", "C34.1"),
        ("site", "lung upper", "", "C34.1"),
        ("site", "caecum", "", "C18.0"),
        ("histology", "M-8500/2", "", "8500/2"),
        ("histology", "", "C61.9", "8140/3"),
        ("histology", "8999/3", "", "8999/3"),
        ("histology", "Malignant melanoma", "", "8720/3"),
        ("histology", "DCIS", "", "8500/2"),
        ("histology", "infiltrating duct carcinoma, NOS", "", "8500/3"),
        ("site", "unknown primary", "", "C80.9"),
        ("site", "colon nos", "", "C18.9"),
    ],
)
def test_search(catalogue, axis, query, partner, first):
    assert catalogue.search(axis, query, partner)[0].code == first


def test_the_model_ranks_a_phrase_that_no_name_has(catalogue):
    found = catalogue.search("site", "sigmoid colon at 25 cm")
    assert found[0].code == "C18.7" and found[0].guessed


def test_each_synonym_finds_its_own_code_first(catalogue, root):
    tables = tomllib.loads((root / "services/pathcoder/review/synonyms.toml").read_text())
    wanted = {(axis, each): code for axis, table in tables.items() for code, names in table.items() for each in names}
    assert {query: catalogue.search(*query)[0].code for query in wanted} == wanted


def test_what_is_reportable_follows_the_specimens_year(web, store, add):
    for number, year in enumerate(("2019", "2023"), 1):
        add(year, ("C18.1", "8140/3"), collection_date=f"{year}0301")
        decide(web, store, number, histology="8480/2")
    assert [store.case(number).decided.finding for number in (1, 2)] == ["not_reportable", "reportable"]


@given(st.text("ab\r\n\0🔬", min_size=1), st.lists(st.tuples(st.integers(0, 30), st.integers(1, 9))))
def test_pieces_keep_every_offset(text, places):
    marks = [Highlight(start, start + size, "site", "") for start, size in places if start + size <= len(text)]
    covering = [set(piece.highlights) for piece in pieces(text, marks) for _ in piece.text]
    assert covering == [{each for each in marks if each.start <= place < each.end} for place in range(len(text))]


def test_the_command_exports_and_stops_cleanly(web, store, serve, tmp_path):
    web.post("/paste", data={"text": COLON, "id": "Größe"})
    decide(web, store)
    command = [*PATHCODER, "review", "--export", "csv", "--db"]
    assert '"Größe","coded"' in subprocess.check_output([*command, store.database.path]).decode()
    missing = subprocess.run([*command, tmp_path / "typo.db"], capture_output=True, text=True)
    assert "cannot be opened" in missing.stderr and not (tmp_path / "typo.db").exists()
    assert serve().ready().stop() == 0
