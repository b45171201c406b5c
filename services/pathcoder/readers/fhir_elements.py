"""FHIR's common data types. An element of the wrong JSON type raises one of MALFORMED."""

from typing import Any

from pathcoder.readers.links import Resource

MALFORMED = (AttributeError, KeyError, TypeError, RecursionError)


def listed(resource: Resource, name: str) -> list[Any]:
    value = resource.get(name) or []
    return value if isinstance(value, list) else [value]


def string(value: object) -> str:
    """Numbers were parsed as their own spelling."""
    if not isinstance(value, str | None):
        raise TypeError
    return value or ""


def types_of(identifier: Resource) -> set[str]:
    return {string(coding.get("code")) for coding in listed(identifier.get("type", {}), "coding")}


def identifier(resource: Resource, *types: str) -> str:
    for each in listed(resource, "identifier"):
        if each.get("value") and (not types or types_of(each).intersection(types)):
            return string(each["value"])
    return ""


def quantity(amount: Resource) -> str:
    number, unit = (
        string(amount.get("comparator")) + string(amount.get("value")),
        amount.get("unit") or amount.get("code"),
    )
    return f"{number} {string(unit)}".strip()


def wording(concept: Resource) -> str:
    displays = (coding.get("display") for coding in listed(concept, "coding"))
    return string(concept.get("text") or next(filter(None, displays), ""))
