"""Dates as HL7, FHIR and databases spell them."""

import datetime
import re

_DATE = re.compile(r"(\d{4})(?:-?(\d\d)(?:-?(\d\d)(?:[T ]?\d\d[\d:.+Z-]*)?)?)?", re.ASCII)


def date_parts(text: str) -> list[str]:
    """The year, month and day, as far as they are given. Empty for an ambiguous spelling, such as 01/02/2024."""
    match = _DATE.fullmatch(text.strip())
    if not match:
        return []
    try:
        datetime.date(*(int(each or 1) for each in match.groups()))
    except ValueError:
        return []
    return [each for each in match.groups() if each]
