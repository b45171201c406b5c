"""How long the term screen takes beside coding: python -m benchmarks.screening [FILE...]"""

from itertools import islice

import click

import pathcoder
from benchmarks.timing import drain, seconds
from benchmarks.workload import conclude, endless_reports, report_files
from pathcoder.reports.case_finding import Opinion, find_case

_TARGET_SHARE = 0.05


@click.command()
@report_files
@click.option("--count", default=300, show_default=True, help="How many reports.")
def main(files: tuple[str, ...], count: int) -> None:
    texts = [each.text for each in islice(endless_reports(files), count)]
    with pathcoder.load(workers=1) as client:
        client.code(texts[0])
        coding = seconds(lambda: drain(client.code_many(texts)))
    # A benign verdict is the costly case, since every term must then be explained.
    screening = seconds(lambda: [find_case(text, Opinion(benign=1)) for text in texts])
    print(f"{screening / sum(map(len, texts)) * 1e6:.3f} ms for 1,000 characters, {screening / coding:.1%} of coding")
    conclude({"screening takes under a twentieth of coding": screening < _TARGET_SHARE * coding})


if __name__ == "__main__":
    main()
