"""Reads the terminology tables: UTF-8, tab-separated, one header line, no quoting."""

import csv
from pathlib import Path

from pathcoder.errors import InputError


def read_table(folder: Path, name: str) -> list[dict[str, str]]:
    path = folder / f"{name}.tsv"
    if not path.is_file():
        raise InputError(f"the terminology table {path} is missing")
    with path.open(encoding="utf-8-sig", newline="") as rows:
        return list(csv.DictReader(rows, delimiter="\t", quoting=csv.QUOTE_NONE))
