import json
import os
import pty
import subprocess
from contextlib import suppress

import pytest
from click.testing import CliRunner

from benchmarks.wrappers import WRAPPERS, hl7_message
from pathcoder.cli import main
from scripts.processes import PATHCODER, wait_until

COMMAND = [*PATHCODER, "code"]


def run(*arguments, **options):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)


def reports(count):
    # Ids repeat, as amended reports' do.
    return [(str(number % 7), f"Colon, biopsy {number}: invasive adenocarcinoma.") for number in range(count)]


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "in.csv"
    path.write_bytes(WRAPPERS["table.csv"](reports(5)))
    return path


def test_the_count_names_every_outcome_and_failures_are_shown_with_their_place(table, tmp_path):
    table.write_bytes(table.read_bytes() + b"9,\n")

    done = run("code", table, "-o", tmp_path / "out.xml")

    failure, count = done.stderr.splitlines()
    assert (done.exit_code, done.stdout) == (1, "")
    assert "in.csv:7 " in failure
    assert count.startswith("6 in all: ") and count.endswith(" to review, 1 failed.") and "no tumour" in count
    assert (tmp_path / "out.xml").read_text().count("<Tumor>") == 5


def test_standard_input_gives_its_text_on_request_and_a_preliminary_result_needs_review(lung_report):
    message = hl7_message("S1", lung_report).replace("||F\r", "||P\r")

    done = subprocess.run(
        [*COMMAND, "-", "--format=jsonl", "--include-text"], input=message.encode(), capture_output=True
    )

    line = json.loads(done.stdout)
    evidence = line["tumors"][0]["site"]["evidence"]
    assert line["text"][evidence["start"] : evidence["end"]] == evidence["text"]
    assert line["needs_review"] and "preliminary_report" in line["review_reasons"]


def test_aspirate_and_ask_take_the_same_options(tmp_path):
    (tmp_path / "in.csv").write_bytes("Key;Plasma cells;Final note\n007;Increased, 60%;Myélome\n".encode("cp1252"))
    variables = {"PATHCODER_TEXT_COLUMN": "Plasma cells,Final note", "PATHCODER_ENCODING": "cp1252"}
    for command in (["aspirate"], ["ask", "What is the grade?"]):
        done = run(*command, tmp_path / "in.csv", "--id-column", "key", "--format", "csv", env=variables)
        assert done.exit_code == 0 and done.stdout.splitlines()[1].startswith('"007",')


@pytest.mark.parametrize("format", ["jsonl", "csv", "fhir", "naaccr", "table"])
def test_a_torn_file_is_resumed_to_the_same_bytes(table, tmp_path, format):
    whole, output = run("code", table, "--format", format), tmp_path / "out"
    table.write_bytes(WRAPPERS["table.csv"](reports(3)))
    run("code", table, "--format", format, "-o", output)
    output.write_bytes(output.read_bytes() + b'{"id": "half a ro')
    table.write_bytes(WRAPPERS["table.csv"](reports(5)))

    for done_before in (3, 5):
        resumed = run("code", table, "--format", format, "-o", output, "--resume")

        assert output.read_bytes() == whole.stdout_bytes
        assert resumed.stderr == f"Resuming after {done_before} results.\n{whole.stderr}"


def test_a_killed_job_loses_and_doubles_no_row(table, tmp_path):
    table.write_bytes(WRAPPERS["table.csv"](reports(250)))
    output = tmp_path / "out.jsonl"
    with subprocess.Popen([*COMMAND, table, "-o", output, "--workers=1"]) as job:
        wait_until(lambda: output.exists() and output.read_bytes().count(b"\n") > 3)
        job.kill()
    assert output.read_bytes().count(b"\n") < 250

    resumed = run("code", table, "-o", output, "--resume")

    assert "Resuming after" in resumed.stderr
    assert [json.loads(line)["id"] for line in output.read_text().splitlines()] == [id for id, _ in reports(250)]


def test_resuming_another_job_is_refused_and_a_shortened_file_is_begun_again(table, tmp_path):
    output = tmp_path / "out.jsonl"
    run("code", table, "-o", output)
    whole = output.read_bytes()
    (tmp_path / "other.csv").write_bytes(WRAPPERS["table.csv"](reports(9)[1:]))

    assert "inputs are not those" in run("code", tmp_path / "other.csv", "-o", output, "--resume").stderr
    assert "another command" in run("code", table, "-o", output, "--resume", "--review-threshold", 0.1).stderr
    assert output.read_bytes() == whole

    output.write_bytes(whole[:-50])
    assert "from the beginning" in run("code", table, "-o", output, "--resume").stderr
    assert output.read_bytes() == whole


def test_the_output_is_never_an_input(table, tmp_path):
    before = table.read_bytes()
    assert "overwritten" in run("code", table, "-o", table).stderr and table.read_bytes() == before
    assert run("code", tmp_path, "-o", tmp_path / "out.csv").stderr.startswith("5 in all")


@pytest.mark.parametrize(
    ("options", "cause"),
    [(["--resume"], "needs -o"), (["-o", "a.json"], "Choose a --format"), (["--encoding", "x"], "encoding is unknown")],
)
def test_options_that_cannot_work_are_refused(table, options, cause):
    done = run("code", table, *options)
    assert done.exit_code and cause in done.stderr


def test_a_terminal_gets_a_progress_bar(table):
    ours, theirs = pty.openpty()
    shown = b""
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(
        [*COMMAND, table, "--format=jsonl"], stderr=theirs, stdout=subprocess.PIPE, env=environment
    ) as job:
        os.close(theirs)
        with suppress(OSError):
            while piece := os.read(ours, 4096):
                shown += piece
        assert len([json.loads(line) for line in job.stdout]) == 5
    os.close(ours)
    assert b"100%" in shown and b"5 done" in shown


@pytest.mark.parametrize(
    ("rest", "cause"),
    [(">/dev/full", "No space left"), ("--help >/dev/full", "No space left"), (">&-", "closed")],
)
def test_a_standard_output_that_takes_nothing_gets_one_line_and_no_traceback(table, rest, cause):
    done = subprocess.run(["sh", "-c", f'"$@" {rest}', "sh", *COMMAND, table], capture_output=True, text=True)

    (line,) = done.stderr.splitlines()
    assert done.returncode == 1 and line.startswith("Error: ") and cause in line
