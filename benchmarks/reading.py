"""How long reading takes beside coding, for each format: python -m benchmarks.reading [FILE...]"""

import tempfile
import time
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import click

import pathcoder
from benchmarks.workload import conclude, endless_reports, report_files
from benchmarks.wrappers import WRAPPERS

_TARGET_SHARE = 0.1


@click.command()
@report_files
@click.option("--count", default=300, show_default=True, help="How many reports.")
def main(files: tuple[str, ...], count: int) -> None:
    reports = [(each.id, each.text) for each in islice(endless_reports(files), count)]
    with pathcoder.load(workers=1) as client:
        client.code(reports[0][1])
        coding = _seconds(client.code_many(text for _, text in reports))
    print(f"{'coding':20}{coding / count * 1000:8.3f} ms a report")
    checks = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, wrap in WRAPPERS.items():
            path = Path(folder, name)
            path.write_bytes(wrap(reports))
            # This pass also imports the format's library.
            all_read = sum(not each.error for each in pathcoder.read(path)) == count
            reading = _seconds(pathcoder.read(path))
            print(f"{name:20}{reading / count * 1000:8.3f} ms a report{reading / coding:8.1%} of coding")
            checks[f"{name} is read whole, in under a tenth of coding"] = all_read and reading < _TARGET_SHARE * coding
    conclude(checks)


def _seconds(work: Iterable[object]) -> float:
    """Processor time, which other programs disturb less than the clock."""
    start = time.process_time()
    for _ in work:
        pass
    return time.process_time() - start


if __name__ == "__main__":
    main()
