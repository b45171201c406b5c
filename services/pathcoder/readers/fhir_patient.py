"""A FHIR Patient, with US Core's extensions for race and ethnicity."""

import re

from pathcoder.readers.fhir_elements import listed, string, types_of, wording
from pathcoder.readers.links import Resource
from pathcoder.readers.record import Patient

_SOCIAL = re.compile(r"(?<![a-z])ssn?(?![a-z])|social.?security|2\.16\.840\.1\.113883\.4\.1$", re.IGNORECASE)
_SOCIAL_SHAPE = re.compile(r"\d{3}-\d\d-\d{4}")
_RECORD_NUMBER = re.compile(r"\bmrn?\b|medical record", re.IGNORECASE)


def patient_of(patient: Resource, reference: str) -> Patient:
    names = sorted(listed(patient, "name"), key=lambda name: name.get("use") != "official") or [{}]
    addresses = sorted(listed(patient, "address"), key=lambda each: each.get("use", "home") != "home") or [{}]
    numbers = [each for each in listed(patient, "identifier") if each.get("value")]
    social = [each for each in numbers if _is_social(each)]
    others = [each for each in numbers if not _is_social(each)]
    number: Resource = [*filter(_is_record_number, others), *(each for each in others if "type" not in each), {}][0]
    return Patient(
        record_number=string(number.get("value")),
        social_security_number=string(social[0]["value"]) if social else "",
        last_name=string(names[0].get("family")),
        first_name=string(next(iter(listed(names[0], "given")), "")),
        birth_date=string(patient.get("birthDate")),
        # The others mean nothing outside their own resource or Bundle.
        reference="" if reference.startswith(("#", "urn:")) else reference,
        facility=string(number.get("assigner", {}).get("display") or number.get("system")),
        sex=string(patient.get("gender")),
        race=_categories(patient, "us-core-race"),
        hispanic_origin=_categories(patient, "us-core-ethnicity"),
        street=string(next(iter(listed(addresses[0], "line")), "")),
        city=string(addresses[0].get("city")),
        state=string(addresses[0].get("state")),
        postal_code=string(addresses[0].get("postalCode")),
        country=string(addresses[0].get("country")),
    )


def _is_record_number(number: Resource) -> bool:
    return any(map(_RECORD_NUMBER.search, [*types_of(number), wording(number.get("type", {}))]))


def _is_social(number: Resource) -> bool:
    signs = [*types_of(number), wording(number.get("type", {})), string(number.get("system"))]
    # Some hospitals write their own numbers in this shape.
    has_shape = _SOCIAL_SHAPE.fullmatch(string(number["value"])) and not _is_record_number(number)
    return bool(has_shape) or any(map(_SOCIAL.search, signs))


def _categories(patient: Resource, name: str) -> str:
    extensions = (each for each in listed(patient, "extension") if string(each.get("url")).endswith(name))
    parts = [part for each in extensions for part in listed(each, "extension")]
    codes = [string(each["valueCoding"].get("code")) for each in parts if "valueCoding" in each]
    return ";".join(filter(None, codes or [string(each.get("valueString")) for each in parts]))
