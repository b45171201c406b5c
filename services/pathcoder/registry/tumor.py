"""A tumour as a registry knows it: site, histology, side and date of diagnosis."""

import datetime
import re
from calendar import monthrange
from dataclasses import dataclass, field
from functools import lru_cache

from pathcoder.errors import InputError

UNKNOWN_PRIMARY = "C80.9"
# The Solid Tumor Rules and the staging schemas begin with this year of diagnosis.
FIRST_YEAR = 2018
LATERALITIES = ("left", "right", "bilateral", "midline")

_SITE = re.compile(r"C([0-7]\d|80)\.?(\d)", re.ASCII)
_HISTOLOGY = re.compile(r"([89]\d{3})/?([012369])", re.ASCII)
_DATE = re.compile(r"(\d{4})(?:-(\d\d)(?:-(\d\d)(?:[T ].*)?)?)?", re.ASCII)

Days = tuple[datetime.date, datetime.date]


@dataclass(frozen=True, slots=True)
class Tumor:
    """`date` is "2021-06-10", "2021-06" or "2021". Without one, today's rules apply."""

    site: str
    histology: str
    laterality: str | None = None
    date: str | None = None
    # The first and the last day that `date` may stand for.
    days: Days | None = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        laterality = (self.laterality or "").strip().lower() or None
        if laterality and laterality not in LATERALITIES:
            raise InputError(f"A laterality is one of {', '.join(LATERALITIES)}, or None.")
        date = str(self.date or "").strip() or None
        object.__setattr__(self, "site", site_code(self.site))
        object.__setattr__(self, "histology", histology_code(self.histology))
        object.__setattr__(self, "laterality", laterality)
        object.__setattr__(self, "days", _days(date) if date else None)
        object.__setattr__(self, "date", date and date[:10])

    @property
    def organ(self) -> str:
        return self.site[:3]

    @property
    def morphology(self) -> int:
        return int(self.histology[:4])

    @property
    def behavior(self) -> int:
        return int(self.histology[-1])

    @property
    def year(self) -> int:
        """The year whose rules apply."""
        return (self.days[0] if self.days else datetime.date.today()).year


@lru_cache(maxsize=4096)
def site_code(text: str) -> str:
    if not (found := _SITE.fullmatch(str(text).strip().upper())):
        raise InputError("A site is an ICD-O-3 topography code, such as C34.1.")
    return f"C{found[1]}.{found[2]}"


@lru_cache(maxsize=4096)
def histology_code(text: str) -> str:
    if not (found := _HISTOLOGY.fullmatch(str(text).strip())):
        raise InputError("A histology is an ICD-O-3 morphology code with its behaviour, such as 8070/3.")
    return f"{found[1]}/{found[2]}"


def _days(date: str) -> Days:
    try:
        if found := _DATE.fullmatch(date):
            year, month, day = found.groups()
            first = datetime.date(int(year), int(month or 1), int(day or 1))
            if day:
                return first, first
            last_month = int(month or 12)
            return first, datetime.date(first.year, last_month, monthrange(first.year, last_month)[1])
    except ValueError:
        pass
    raise InputError("A date of diagnosis is a day, month or year of the calendar: 2021-06-10, 2021-06 or 2021.")
