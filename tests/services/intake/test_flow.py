"""What becomes of a stored message: coding, forwarding and erasure."""

import re
import time
from contextlib import closing
from random import Random

import pytest

from pathcoder.bundle import Bundle
from pathcoder.errors import UnavailableError
from pathcoder.intake.coding import MAX_ATTEMPTS
from pathcoder.intake.forwarding import Forwarding
from pathcoder.intake.retention import Retention
from pathcoder.readers import read_payload
from pathcoder.review.app import Review
from pathcoder.review.catalogue import Catalogue
from pathcoder.store.answer import Answer, TumorAnswer
from pathcoder.store.erasure import erase_some
from pathcoder.v1.gateway_pb2 import CodeReportResponse
from scripts.feeds import BENIGN, Registry, message
from scripts.processes import HOST

COLON = Answer((TumorAnswer("C18.9", "Colon", "8140/3", "Adenocarcinoma", reportable="yes"),))


def forwarded(feed):
    with Registry() as registry:
        forwarding = Forwarding(feed, (HOST, registry.port), None)
        while forwarding.step():
            pass
    return registry.accepted


def erase(feed, keep_days=0):
    retention = Retention(feed, keep_days)
    while retention.step():
        pass


def cases(store):
    return [case for decided in (False, True) for case in store.cases("report", decided=decided)]


def decide(store, id, answer):
    case = next(each for each in cases(store) if each.record.id == id)
    store.decide(case.number, case.revision, "first", answer)


def add_from_file(store, local, content):
    (record,) = read_payload(content, "lab.hl7")
    store.add("report", [(record, local.code(record))])


def test_all_but_the_cleared_is_forwarded_and_kept(feed, store, take):
    due = [
        message("S1"),
        message("S1", BENIGN, status="C"),
        message("S1", BENIGN, status="C", patient="another", control_id="2"),
        message("S1", BENIGN + " No change.", control_id="3"),
        message("S2", BENIGN, status="P"),
        message("S3", "", status="X"),
        message("S4").replace(b"Colon", b"C\xf4lon"),
        message("S5").split(b"OBX")[0],
        message("S6", BENIGN) + b"\r".join(message("S7").split(b"\r")[1:]),
    ]
    other_lab = message("S1", BENIGN, patient="stranger").replace(b"GENERAL", b"COUNTY")
    take(message("B1", BENIGN), *due, other_lab, message("B1", BENIGN + " Gallstones.", status="C"))
    assert forwarded(feed) == due
    erase(feed)
    assert len(cases(store)) == len(due) + 1
    assert not re.search(b"MRNB1|stranger|Gallstones", feed.database.path.read_bytes())


def test_a_correction_that_overtakes_its_original_is_forwarded_too(feed, take):
    contents = [message("S1", BENIGN, status="C"), message("S1")]
    take(contents[0])
    take(contents[1])
    assert forwarded(feed) == contents


def test_a_correction_follows_a_message_whose_case_was_deleted(feed, store, take):
    take(message("S1"))
    forwarded(feed)
    store.delete(1, store.case(1).revision)
    take(correction := message("S1", BENIGN, status="C"))
    assert forwarded(feed) == [correction]


def test_a_cancer_that_a_reviewer_finds_in_a_sample_is_forwarded(feed, store, take):
    missed, its_correction = message("B1", BENIGN), message("B1", BENIGN + " Gallstones.", status="C")
    take(missed, its_correction, message("B2", BENIGN))
    assert forwarded(feed) == []
    decide(store, "B1", COLON)
    decide(store, "B2", Answer())
    assert forwarded(feed) == [missed, its_correction]


def test_an_unreadable_message_is_shown_to_a_reviewer(store, take, caplog):
    take(message("S1").replace(b"Colon", b"C\xf4lon"))
    (case,) = cases(store)
    assert (case.said.case_finding, case.said.needs_review) == ("unsure", True)
    assert "--encoding" in case.record.text and "adenocarcinoma" in case.record.text
    assert "could not be read" in caplog.text and "GENERAL" not in caplog.text


def test_an_outage_is_no_fault_of_the_message(feed, store, take):
    def down(records):
        return [CodeReportResponse(error={"code": "UNAVAILABLE", "message": "down"}) for _ in records]

    for _ in range(MAX_ATTEMPTS + 1):
        with pytest.raises(UnavailableError):
            take(message("S1"), answer=down)
    assert cases(store) == []
    take()
    assert cases(store)[0].said.case_finding == "reportable"


