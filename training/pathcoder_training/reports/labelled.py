"""Reads labelled reports."""

import gzip
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from pathcoder.reports.flow import FINDINGS


@dataclass(frozen=True)
class LabelledReport:
    id: str
    text: str
    # As in "C34.1" and "8140/3". Both are empty for a report with no tumour.
    site: str
    histology: str
    # Those of FINDINGS that are known.
    findings: dict[str, str] = field(default_factory=dict)


def read_labelled(paths: Iterable[Path]) -> list[LabelledReport]:
    reports = []
    for path in paths:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
            for row in map(json.loads, lines):
                findings = {name: str(row[name]) for name in FINDINGS if row.get(name) is not None}
                reports.append(LabelledReport(row["id"], row["text"], row["site"], row["histology"], findings))
    return reports
