"""Compile the registry's tables of schemas and of leukaemias and lymphomas from SEER's published data."""

import csv
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import click

TABLES = Path(__file__).parent.parent / "services/pathcoder/registry/tables"

_HEADER = "# Made by scripts/compile_registry.py, in the notation of registry/codes.py.\n"
_RELATIONS = {"same_primary": "same_primary", "transforms_to": "transform_to", "transforms_from": "transform_from"}
_CODED_COLUMNS = {"site", "hist", "behavior", "year_dx"}


def _ranges(numbers: Iterable[int]) -> Iterator[str]:
    for _, run in groupby(enumerate(sorted(set(numbers))), lambda each: each[1] - each[0]):
        first, *rest = (number for _, number in run)
        yield f"{first}-{rest[-1]}" if rest else str(first)


def _hematopoietic(folder: Path) -> str:
    lines = [_HEADER + "# For each histology: in which of its years it has the relation to which others."]
    for relation, file in _RELATIONS.items():
        related: dict[str, dict[tuple[str, str], list[int]]] = defaultdict(lambda: defaultdict(list))
        with (folder / f"hematopoietic_{file}.csv").open(encoding="utf-8", newline="") as source:
            for code, valid_from, valid_to, first, last, other in list(csv.reader(source))[1:]:
                first, last = first or valid_from, last or valid_to
                # A code that was retired before a relation began has no year with it.
                if not last or first <= last:
                    related[code][f"{first}-{last}" if first or last else "", other[-1]].append(int(other[:4]))
        lines.append(f"\n[{relation}]")
        for code, entries in sorted(related.items()):
            texts = [
                " ".join([years, *(f"{each}/{behavior}" for each in _ranges(others))]).strip()
                for (years, behavior), others in sorted(entries.items())
            ]
            lines.append(f'"{code}" = {json.dumps(texts)}')
    return "\n".join(lines) + "\n"


def _words(cell: str) -> list[str]:
    return [] if cell == "*" else re.findall(r"[^\s,]+", cell)


def _selection(table: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Each way into a schema: codes, and the values that it asks of sex or of a discriminator."""
    columns = [each["key"] for each in table["definition"] if each["type"] == "INPUT"]
    for cells in table["rows"]:
        row = {column: _words(cell) for column, cell in zip(columns, cells, strict=False)}
        behaviors = [f"/{each}" for each in row.get("behavior", [])] or [""]
        histologies = [each + behavior for each in row["hist"] for behavior in behaviors]
        years = [each.replace("-9998", "-") for each in row.get("year_dx", []) if each != "9999"]
        asked = {column: values for column, values in row.items() if values and column not in _CODED_COLUMNS}
        yield {"covers": " ".join([*row["site"], *histologies, *years]), **asked}


def _schemas(archive: ZipFile) -> dict[str, Any]:
    def table(name: str) -> Any:
        return json.loads(archive.read(f"tables/{name}.json"))

    schemas = {}
    code_lists: dict[str, int] = {}
    for name in sorted(each for each in archive.namelist() if re.fullmatch(r"schemas/.+\.json", each)):
        schema = json.loads(archive.read(name))
        items = {}
        for each in schema["inputs"]:
            if specific := next((mark for mark in each.get("metadata", []) if mark["name"] == "SSDI"), None):
                rows = table(each["table"])["rows"] if "table" in each else []
                codes = " ".join(word for row in rows for word in _words(row[0]))
                listed = code_lists.setdefault(codes, len(code_lists))
                items[each["naaccr_xml_id"]] = [listed, specific.get("start"), specific.get("end")]
        (schema_id,) = (each["default"] for each in schema["outputs"] if each["key"] == "naaccr_schema_id")
        selection = list(_selection(table(schema["schema_selection_table"])))
        schemas[schema_id] = {"name": schema["id"], "selection": selection, "items": items}
    return {"code_lists": list(code_lists), "schemas": dict(sorted(schemas.items()))}


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(folder: Path) -> None:
    (TABLES / "hematopoietic.toml").write_text(_hematopoietic(folder), encoding="utf-8")
    with ZipFile(max(folder.glob("eod_public-*.zip"))) as archive:
        compiled = json.dumps(_schemas(archive), separators=(",", ":"))
    # A line for each schema, so that a new edition shows as a readable change.
    (TABLES / "schemas.json").write_text(re.sub(r'(?="\d{5}":\{)', "\n", compiled) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
