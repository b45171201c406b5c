"""Labels that say what a report's page states, with the evidence. training/pages/README.md has their format."""

import gzip
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pathcoder.errors import InputError
from pathcoder.findings.declaration import DECLARATIONS
from pathcoder.readers import read
from pathcoder.reports.layout import without_furniture
from pathcoder_training.findings.tallies import Tally, with_tallies
from pathcoder_training.reports.example import Example, Tumor
from pathcoder_training.reports.stamps import stamp_edits

_VERDICTS = {"not_reportable": "benign", "known_cancer": "known_cancer", "unsure": "doubtful"}
_FAULTS = (KeyError, TypeError, ValueError, AttributeError)


def _is_page_file(path: Path) -> bool:
    try:
        first = next(_rows(path))
        return isinstance(first["tumors"], list) and "site" not in first
    except (*_FAULTS, OSError, EOFError, StopIteration):
        return False


def read_pages(paths: Sequence[Path]) -> list[Example]:
    """The page labels among `paths`, if any. A row without a text takes that of its id in the other files."""
    labels = [path for path in paths if _is_page_file(path)]
    texts = {each.id: each.text for each in read(*(path for path in paths if path not in labels))} if labels else {}
    return [page for path in labels for page in _pages(path, texts)]


def _pages(path: Path, texts: Mapping[str, str]) -> list[Example]:
    examples: list[Example] = []
    try:
        for row in _rows(path):
            if not (text := row.get("text") or texts.get(row["id"])):
                raise InputError(f"{path} row {len(examples) + 1} has no text, and no report with its id was given")
            examples.append(_example(row, text))
    except _FAULTS:
        raise InputError(f"{path} row {len(examples) + 1} is not in the format of page labels") from None
    return examples


def as_read(example: Example) -> Example:
    """As training must see it: without the stamps that give the answer away, and without what serving blanks."""
    example = example.edited(stamp_edits(example.text), keep_inside=False)
    return replace(example, text=without_furniture(example.text))


def _rows(path: Path) -> Iterator[Any]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as lines:
        yield from (json.loads(line) for line in lines if line.strip())


def _example(row: Mapping[str, Any], text: str) -> Example:
    tumors = [_tumor(each, text) for each in row["tumors"]]
    verdict = "tumor" if tumors else _VERDICTS.get(row.get("case_finding", "not_reportable"))
    if not row.get("readable", True) or row.get("tumors_unsure"):
        verdict, tumors = None if tumors or row.get("tumors_unsure") else "no_diagnosis", []
    procedure = (row["procedure"] or "") if "procedure" in row else None
    return Example(text, verdict, tumors, id=row["id"], procedure=procedure, case_finding=row.get("case_finding", ""))


def _tumor(labels: Mapping[str, Any], text: str) -> Tumor:
    stated = {name: DECLARATIONS[name].spelled(str(value)) for name, value in labels.get("findings", {}).items()}
    if None in stated.values():
        raise ValueError
    known = DECLARATIONS.keys() - labels.get("unsure", ()) if "findings" in labels else ()
    values = {name: stated.get(name) or "" for name in DECLARATIONS if name in known}
    evidence: dict[str, Sequence[tuple[int, int]]] = {name: [] for name, value in values.items() if not value}
    evidence |= {name: [(start, end) for start, end in spans] for name, spans in labels.get("evidence", {}).items()}
    tallies = [Tally(*each) for each in labels.get("node_parts", ())]
    if tallies:
        evidence |= {"nodes_positive": [], "nodes_examined": []}
    sites, histologies = tuple(labels["site"]), tuple(labels["histology"])
    side = labels.get("laterality") or ""
    tumor = Tumor(sites, histologies, side, evidence.get("histology", ()), evidence, values, proved=True)
    return with_tallies(tumor, text, "nodes", tallies) if tallies else tumor
