"""Writes results, one module a format."""

from pathcoder.writers.jsonl import write_jsonl
from pathcoder.writers.results import Writer
from pathcoder.writers.table import write_table

WRITERS: dict[str, Writer] = {"table": write_table, "jsonl": write_jsonl}
