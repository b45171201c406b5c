import json
import subprocess

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.wrappers import WRAPPERS
from pathcoder import Record
from pathcoder.writers.jsonl import as_json
from scripts.processes import PATHCODER


def archive(*arguments):
    command = [*PATHCODER, "archive", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300)


def test_a_local_cluster_gives_the_librarys_answers_and_names_what_failed(tmp_path, local, new_reports):
    texts, folder, output = new_reports(8), tmp_path / "in", tmp_path / "out"
    folder.mkdir()
    (folder / "_SUCCESS").touch()
    (folder / "a.jsonl").write_bytes(WRAPPERS["lines.jsonl"]([(f"0{n}", texts[n]) for n in range(4)]) + b"{secret\n")
    pq.write_table(pa.table({"Report ID": [4, 5, 6, 7, 8], "Report Text": [*texts[4:], None]}), folder / "b.parquet")
    (folder / "c.parquet").write_bytes(b"PAR1 cut")

    done = archive(folder, "-o", output, "--workers", 1)

    lines = [json.loads(line) for part in output.glob("part-*.jsonl") for line in part.read_text().splitlines()]
    expected = local.code_many(Record(f"0{n}" if n < 4 else str(n), text) for n, text in enumerate(texts))
    assert sorted((each for each in lines if "error" not in each), key=lambda each: each["id"]) == list(
        map(as_json, expected)
    )
    failures = sorted(each["error"]["message"].removeprefix(f"{folder}/") for each in lines if "error" in each)
    assert [each.split()[0] for each in failures] == ["a.jsonl:5", "b.parquet:5", "c.parquet"]
    assert (done.returncode, done.stdout) == (1, "")
    assert "11 in all" in done.stderr and "secret" not in done.stderr and "adenocarcinoma" not in done.stderr
    assert (output / "_SUCCESS").exists()
    assert "not empty" in archive(folder, "-o", output).stderr
