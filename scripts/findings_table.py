"""Rewrites the table of docs/findings.md from the declarations."""

import re
from pathlib import Path

from pathcoder.findings.declaration import DECLARATIONS, Declaration


def table() -> str:
    rows = [
        f"| `{name}` | {each.label} | {_values(each)} | {_cancers(each)} | {each.combine} |"
        for name, each in DECLARATIONS.items()
    ]
    return "\n".join(
        ["| Finding | Meaning | Values | Given for | Of several |", "| --- | --- | --- | --- | --- |", *rows]
    )


def _values(declaration: Declaration) -> str:
    if declaration.bounds:
        return f"{declaration.bounds[0]} to {declaration.bounds[1]} {declaration.unit}".strip()
    return ", ".join(f"`{each}`" for each in declaration.values) or f"A category of {declaration.kind}"


def _cancers(declaration: Declaration) -> str:
    only = " with ".join(", ".join(each) for each in (declaration.sites, declaration.histologies) if each) or "All"
    return f"{only} but {', '.join(declaration.never)}" if declaration.never else only


if __name__ == "__main__":
    page = Path(__file__).parent.parent / "docs/findings.md"
    text = re.sub(r"\| Finding \| Meaning.*?(?=\n\n)", table(), page.read_text("utf-8"), count=1, flags=re.DOTALL)
    page.write_text(text, "utf-8")
