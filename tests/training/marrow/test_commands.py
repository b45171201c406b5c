"""Evaluation and active learning, with the default model."""

import csv
import json
import math
import re

import pytest
from click.testing import CliRunner

from pathcoder.errors import InputError
from pathcoder_training.marrow import commands
from pathcoder_training.marrow.case import Case
from pathcoder_training.marrow.case_files import append_cases, read_cases
from pathcoder_training.marrow.figures import chord_diagram
from pathcoder_training.marrow.generator import generate


def run(command, *arguments):
    return CliRunner().invoke(command, [str(each) for each in arguments], catch_exceptions=False).stdout


def fill_in(sheet, labels_by_text):
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    with sheet.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=";")
        writer.writeheader()
        writer.writerows(row | {"labels": labels_by_text.get(row["text"], "")} for row in rows)
    return rows


def test_the_report_is_whole_self_contained_and_escaped(tmp_path):
    short = [case for case in generate(200, seed=3) if len(case.text) < 200]
    hostile = Case.marked("Marrow with eosinophilia.", ["<b>odd</b>"], id="<script>alert(1)</script>")
    append_cases(tmp_path / "cases.jsonl", [*short, hostile])
    figures = json.loads(run(commands.evaluate, tmp_path / "cases.jsonl", "--report", tmp_path / "report.html"))
    page = (tmp_path / "report.html").read_text("utf-8")
    assert figures["micro_f1"] > 0.8
    assert page.count("<circle") == figures["cases"] == len(short) + 1
    assert all(f'id="{part}"' in page for part in ("scores", "map", "chords", "words"))
    assert "&lt;b&gt;odd" in page
    assert not re.search(r"<script|<b>|src=|href=|url\(", page)


def test_one_case_still_makes_a_report(tmp_path):
    (tmp_path / "one.txt").write_text("## normal\nThe bone marrow was normal.")
    run(commands.evaluate, tmp_path / "one.txt", "--report", tmp_path / "report.html")
    assert "too few" in (tmp_path / "report.html").read_text("utf-8")


def test_ribbons_count_pairs():
    arcs, ribbons = chord_diagram([frozenset("ab"), frozenset("abc"), frozenset("d")])
    assert [arc.label for arc in arcs] == ["a", "b", "c"]
    assert {ribbon.labels: ribbon.count for ribbon in ribbons} == {("a", "b"): 2, ("a", "c"): 1, ("b", "c"): 1}
    assert math.isclose(arcs[0].degrees, 66, abs_tol=1)


def test_labels_go_round_the_active_learning_loop(tmp_path):
    pool, labelled = tmp_path / "pool.jsonl", tmp_path / "labelled.jsonl"
    cases = [case for case in generate(150, seed=4) if case.labels]
    append_cases(pool, cases)
    truth = {case.text: "; ".join(case.labels) for case in cases}

    run(commands.propose, pool, "--output", tmp_path / "1.csv", "--most", 12)
    with pytest.raises(InputError, match="overwritten"):
        run(commands.propose, pool, "--output", tmp_path / "1.csv")
    first = fill_in(tmp_path / "1.csv", truth)
    assert json.loads(run(commands.accept, tmp_path / "1.csv", "--labelled", labelled))["accepted"] == 12
    assert json.loads(run(commands.accept, tmp_path / "1.csv", "--labelled", labelled))["accepted"] == 0
    had = {label for case in read_cases([labelled]) for label in case.labels}

    run(commands.propose, pool, "--labelled", labelled, "--output", tmp_path / "2.csv", "--enough", 2)
    second = fill_in(tmp_path / "2.csv", truth)
    assert not {row["text"] for row in first} & {row["text"] for row in second}
    assert json.loads(run(commands.accept, tmp_path / "2.csv", "--labelled", labelled))["cases"] == 12 + len(second)
    assert len(had) < 18 < len({label for case in read_cases([labelled]) for label in case.labels})
