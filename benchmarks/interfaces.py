"""Times each interface on one input and on many, and sets the cost of each further input beside the library's.

Start-up shows in the time for one input, and is left out of that cost. Each time is the least of its repeats.
"""

import tempfile
from collections.abc import Callable
from contextlib import closing
from itertools import islice
from pathlib import Path

import click

import pathcoder
from benchmarks import jobs
from benchmarks.jobs import Bench, Job, Jobs
from benchmarks.review_jobs import review
from benchmarks.timing import seconds
from benchmarks.training_jobs import training
from benchmarks.workload import endless_reports, endless_synopses, report_files, spread
from pathcoder import Record
from pathcoder.store.answer import Kind

_GROUPS: dict[str, Callable[[Bench], Jobs]] = {
    each.__name__: each for each in (jobs.library, jobs.gateway, jobs.inputs, jobs.outputs, review, jobs.ray, training)
}
_GAPS_SHOWN = 8


@click.command(help=__doc__)
@report_files
@click.option("--only", multiple=True, type=click.Choice(list(_GROUPS)), help="Time this group. It can be repeated.")
@click.option("--matching", default="", help="Time only the rows whose name has this text.")
@click.option("--count", default=200, show_default=True, type=click.IntRange(2), help="The usual large input.")
@click.option("--repeats", default=2, show_default=True, type=click.IntRange(1))
def main(files: tuple[str, ...], only: tuple[str, ...], matching: str, count: int, repeats: int) -> None:
    table = _Table(files, count, repeats)
    with pathcoder.load() as local, tempfile.TemporaryDirectory() as scratch:
        bench = Bench(local, Path(scratch))
        for job in jobs.baselines(bench):
            table.add(job)
        for name in only or _GROUPS:
            # This stops the group's servers, even if a job fails.
            with closing(_GROUPS[name](bench)) as group:
                for job in group:
                    if matching in job.name:
                        table.add(job)
    print("\nThe largest gaps:")
    for name, gap in sorted(table.gaps.items(), key=lambda each: -each[1])[:_GAPS_SHOWN]:
        print(f"{gap:8.2f}  {name}")


class _Table:
    """Prints a row for each job. The first of each kind is what the others are compared with."""

    def __init__(self, files: tuple[str, ...], count: int, repeats: int) -> None:
        self._count, self._repeats = count, repeats
        self._pools: dict[Kind, list[Record]] = {
            "report": list(islice(endless_reports(files), 8 * count)),
            "synopsis": list(islice(endless_synopses(), count)),
        }
        self._baselines: dict[Kind, float] = {}
        self.gaps: dict[str, float] = {}
        print(f"{'':42}{'one, ms':>10}{'many':>7}{'ms':>10}{'each further, ms':>18}{'times library':>15}")

    def add(self, job: Job) -> None:
        count = max(round(self._count * job.scale), 2)
        # The first call of a kind loads what it needs, so the small input is always run again.
        one, many = (
            self._seconds(job, 1, max(self._repeats, 2)),
            self._seconds(job, count, 1 if job.once else self._repeats),
        )
        further = (many - one) / (count - 1)
        self.gaps[job.name] = gap = further / self._baselines.setdefault(job.kind, further)
        print(
            f"{job.name:42}{one * 1e3:10,.1f}{count:7,}{many * 1e3:10,.0f}{further * 1e3:18.2f}{gap:15.2f}", flush=True
        )

    def _seconds(self, job: Job, count: int, repeats: int) -> float:
        return min(seconds(job.prepare(spread(self._pools[job.kind], count))) for _ in range(repeats))


if __name__ == "__main__":
    main()
