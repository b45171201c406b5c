"""Reads labelled reports from JSON Lines, CSV, TSV, xlsx or a review database, with codes as registries spell them."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pathcoder.errors import InputError
from pathcoder.findings.declaration import DECLARATIONS
from pathcoder.readers import Record, read
from pathcoder.readers.columns import key, row_record
from pathcoder.readers.source import Options
from pathcoder.reports.flow import FINDINGS
from pathcoder.review.export import TUMORS, training_rows
from pathcoder.store.answer import AXES
from pathcoder.store.database import Database, is_sqlite
from pathcoder.store.store import Store

# Spelled as `key` gives them, in order of preference.
_SITE_COLUMNS = "site primarysite sitecode primarysitecode topography topographycode icdo3site icdo3topography"
_HISTOLOGY_COLUMNS = """histology histologictypeicdo3 histologycode histologictype morphology morphologycode
    icdo3histology icdo3morphology histologybehavior"""
_BEHAVIOR_COLUMNS = "behavior behaviour behaviorcodeicdo3 behaviorcode behaviourcode"

# A name may follow a code, and a spreadsheet or data frame may have made 8140 into 8140.0.
_SITE = re.compile(r"C?([0-7]\d|80)[.,]?(\d)(?:\s.*)?", re.IGNORECASE | re.DOTALL | re.ASCII)
_HISTOLOGY = re.compile(
    r"M?-?([89]\d{3})(?: ?/? ?(\d))?(?:[.,]0+|\s+[^\d/\s].*)?", re.IGNORECASE | re.DOTALL | re.ASCII
)
_BEHAVIOR = re.compile(r"/?(\d)(?:[.,]0+|\s.*)?", re.DOTALL | re.ASCII)
# What Excel makes of 8140/3 when it is typed into a cell.
_HISTOLOGY_AS_DATE = re.compile(r"([89]\d{3})-0([1236])-01")
# Registries record a metastasis (6), or a tumour that may be one (9), as malignant.
_BEHAVIORS = {"0": "0", "1": "1", "2": "2", "3": "3", "6": "3", "9": "3"}
_NO_VALUE = {"", "-", "na", "n/a", "none", "null", "nan"}

# A finding in any spelling but its declaration's is taken as not known. NAACCR's digits for grade and receptors are
# among those, since their meaning depends on the site and the year.
_SIDES = {"right": "right", "r": "right", "1": "right", "left": "left", "l": "left", "2": "left"}
_SIDES |= {"bilateral": "bilateral", "4": "bilateral"}
# From 90 on, NAACCR's node counts are codes such as "none examined".
_NODE_CODES = {"90", "95", "96", "97", "98", "99"}
_FAULTS_SHOWN = 10


@dataclass(frozen=True)
class ReviewedTumor:
    """Coded from this very text, so its codes are taken as they are."""

    site: str
    histology: str
    findings: dict[str, str]
    # The phrases for "site" and "histology", where the reviewer marked or confirmed them.
    evidence: dict[str, tuple[int, int]]


@dataclass(frozen=True)
class LabelledReport:
    id: str
    text: str
    # As in "C34.1" and "8140/3". Both are empty for a report with no tumour.
    site: str
    histology: str
    # Those of FINDINGS that are known.
    findings: dict[str, str] = field(default_factory=dict)
    # Every tumour of a report from the review page, the main one first.
    reviewed: tuple[ReviewedTumor, ...] = ()


def read_labelled(
    paths: Iterable[Path],
    *,
    encoding: str | None = None,
    text_columns: Sequence[str] = (),
    id_column: str | None = None,
) -> list[LabelledReport]:
    """Raises InputError, naming the first bad rows, rather than train on less than was given."""
    reports, faults = [], []
    for record in _records(paths, encoding=encoding, text_columns=text_columns, id_column=id_column):
        try:
            reports.append(_labelled(record))
        except InputError as error:
            faults.append(record.error or f"{record.place} {error}")
    if faults:
        more = [f"and {len(faults) - _FAULTS_SHOWN:,} more"] * (len(faults) > _FAULTS_SHOWN)
        raise InputError("\n  ".join(["the labelled reports cannot be used:", *faults[:_FAULTS_SHOWN], *more]))
    return reports


def _records(paths: Iterable[Path], **options: Any) -> Iterator[Record]:
    for path in map(Path, paths):
        if is_sqlite(path):
            for number, row in enumerate(training_rows(Store(Database(path)), "report"), 1):
                yield row_record(row, f"{path} case {number}", Options())
        else:
            yield from read(path, **options)


def _labelled(record: Record) -> LabelledReport:
    site, histology = _cell(record.fields, _SITE_COLUMNS), _cell(record.fields, _HISTOLOGY_COLUMNS)
    if site is None or histology is None:
        raise InputError("has no `site` or no `histology` column; leave both cells empty for a report with no tumour")
    if bool(site) != bool(histology):
        raise InputError("has only one of site and histology; leave both empty for a report with no tumour")
    if site:
        site, histology = _site(site), _histology(histology, _cell(record.fields, _BEHAVIOR_COLUMNS) or "")
    reviewed = _reviewed(record)
    if reviewed and (reviewed[0].site, reviewed[0].histology) != (site, histology):
        raise InputError(f"has other codes than the first of its `{TUMORS}`; correct it on the review page")
    return LabelledReport(record.id, record.text, site, histology, _findings(record.fields), reviewed)


def _reviewed(record: Record) -> tuple[ReviewedTumor, ...]:
    try:
        tumors = tuple(
            ReviewedTumor(
                _site(each["site"]),
                _histology(each["histology"], ""),
                _findings({key(name): value for name, value in each["findings"].items()}),
                dict(_phrases(record.text, each["evidence"])),
            )
            for each in json.loads(_cell(record.fields, key(TUMORS)) or "[]")
        )
    except (AttributeError, KeyError, TypeError, ValueError, OverflowError, RecursionError):
        raise InputError(f"has `{TUMORS}` that are not as the review page writes them") from None
    return tumors


def _phrases(text: str, evidence: Mapping[str, Any]) -> Iterator[tuple[str, tuple[int, int]]]:
    """The text may have been edited since, as by de-identification. So each phrase is found again, or dropped."""
    for axis in filter(evidence.__contains__, AXES):
        start, phrase = int(evidence[axis]["start"]), evidence[axis]["text"]
        places = {text.find(phrase, start), text.rfind(phrase, 0, start + len(phrase))} - {-1}
        if phrase and places:
            _, nearest = min((abs(place - start), place) for place in places)
            yield axis, (nearest, nearest + len(phrase))


def _findings(fields: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name in FINDINGS if (value := _finding(fields, name))}


def _cell(fields: Mapping[str, str], columns: str) -> str | None:
    value = next((fields[name].strip() for name in columns.split() if name in fields), None)
    return "" if value and value.lower() in _NO_VALUE else value


def _site(cell: str) -> str:
    if not (match := _SITE.fullmatch(cell)):
        raise InputError("has a site that is not spelled as C34.1 or C341")
    return f"C{match[1]}.{match[2]}"


def _histology(cell: str, behavior_cell: str) -> str:
    if not (match := _HISTOLOGY.fullmatch(cell) or _HISTOLOGY_AS_DATE.fullmatch(cell)):
        raise InputError(
            "has a histology that is not spelled as 8140/3, 81403 or 8140; a spreadsheet may have made it a date"
        )
    apart = _BEHAVIOR.fullmatch(behavior_cell)
    behaviors = {_BEHAVIORS.get(each) for each in (match[2], apart[1] if apart else behavior_cell) if each}
    if not behaviors:
        raise InputError("has a histology with no behaviour; write 8140/3, or add a `behavior` column")
    if None in behaviors or len(behaviors) > 1:
        raise InputError("has a behaviour that is not 0, 1, 2 or 3, or two that differ")
    return f"{match[1]}/{behaviors.pop()}"


def _finding(fields: Mapping[str, str], name: str) -> str:
    value = (_cell(fields, key(name)) or "").removesuffix(".0")
    if name not in DECLARATIONS:
        return _SIDES.get(value.lower(), "")
    if not value:
        value = (_cell(fields, " ".join(DECLARATIONS[name].columns)) or "").removesuffix(".0")
        value = "" if value in _NODE_CODES else value
    return DECLARATIONS[name].spelled(value) or ""