def test_a_message_that_keeps_ending_the_process_is_passed_over(feed, store, take):
    for accession in ("S1", "S2"):
        feed.receive(message(accession), accession.encode())
    for _ in range(MAX_ATTEMPTS):
        with pytest.raises(SystemExit), feed.attempt(feed.uncoded()):
            raise SystemExit
    take()
    assert [case.said.case_finding for case in cases(store)] == ["unsure", "reportable"]
    assert len(forwarded(feed)) == 2


def test_a_refused_message_is_tried_again_and_at_last_set_aside_with_its_correction(feed, take):
    refused, correction, other = message("S1"), message("S1", BENIGN, status="C"), message("S2")
    take(refused, correction, other)
    with Registry(lambda content: "AE" if content == refused else "AA") as registry:
        patient = Forwarding(feed, (HOST, registry.port), None)
        for _ in range(2):
            with pytest.raises(UnavailableError, match="refused message 1"):
                patient.step()
        patient.close()
        impatient = Forwarding(feed, (HOST, registry.port), None, patience=0)
        while impatient.step():
            pass
    assert registry.accepted == [other]
    feed.set_aside(1, 0)
    assert forwarded(feed) == [refused, correction]


def test_a_second_acknowledgement_is_not_taken_for_the_next_messages(feed, take):
    first = message("S1", mode="AL|AL")
    take(first, message("S2", mode="AL|AL"))
    with Registry(lambda content: "CA AA" if content == first else "CE") as registry:
        forwarding = Forwarding(feed, (HOST, registry.port), None)
        assert forwarding.step()
        with pytest.raises(UnavailableError, match="refused message 2"):
            forwarding.step()
        forwarding.close()


def test_only_the_listeners_own_undecided_cleared_cases_are_erased_and_not_early(feed, store, take, local):
    add_from_file(store, local, message("FILE", BENIGN))
    add_from_file(store, local, message("RETRACTED"))
    take(*(message(each, BENIGN) for each in ("FILE", "DECIDED", "GONE")), message("RETRACTED", BENIGN, status="C"))
    decide(store, "DECIDED", Answer())
    erase(feed, keep_days=1)
    assert len(cases(store)) == 5
    erase(feed)
    assert sorted(case.record.id for case in cases(store)) == ["DECIDED", "FILE", "RETRACTED", "RETRACTED"]


def test_an_erased_correction_leaves_no_case_pointing_at_it(feed, store, take):
    take(message("B1", BENIGN + " Gallstones.", status="C"))
    between = time.time()
    take(message("B1", BENIGN))
    assert store.case(2).replaced_by == 1
    erase_some(feed, between)
    assert [case.replaced_by for case in cases(store)] == [None]


def test_the_page_shows_what_the_listener_could_not_read(store, take, local):
    take(message("S1").split(b"OBX")[0], message("S2", "", status="X"))
    review = Review(store, local, Catalogue(Bundle()), "first", print)
    with closing(review.loader):
        web = review.app.test_client()
        assert "LIS at GENERAL" in web.get("/").text
        assert all(web.get(f"/cases/{number}").status_code == 200 for number in (1, 2))


def test_a_report_that_came_twice_is_erased_with_its_last_message(feed, store, take):
    take(message("B1", BENIGN))
    between = time.time()
    take(message("B1", BENIGN, control_id="2"))
    assert erase_some(feed, between) == (1, False) and len(cases(store)) == 1
    erase(feed)
    assert cases(store) == []


def test_erased_text_and_identifiers_leave_every_file(feed, take, tmp_path):
    def by_name(records):
        return [CodeReportResponse(case_finding="not_reportable" if "GONE" in r.id else "unsure") for r in records]

    # With `secure_delete` alone, the second round leaves pieces behind.
    rng, kept = Random(1), []
    for _ in range(2):
        for _ in range(200):
            name = f"{rng.random()}{rng.choice(['GONE', 'GONE', 'KEPT'])}"
            feed.receive(message(name, f"{name} " * rng.choice([1, 9, 40])), name.encode())
            kept += [name.encode()] * ("KEPT" in name)
        take(answer=by_name)
        assert b"GONE" in feed.database.path.read_bytes()
        while erase_some(feed, time.time())[1]:
            pass
    erase(feed)
    left = b"".join(each.read_bytes() for each in tmp_path.iterdir())
    assert b"GONE" not in left and all(name in left for name in kept)
