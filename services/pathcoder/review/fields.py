"""The findings that the form has for a tumour: its side, and each declaration that applies to its codes."""

from pathcoder import registry
from pathcoder.findings.declaration import DECLARATIONS, Declaration
from pathcoder.registry.tumor import LATERALITIES

_SIDE = Declaration("laterality", "Side", "category", (), (), (), values=dict.fromkeys(LATERALITIES, ()))
FIELDS = {_SIDE.name: _SIDE, **DECLARATIONS}


def applies(name: str, site: str, histology: str) -> bool:
    if name == _SIDE.name:
        return bool(site) and registry.is_paired(site)
    return name in FIELDS and FIELDS[name].applies_to(site, histology)


def label(name: str) -> str:
    """A stored result may have a finding that is not declared here."""
    return FIELDS[name].label if name in FIELDS else name


def expected(field: Declaration) -> str:
    """What may be typed, worded to follow "must be"."""
    if field.is_stage:
        return f"a category such as {field.kind}1a"
    if field.values:
        return f"one of {', '.join(field.values)}"
    least, most = field.bounds
    return f"a {'' if field.unit else 'whole '}number from {least:g} to {most:g} {field.unit}".strip()
