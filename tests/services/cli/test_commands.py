import json
import os
import subprocess
import sys

import pytest

from scripts.processes import PATHCODER


@pytest.fixture
def pathcoder(root):
    def run(*arguments, input=None, **variables):
        command = [*PATHCODER, *map(str, arguments)]
        env = os.environ | variables
        return subprocess.run(command, input=input, env=env, cwd=root, capture_output=True, text=True, timeout=120)

    return run


def lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_the_table_shows_the_codes_and_their_evidence(pathcoder, local, lung_report):
    done = pathcoder("code", "examples/lung.txt")

    tumor = local.code(lung_report).tumors[0]
    assert (done.returncode, done.stderr) == (0, "")
    for coding in (tumor.site, tumor.histology):
        assert coding.candidates[0].code in done.stdout
        assert " ".join(coding.evidence.text.split()) in done.stdout


def test_the_table_passes_no_control_characters_to_the_terminal(pathcoder):
    done = pathcoder("code", "-", input=json.dumps({"id": "a\x1b]0;x\x07\nb", "text": "Colon:\x1b[2J carcinoma\x9b"}))
    assert done.returncode == 0
    assert all(line.isprintable() for line in done.stdout.split("\n"))


def test_json_lines_are_the_same_local_or_remote_and_print_empty_values(pathcoder, front):
    arguments = ("code", "examples/lung.txt", "examples/reports.jsonl")
    here = pathcoder(*arguments, "--format", "jsonl")
    there = pathcoder(*arguments, PATHCODER_SERVER=front.address, PATHCODER_FORMAT="jsonl")

    assert here.stdout == there.stdout
    assert [line["id"] for line in lines(here)] == ["examples/lung.txt", "breast", "prostate", "gallbladder"]
    assert all({"model_version", "needs_review", "review_reasons", "tumors"} <= line.keys() for line in lines(here))


def test_failed_inputs_get_error_lines_and_set_the_exit_status(pathcoder):
    given = '{"id": "a", "text": ""}\n{"id": "b", "text": "Colon: carcinoma"}\n'
    done = pathcoder("code", "-", "missing.txt", "--format", "jsonl", input=given)

    empty, good, missing = lines(done)
    assert done.returncode == 1
    assert empty.keys() == missing.keys() == {"id", "error"}
    assert empty["error"]["code"] == "INVALID_ARGUMENT"
    assert good["model_version"]


def test_findings_can_be_chosen(pathcoder):
    (line,) = lines(pathcoder("code", "examples/lung.txt", "--format", "jsonl", "--findings", "laterality,er"))
    assert line["tumors"][0]["findings"].keys() <= {"laterality", "er"}


def test_ask_gives_the_librarys_answer(pathcoder, local, lung_report):
    question = "What organ contains the tumor?"
    (line,) = lines(pathcoder("ask", question, "examples/lung.txt", "--format", "jsonl"))
    assert line["answer"]["text"] == local.ask(question, lung_report).answer.text


def test_aspirate_finds_similar_cases_and_prints_no_embedding(pathcoder):
    synopses = "examples/synopses.jsonl"
    done = pathcoder("aspirate", synopses, "--similar-in", synopses, "--similar-count", 2, "--format", "jsonl")

    assert [(line["similar_cases"][0]["id"], len(line["similar_cases"])) for line in lines(done)] == [
        (f"marrow-{number}", 2) for number in (1, 2, 3)
    ]
    assert all(line["labels"] and not line["embedding"] for line in lines(done))


def test_aspirate_refuses_too_many_orders_before_it_reads(pathcoder):
    done = pathcoder("aspirate", "examples/synopses.jsonl", "--orders", 17)
    assert (done.returncode, done.stdout) == (2, "")


def test_aspirate_does_not_overwrite_the_cases_that_it_searches(pathcoder, tmp_path):
    cases = tmp_path / "cases.jsonl"
    cases.write_text('{"text": "Normal marrow."}')
    done = pathcoder("aspirate", "examples/synopses.jsonl", "--similar-in", cases, "-o", cases)
    assert (done.returncode, cases.read_text()) == (2, '{"text": "Normal marrow."}')


def test_a_folder_that_is_no_bundle_gets_one_line(pathcoder, tmp_path):
    done = pathcoder("code", "examples/lung.txt", "--models", tmp_path)
    assert done.returncode == 1
    assert done.stderr.count("\n") == 1 and "no model bundle" in done.stderr


def test_the_demo_runs(tool, root):
    output = tool(sys.executable, "-m", "scripts.demo", cwd=root)
    assert "histology" in output and "marrow-3" in output
