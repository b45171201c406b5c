"""A progress bar on standard error, by the bytes of input that have been read."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple


class Progress(NamedTuple):
    on_bytes: Callable[[int], object] | None = None
    on_results: Callable[[int], object] = lambda count: None


@contextmanager
def progress_bar(files: Iterable[str]) -> Iterator[Progress]:
    from rich import console, progress

    total: int | None = 0
    for path in map(Path, files):
        # A pipe's length is unknown.
        total = total + path.stat().st_size if total is not None and path.is_file() else None
    columns = (
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        "{task.description}",
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(
        *columns, console=console.Console(stderr=True), transient=True, redirect_stdout=False, refresh_per_second=4
    ) as bar:
        task = bar.add_task("", total=total)
        yield Progress(
            lambda count: bar.advance(task, count), lambda count: bar.update(task, description=f"{count:,} done")
        )
