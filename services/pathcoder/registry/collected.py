"""Whether a registry collects a tumour, by the rules of the year of its diagnosis."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from pathcoder.errors import InputError
from pathcoder.registry.codes import Codes
from pathcoder.registry.sites import CENTRAL_NERVOUS_SYSTEM
from pathcoder.registry.tables import read_table
from pathcoder.registry.tumor import Tumor

_MAX_FILE_BYTES = 100_000
_COLUMN_NAMES = {"site", "histology", "years"}


class Reportability(NamedTuple):
    reportable: bool
    # The code that the diagnosis has in its year, which is not always the one given.
    histology: str
    rule: str


def reportable(tumor: Tumor, also: Sequence[Codes] = ()) -> bool:
    """Whether SEER collects the tumour, or `also` has it: a registry's own list, from `read_reportable_codes`."""
    return reportability(tumor, also).reportable


def reportability(tumor: Tumor, also: Sequence[Codes] = ()) -> Reportability:
    seer = _by_seer(tumor.site, tumor.histology, tumor.year)
    if not seer.reportable:
        for codes in also:
            if tumor in codes or replace(tumor, histology=seer.histology) in codes:
                return Reportability(True, seer.histology, f"The registry's own list: {codes.text}")
    return seer


def read_reportable_codes(path: str | Path) -> tuple[Codes, ...]:
    """What a registry collects beyond SEER's list. A line has sites, histologies and perhaps years: `C53 8077/2`."""
    try:
        with Path(path).open("rb") as file:
            content = file.read(_MAX_FILE_BYTES + 1)
        if len(content) > _MAX_FILE_BYTES:
            raise InputError(f"{path} is larger than the {_MAX_FILE_BYTES:,} bytes that a list of codes may have.")
        lines = content.decode("utf-8-sig").splitlines()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    listed = []
    for number, line in enumerate(lines, 1):
        words = re.findall(r'[^\s,;"]+', line.partition("#")[0])
        if not {word.lower() for word in words} <= _COLUMN_NAMES:
            try:
                listed.append(_own(" ".join(words).upper()))
            except InputError as error:
                raise InputError(f"{path}, line {number}: {error}") from None
    return tuple(listed)


def _own(text: str) -> Codes:
    codes = Codes(text)
    # A line of sites or years alone would take in every benign lesion.
    if not codes.names_histologies:
        raise InputError("Each line needs a histology, such as 8077/2, or a behaviour, such as /1.")
    return codes


@lru_cache(maxsize=4096)
def _by_seer(site: str, histology: str, year: int) -> Reportability:
    recoded, malignant, rules = _rules()
    tumor = Tumor(site, histology, date=f"{year:04}")
    if any(tumor in codes for codes in malignant):
        tumor = replace(tumor, histology=f"{tumor.morphology}/3")
    tumor = replace(tumor, histology=next((code for codes, code in recoded if tumor in codes), tumor.histology))
    rule, collected = next((rule, collected) for codes, rule, collected in rules if tumor in codes)
    note = "" if tumor.histology == histology else f" ({histology} is {tumor.histology} in {year})"
    return Reportability(collected, tumor.histology, rule + note)


@cache
def _rules() -> tuple[list[tuple[Codes, str]], list[Codes], list[tuple[Codes, str, bool]]]:
    table = read_table("reportability")
    names = {"central_nervous_system": CENTRAL_NERVOUS_SYSTEM.text}
    return (
        [(Codes(codes), code) for codes, code in table["recoded"].items()],
        [Codes(codes) for codes in table["malignant"]],
        [(Codes(each["covers"], names), each["rule"], each["reportable"]) for each in table["rules"]],
    )
