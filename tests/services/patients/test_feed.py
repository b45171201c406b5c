"""From HL7 to NAACCR, through the command and the real models."""

import json
import subprocess
from dataclasses import replace

import pytest

from pathcoder import read
from pathcoder.store.answer import Answer
from pathcoder.store.database import Database
from pathcoder.store.store import Store
from scripts.processes import PATHCODER
from tests.services.patients.feed import HISTORIES, Message, feed
from tests.services.writers.samples import naaccr_patients


def patients(*arguments):
    command = [*PATHCODER, "patients", "--review-threshold", "0", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def saved(path, messages):
    path.write_bytes("".join(messages).encode())
    return path


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    """Each history's Patient. The feed is sent backwards, in two files."""
    folder, messages = tmp_path_factory.mktemp("feed"), feed()[::-1]
    done = patients(
        saved(folder / "a.hl7", messages[::2]), saved(folder / "b.hl7", messages[1::2]), "-o", folder / "o.xml"
    )
    assert (done.returncode, done.stdout) == (0, "")
    assert done.stderr.startswith("Patients: 11. Primaries: 13.")
    return {each["tumors"][0]["medicalRecordNumber"]: each for each in naaccr_patients((folder / "o.xml").read_text())}


def summary(tumor):
    codes = [tumor.get(name, "-") for name in ("primarySite", "laterality", "dateOfDiagnosis")]
    return " ".join([*codes, *(value for name, value in tumor.items() if name.startswith("pathReportNumber"))])


@pytest.mark.parametrize(
    ("history", "expected"),
    [
        ("breast", ["C504 2 20250106 S25-100 S25-900 S25-950 S26-010"]),
        ("both breasts", ["C509 2 20240304 S24-001", "C509 1 20240318 S24-002"]),
        ("colon", ["C187 0 20240501 S24-003 S24-004"]),
        ("prostate", ["C619 0 20230110 S23-005 S23-006"]),
        ("lung twice", ["C341 2 20190610 S19-007", "C343 2 20250610 S25-008"]),
        ("bladder", ["C679 0 20210901 S21-009 S25-010"]),
        ("two organs", ["C649 1 20220202 S22-011", "C739 0 20220707 S22-012"]),
        ("treated first", ["C209 0 20240115 S24-014 S24-015"]),
        ("corrected", ["C341 1 20250404 S25-016"]),
        ("cancelled", ["- - - S25-017"]),
        ("two birth dates", ["- - - S25-018 S25-019"]),
        ("benign", []),
    ],
)
def test_each_history_has_one_tumor_for_each_primary(registry, history, expected):
    assert history in HISTORIES
    assert [summary(each) for each in registry.get(history, {"tumors": []})["tumors"]] == expected


@pytest.mark.parametrize(
    ("history", "expected"),
    [
        ("breast", "histologicTypeIcdO3=8500 schemaId=00480 gradePathological=3 ajccTnmPathT=pT2 ajccTnmPathN=pN1a"),
        ("breast", "estrogenReceptorSummary=1 progesteroneRecepSummary=0 her2OverallSummary=0"),
        ("breast", "reportingFacility=GENERAL addrAtDxState=NY pathDateSpecCollect2=2025-02-10"),
        ("colon", "gradePathological=2 regionalNodesPositive=02 regionalNodesExamined=18 ajccTnmPathT=pT3"),
        ("prostate", "gleasonScorePathological=09 gradePathological=5"),
        ("treated first", "gradePostTherapy=2 ajccTnmPostTherapyT=ypT2 ajccTnmPostTherapyN=ypN0"),
        ("breast", "gradeClinical=2 diagnosticConfirmation=1 tumorSizePathologic=023 lymphVascularInvasion=1"),
        ("prostate", "gleasonScoreClinical=07 gleasonPatternsClinical=34 gleasonPatternsPathological=45"),
        ("treated first", "gradeClinical=3"),
    ],
)
def test_the_findings_are_coded(registry, history, expected):
    items = dict(each.split("=") for each in expected.split())
    assert {name: registry[history]["tumors"][0].get(name) for name in items} == items


def test_the_person_and_what_became_of_their_reports_are_told(registry):
    remarks = {name: each["tumors"][0]["textRemarks"] for name, each in registry.items()}
    assert [registry["breast"][name] for name in ("dateOfBirth", "sexAssignedAtBirth", "race1")] == [
        "19500203",
        "2",
        "01",
    ]
    assert "S25-016 was CORRECTED" in remarks["corrected"] and "S25-017 was CANCELLED" in remarks["cancelled"]
    assert remarks["two birth dates"].startswith("NEEDS REVIEW (two birth dates")


def test_a_reviewers_decision_outranks_the_model_though_the_file_is_given_too(tmp_path, local):
    messages = saved(tmp_path / "a.hl7", [each.hl7("1") for each in HISTORIES["two organs"]])
    store = Store(Database(tmp_path / "review.db", create=True))
    store.add("report", [(each, local.code(each, review_threshold=0)) for each in read(messages)])
    kidney = store.case(1)
    store.decide(1, kidney.revision, "reviewer", Answer((replace(kidney.answer.tumors[0], histology="8317/3"),)))

    for files in ([], [messages]):
        done = patients(*files, "--db", tmp_path / "review.db", "--format", "jsonl")
        kidney, thyroid = json.loads(done.stdout)["primaries"]
        assert (kidney["histology"], len(kidney["tumors"]), thyroid["site"]) == ("8317/3", 1, "C73.9")


def test_a_registrys_own_codes_are_collected_and_a_bad_input_is_named(tmp_path):
    skin = Message("S1", "20250909", "Skin of nose, shave biopsy: basal cell carcinoma.").hl7("1")
    (tmp_path / "own.txt").write_text("C44 8090-8110\n")

    done = patients(
        saved(tmp_path / "a.hl7", [skin]),
        tmp_path / "lost",
        "--reportable-codes",
        tmp_path / "own.txt",
        "--format",
        "jsonl",
    )

    lost, patient = map(json.loads, done.stdout.splitlines())
    assert (patient["primaries"][0]["site"], lost["review_reasons"]) == ("C44.3", ["failed_report"])
    assert done.returncode == 1 and "lost cannot be read" in done.stderr


def test_with_no_input_an_earlier_output_is_kept(tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "o.xml").write_text("earlier")
    assert "no records" in patients(tmp_path / "empty", "-o", tmp_path / "o.xml").stderr
    assert (tmp_path / "o.xml").read_text() == "earlier"
