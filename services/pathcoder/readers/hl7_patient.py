"""The patient of an HL7 v2 message, from its PID segment."""

import re

from pathcoder.readers.hl7_syntax import MAX_PARTS, Message, Segment
from pathcoder.readers.record import Patient

# HL7 table 0203, in order of preference.
_RECORD_NUMBERS = ("MR", "MRN", "PI", "PT", "")
_SOCIAL = ("SS", "SSN")
_CDC_CODE = re.compile(r"\d{4}-\d")


def patient_of(message: Message, pid: Segment) -> Patient:
    numbers: dict[str, str] = {}
    for each in filter(message.part, pid[3].split(message.repetition, MAX_PARTS)):
        is_social = message.part(each, 4).upper() in (*_SOCIAL, "SSA", "USSSA")
        numbers.setdefault("SS" if is_social else message.part(each, 5).upper(), each)
    number, social = (
        next((numbers[kind] for kind in kinds if kind in numbers), "") for kinds in (_RECORD_NUMBERS, _SOCIAL)
    )
    assigners = (_designator(message, number, 4), _designator(message, number, 6))
    return Patient(
        record_number=message.part(number),
        social_security_number=message.part(social) or message.part(pid[19]),
        last_name=message.part(pid[5]),
        first_name=message.part(pid[5], 2),
        birth_date=message.part(pid[7]),
        facility=next(filter(None, assigners), message.part(message.segments[0][4]))
        or message.part(message.segments[0][4], 2),
        sex=message.part(pid[8]),
        race=_categories(message, pid[10]),
        hispanic_origin=_categories(message, pid[22]),
        street=message.part(pid[11]),
        city=message.part(pid[11], 3),
        state=message.part(pid[11], 4),
        postal_code=message.part(pid[11], 5),
        country=message.part(pid[11], 6),
    )


def _designator(message: Message, value: str, number: int) -> str:
    """An organisation's name, or else its universal id."""
    component = [*value.split(message.component, number), *[""] * number][number - 1]
    return next(filter(None, map(message.part, component.split(message.subcomponent)[:2])), "")


def _categories(message: Message, value: str) -> str:
    found = []
    for each in value.split(message.repetition, MAX_PARTS):
        code, wording, other_code = (message.part(each, number) for number in (1, 2, 4))
        found.append(next(filter(_CDC_CODE.fullmatch, (code, other_code)), wording or code))
    return ";".join(filter(None, found))
