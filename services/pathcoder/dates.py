"""Dates as HL7, FHIR and databases spell them."""

import datetime
import re

_DATE = re.compile(r"((?:18|19|20)\d\d)(?:-?(\d\d)(?:-?(\d\d)(?:[T ]?(\d\d[\d:.+Z-]*)|([+-]\d{4}))?)?)?", re.ASCII)


def iso_date(text: str) -> str:
    """2025-01-06, 2025-01 or 2025. Empty for an ambiguous spelling, such as 01/02/2024."""
    match = _DATE.fullmatch(text.strip())
    if not match:
        return ""
    parts = match.groups()[:3]
    try:
        datetime.date(*(int(each or 1) for each in parts))
    except ValueError:
        return ""
    return "-".join(filter(None, parts))


def iso_instant(text: str) -> str:
    """A time in a spelling that sorts: in UTC where it names a zone, and only the date where it has no hour."""
    date = iso_date(text)
    match = _DATE.fullmatch(text.strip())
    if not (date and match and match[4]):
        return date
    try:
        instant = datetime.datetime.fromisoformat(f"{date}T{match[4]}")
    except ValueError:
        return date
    return (instant.replace(tzinfo=None) - (instant.utcoffset() or datetime.timedelta())).isoformat()
