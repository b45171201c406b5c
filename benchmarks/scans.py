"""Whether reports keep their codes when they are faxed: python -m benchmarks.scans FILE [--count 100]"""

import os
import tempfile
from dataclasses import replace
from pathlib import Path
from random import Random

import click

import pathcoder
from benchmarks.faxes import fax
from benchmarks.workload import conclude
from pathcoder.readers.record import POOR_SCAN
from pathcoder.v1.gateway_pb2 import CodeReportResponse

_TARGET_SHARE = 0.95


@click.command()
@click.argument("file", type=click.Path(exists=True))
@click.option("--count", default=100, show_default=True, help="How many reports, drawn at random.")
def main(file: str, count: int) -> None:
    """FILE holds reports of cancers. Each is coded as it is, and as a noisy, skewed fax of 200 dpi."""
    random = Random(0)
    reports = [each for each in pathcoder.read(file) if each.text]
    reports = random.sample(reports, min(count, len(reports)))
    scans, pages, seconds = [], 0, 0.0
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "fax.tif")
        for report in reports:
            content, page_count = fax(report.text, random)
            path.write_bytes(content)
            start = _processor_seconds()
            scans += [replace(each, id=report.id) for each in pathcoder.read(path)]
            seconds += _processor_seconds() - start
            pages += page_count
    with pathcoder.load(workers=1) as client:
        pairs = list(zip(client.code_many(reports), client.code_many(scans), strict=True))
    changed = [(typed, faxed) for typed, faxed in pairs if _codes(typed) != _codes(faxed)]
    for typed, faxed in changed:
        print(f"{typed.id}: {_codes(typed)} became {_codes(faxed)}{', to review' * faxed.needs_review}")
    kept = 1 - len(changed) / len(pairs)
    lost = sum(_is_screened_out(faxed) and not _is_screened_out(typed) for typed, faxed in pairs)
    print(f"{len(pairs)} reports, {pages} pages, {seconds / pages:.2f} s of processor time a page")
    print(
        f"site and histology kept: {kept:.3f}; changed unreviewed: {sum(not each.needs_review for _, each in changed)}"
    )
    print(
        f"poor scans: {sum(POOR_SCAN in each.doubts for each in scans)}; failed: {sum(not each.text for each in scans)}"
    )
    conclude(
        {f"{_TARGET_SHARE} keep their site and histology": kept >= _TARGET_SHARE, "no cancer is screened out": not lost}
    )


def _codes(response: CodeReportResponse) -> str:
    """Of the main tumour."""
    axes = (axis for each in response.tumors[:1] for axis in (each.site, each.histology))
    return " ".join(axis.candidates[0].code for axis in axes) or "no tumour"


def _is_screened_out(response: CodeReportResponse) -> bool:
    return response.case_finding == "not_reportable"


def _processor_seconds() -> float:
    """With Tesseract's."""
    return sum(os.times()[:4])


if __name__ == "__main__":
    main()
