"""What linking costs: `python -m benchmarks.patients memory`, and `python -m benchmarks.patients cost FILE...`."""

import datetime
import json
import os
import resource
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from random import Random

import click

from benchmarks.timing import run_command, seconds
from benchmarks.workload import conclude, endless_reports, report_files
from pathcoder import Record
from pathcoder.patients import link, write_patients
from pathcoder.readers import Patient
from pathcoder.v1.common_pb2 import Candidate, Evidence
from pathcoder.v1.gateway_pb2 import CodeReportResponse, Coding, Finding, Tumor
from pathcoder.writers.results import Result

_REPORTS_A_PATIENT = 3
_CANCERS = [("C50.4", "8500/3"), ("C18.7", "8140/3"), ("C34.1", "8070/3"), ("C61.9", "8140/3"), ("C80.9", "8140/3")]
_FINDINGS = {"laterality": "left", "grade": "G2", "pT": "T2", "pN": "N1a", "size_mm": "23", "margins": "negative"}
_FINDINGS |= {"nodes_positive": "1", "nodes_examined": "12", "er": "positive", "lymphovascular_invasion": "absent"}
_MEGABYTES = 1000
_COST = 1.1


@click.group()
def main() -> None:
    pass


@main.command()
@click.option("--count", default=1_000_000, show_default=True)
def memory(count: int) -> None:
    """Link made-up results, each with a tumour and ten findings, and write them as NAACCR XML."""
    with Path(os.devnull).open("w", encoding="utf-8") as output:
        took = seconds(lambda: write_patients(link(_results(count)), output, "naaccr"))
    # Linux counts in kilobytes, and macOS in bytes.
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(f"{count:,} results: {peak:,.0f} MB at most, {took / count * 1000:.2f} ms each")
    conclude({f"under {_MEGABYTES:,} MB, without the models": peak < _MEGABYTES})


@main.command()
@report_files
@click.option("--count", default=3000, show_default=True)
@click.option("--repeats", default=3, show_default=True)
def cost(files: tuple[str, ...], count: int, repeats: int) -> None:
    """Time `pathcoder patients` against `pathcoder code`, by turns, on the files' reports."""
    random = Random(0)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "reports.jsonl")
        with path.open("w", encoding="utf-8") as file:
            for each in islice(endless_reports(files), count):
                number, date = _filing(random, count)
                print(json.dumps({"id": each.id, "text": each.text, "mrn": number, "collection_date": date}), file=file)
        commands = [partial(run_command, name, path, "--format", "naaccr") for name in ("code", "patients")]
        code, patients = map(min, zip(*([seconds(each) for each in commands] for _ in range(repeats)), strict=True))
    print(f"{count:,} reports: code {code:.1f} s, patients {patients:.1f} s, {patients / code:.2f} times")
    conclude({f"patients takes at most {_COST} times as long as code": patients <= _COST * code})


def _filing(random: Random, count: int) -> tuple[str, str]:
    """A record number and a date. A patient's reports lie all over the input."""
    date = datetime.date(2024, 1, 1) + datetime.timedelta(random.randrange(400))
    return str(1 + random.randrange(max(count // _REPORTS_A_PATIENT, 1))), date.isoformat()


def _results(count: int) -> Iterator[Result]:
    random = Random(0)
    findings = {name: Finding(value=value) for name, value in _FINDINGS.items()}
    for place in range(count):
        number, date = _filing(random, count)
        cancer = _CANCERS[int(number) % len(_CANCERS)] if random.random() < 0.8 else random.choice(_CANCERS)
        site, histology = (
            Coding(candidates=[Candidate(code=code, name="The code's name")], evidence=Evidence(text="its evidence"))
            for code in cancer
        )
        patient = Patient(number, last_name="LASTNAME", birth_date="19500203", facility="GENERAL", sex="F")
        yield (
            Record(f"S{place}", f"Report {place}.", patient=patient, collection_date=date),
            CodeReportResponse(
                tumors=[Tumor(site=site, histology=histology, findings=findings, reportable="yes")],
                case_finding="reportable",
                procedure=random.choice(["biopsy", "resection"]),
            ),
        )


if __name__ == "__main__":
    main()
