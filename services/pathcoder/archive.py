"""Codes an archive of JSON Lines or Parquet with Ray Data, through the same pipeline as `pathcoder code`."""

import json
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import ray.data
from ray.data.block import BlockAccessor

from pathcoder.api import load
from pathcoder.errors import InputError
from pathcoder.readers import Record, read
from pathcoder.readers.columns import row_record
from pathcoder.readers.files import walk
from pathcoder.readers.source import Options
from pathcoder.registry import Codes
from pathcoder.writers.jsonl import as_json
from pathcoder.writers.results import outcome

SUCCESS = "_SUCCESS"
# All that decides a result. The patient's identifiers stay out of the object store.
_CODED_FIELDS = ("id", "text", "error", "doubts", "status", "collection_date")
_BATCH_ROWS = 64
# A few hundred reports: what a coder takes at a time, and what is done again if it dies.
_BLOCK_BYTES = 1 << 20
_ROWS_PER_FILE = 10_000


def code_archive(
    paths: Sequence[str],
    output: Path,
    options: Options,
    models: Path | None = None,
    workers: int | None = None,
    reportable_codes: Sequence[Codes] = (),
) -> Counter[str]:
    """Write JSON Lines files into the folder `output`, in no order, and count the outcomes.

    Ray must be running, and every node must see the inputs, `output` and `models` at the same paths.
    """
    # Spark and Hadoop leave markers whose names start with an underscore.
    files = [Path(each).absolute() for each in walk(paths) if each in paths or not Path(each).name.startswith("_")]
    if not files:
        raise InputError("the input holds no files")
    ray.data.DataContext.get_current().target_max_block_size = _BLOCK_BYTES
    listing = ray.data.from_items([{"path": str(each)} for each in files], override_num_blocks=len(files))
    # Reading and writing are light, so they reserve no core, and every core can code.
    records = listing.map_batches(
        partial(_read_files, options=options),
        compute=ray.data.TaskPoolStrategy(size=max(2, int(ray.cluster_resources()["CPU"]) // 8)),
        batch_size=None,
        batch_format="pyarrow",
        num_cpus=0,
    )
    results = records.map_batches(
        _Coder,
        fn_constructor_args=[models and models.absolute(), reportable_codes],
        compute=ray.data.ActorPoolStrategy(min_size=1, max_size=workers),
        batch_size=None,
        batch_format="pyarrow",
        num_cpus=1,
    )
    sink = _Sink(output.absolute())
    results.write_datasink(sink, ray_remote_args={"num_cpus": 0})
    (output / SUCCESS).touch()
    return sink.tally


def _read_files(listing: pa.Table, options: Options) -> Iterator[pa.Table]:
    for path in listing["path"].to_pylist():
        records = (
            _parquet_records(path, options) if path.lower().endswith(".parquet") else read(path, **asdict(options))
        )
        while batch := list(islice(records, _BATCH_ROWS)):
            rows = ({name: getattr(each, name) for name in _CODED_FIELDS} for each in batch)
            yield pa.table({"record": list(map(json.dumps, rows))})


def _parquet_records(path: str, options: Options) -> Iterator[Record]:
    count = 0
    try:
        with Path(path).open("rb") as file:
            for batch in pq.ParquetFile(file).iter_batches(_BATCH_ROWS):
                for row in batch.to_pylist():
                    count += 1
                    spelled = {name: None if value is None else _text(value) for name, value in row.items()}
                    yield row_record(spelled, f"{path}:{count}", options)
    except (OSError, ValueError, pa.ArrowException):
        yield Record.unreadable(path, f"is missing or is damaged Parquet; {count:,} rows were read")


def _text(value: object) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


class _Coder:
    def __init__(self, models: Path | None, reportable_codes: Sequence[Codes]) -> None:
        os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
        self._code = partial(load(models, workers=1).code_many, reportable_codes=reportable_codes)

    def __call__(self, batch: pa.Table) -> pa.Table:
        rows = map(json.loads, batch["record"].to_pylist())
        responses = list(self._code(Record(**row | {"doubts": tuple(row["doubts"])}) for row in rows))
        return pa.table(
            {"line": [json.dumps(as_json(each)) for each in responses], "outcome": list(map(outcome, responses))}
        )


class _Sink(ray.data.Datasink[Counter[str]]):
    """A task that is run again replaces its own file, so no row is doubled."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.tally: Counter[str] = Counter()

    @property
    def min_rows_per_write(self) -> int:
        return _ROWS_PER_FILE

    def write(self, blocks: Iterable[Any], ctx: Any) -> Counter[str]:
        tally: Counter[str] = Counter()
        name = f"part-{ctx.task_idx:06}.jsonl"
        draft = self._folder / f".{name}"
        with draft.open("w", encoding="utf-8") as file:
            for block in blocks:
                for row in BlockAccessor.for_block(block).to_arrow().to_pylist():
                    file.write(row["line"] + "\n")
                    tally[row["outcome"]] += 1
        draft.replace(self._folder / name)
        return tally

    def on_write_complete(self, write_result: Any) -> None:
        self.tally = sum(write_result.write_returns, Counter())
