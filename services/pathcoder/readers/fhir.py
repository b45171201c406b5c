"""FHIR R4: each DiagnosticReport is one record. References are looked up in the input, and never fetched."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from pathcoder.readers import sections
from pathcoder.readers.assembly import Assembly
from pathcoder.readers.documents import Extracted, extract, extract_base64
from pathcoder.readers.links import Resource
from pathcoder.readers.record import PRELIMINARY, Patient, Record, UnreadableError
from pathcoder.readers.sections import Entry
from pathcoder.readers.source import Options, Source

Lookup = Callable[[str], Resource | None]

_WITHDRAWN = ("cancelled", "entered-in-error")
_UNFINISHED = ("registered", "partial", "preliminary")
# What a resource with an element of the wrong JSON type raises.
_MALFORMED = (AttributeError, KeyError, TypeError, RecursionError)


def fhir_records(resource: Resource, place: str, source: Source) -> Iterator[Record]:
    kind = resource["resourceType"]
    if kind == "DiagnosticReport":
        yield _record(resource, place, lambda name: source.links.get(source.name, _relative(name)), source.options)
    elif kind == "Bundle":
        yield from _bundle_records(resource, place, source)
    elif kind in ("DocumentReference", "Composition"):
        yield Record.unreadable(place, f"is a FHIR {kind}; reports are read from DiagnosticReport")
    else:
        source.links.add(source.name, resource)


def _bundle_records(bundle: Resource, place: str, source: Source) -> Iterator[Record]:
    entries = bundle.get("entry")
    resources: dict[int, Resource | None] = {}
    by_name = {}
    for number, entry in enumerate(entries if isinstance(entries, list) else (), 1):
        # An entry that only asks or answers has no resource.
        resource = entry.get("resource", {"resourceType": ""}) if isinstance(entry, dict) else None
        resources[number] = resource if isinstance(resource, dict) and "resourceType" in resource else None
        if isinstance(resource, dict):
            by_name[f"{resource.get('resourceType')}/{resource.get('id')}"] = resource
            by_name[str(entry.get("fullUrl"))] = resource
    has_reports = False
    for number, resource in resources.items():
        its_place = f"{place} entry {number}"
        if resource is None:
            yield Record.unreadable(its_place, "is not a FHIR resource")
        elif resource["resourceType"] == "Bundle":
            has_reports = True
            yield from _bundle_records(resource, its_place, source)
        elif resource["resourceType"] == "DiagnosticReport":
            has_reports = True
            yield _record(
                resource, its_place, lambda name: by_name.get(name) or by_name.get(_relative(name)), source.options
            )
    if not has_reports:
        yield Record.unreadable(place, "is a FHIR Bundle with no DiagnosticReport")


def _relative(reference: str) -> str:
    return "/".join(reference.partition("/_history/")[0].split("/")[-2:])


def _record(report: Resource, place: str, lookup: Lookup, options: Options) -> Record:
    id = place
    try:
        id = _identifier(report, "ACSN", "FILL") or _identifier(report) or _string(report.get("id")) or place
        if report.get("status") in _WITHDRAWN:
            raise UnreadableError(f"is a report that was withdrawn ({report['status']})")
        reader = _ReportReader(report, lookup, options)
        text, doubts = reader.text()
        collected = _string(report.get("effectiveDateTime") or report.get("effectivePeriod", {}).get("start"))
        return Record(id, text, place=place, doubts=doubts, patient=reader.patient(), collection_date=collected)
    except UnreadableError as error:
        return Record.unreadable(place, error, id)
    except _MALFORMED:
        return Record.unreadable(place, "is not a valid R4 DiagnosticReport: an element has the wrong type", id)


class _ReportReader:
    def __init__(self, report: Resource, lookup: Lookup, options: Options) -> None:
        self._report, self._lookup, self._options = report, lookup, options
        self._contained = {f"#{each.get('id')}": each for each in _list(report, "contained")}
        self._assembly = Assembly()
        self._seen: set[str] = set()

    def text(self) -> Extracted:
        report, assembly = self._report, self._assembly
        if report.get("status") in _UNFINISHED:
            assembly.doubts.add(PRELIMINARY)
        for form in _list(report, "presentedForm"):
            self._attach(form)
        for reference in _list(report, "result"):
            self._observe(reference)
        narrative = report.get("text", {})
        # A generated narrative only restates the other elements.
        is_restated = narrative.get("status") == "generated" and (assembly.documents or assembly.entries)
        if narrative.get("div") and narrative.get("status") != "empty" and not is_restated:
            markup = narrative["div"].encode(errors="replace")
            assembly.attach(partial(extract, markup, "text/html", Options()), optional=True)
        conclusions = [_string(report.get("conclusion")), *map(_wording, _list(report, "conclusionCode"))]
        if not assembly.documents and (assembly.entries or any(conclusions)):
            assembly.entries[:0] = self._specimens()
        return assembly.finish(*(Entry(each, sections.DIAGNOSIS) for each in dict.fromkeys(conclusions)))

    def patient(self) -> Patient:
        subject = self._report.get("subject", {})
        reference = _string(subject.get("reference"))
        patient = self._resolve(reference) or {"identifier": subject.get("identifier", [])}
        names = sorted(_list(patient, "name"), key=lambda name: name.get("use") != "official") or [{}]
        numbers = _list(patient, "identifier")
        social: Resource = next((each for each in numbers if _string(each.get("system")).endswith("/us-ssn")), {})
        untyped = {"identifier": [each for each in numbers if each is not social and "type" not in each]}
        return Patient(
            record_number=_identifier(patient, "MR") or _identifier(untyped),
            social_security_number=_identifier(patient, "SS") or _string(social.get("value")),
            last_name=_string(names[0].get("family")),
            first_name=_string(next(iter(_list(names[0], "given")), "")),
            birth_date=_string(patient.get("birthDate")),
            # The others mean nothing outside their own resource or Bundle.
            reference="" if reference.startswith(("#", "urn:")) else reference,
        )

    def _resolve(self, reference: str) -> Resource | None:
        return self._contained.get(reference) if reference[:1] in ("#", "") else self._lookup(reference)

    def _attach(self, attachment: Resource) -> None:
        holder = attachment if attachment.get("data") else self._resolve(_string(attachment.get("url"))) or {}
        media_type = _string(holder.get("contentType"))
        if holder.get("data"):
            self._assembly.attach(partial(extract_base64, _string(holder["data"]), media_type, self._options))
        else:
            self._assembly.points_elsewhere = True

    def _observe(self, reference: Resource) -> None:
        name = _string(reference.get("reference"))
        if name in self._seen:
            return
        self._seen.add(name)
        observation = self._resolve(name)
        if observation is None:
            self._assembly.points_elsewhere = True
        elif observation.get("status") not in _WITHDRAWN:
            for each in (observation, *_list(observation, "component")):
                code = each.get("code", {})
                codes = [_string(coding.get("code")) for coding in _list(code, "coding")]
                if value := _value(each):
                    self._assembly.add(*sections.entries(codes, _wording(code), value))
            if site := _wording(observation.get("bodySite", {})):
                self._assembly.add(Entry(site, question="Site"))
            for note in _list(observation, "note"):
                self._assembly.add(Entry(_string(note.get("text")), sections.COMMENT))
            for member in _list(observation, "hasMember"):
                self._observe(member)

    def _specimens(self) -> list[Entry]:
        if any(each.section in (sections.SPECIMEN, sections.WHOLE) for each in self._assembly.entries):
            return []
        found = (self._resolve(_string(each.get("reference"))) for each in _list(self._report, "specimen"))
        sites = (_wording(each.get("collection", {}).get("bodySite", {})) for each in found if each)
        return [Entry(site, sections.SPECIMEN) for site in dict.fromkeys(sites)]


def _list(resource: Resource, name: str) -> list[Any]:
    value = resource.get(name) or []
    return value if isinstance(value, list) else [value]


def _string(value: object) -> str:
    """Numbers were parsed as their own spelling."""
    if not isinstance(value, str | None):
        raise TypeError
    return value or ""


def _identifier(resource: Resource, *types: str) -> str:
    for each in _list(resource, "identifier"):
        codes = {coding.get("code") for coding in _list(each.get("type", {}), "coding")}
        if each.get("value") and (not types or codes.intersection(types)):
            return _string(each["value"])
    return ""


def _wording(concept: Resource) -> str:
    displays = (coding.get("display") for coding in _list(concept, "coding"))
    return _string(concept.get("text") or next(filter(None, displays), ""))


def _value(observation: Resource) -> str:
    if "valueBoolean" in observation:
        return "yes" if observation["valueBoolean"] else "no"
    if quantity := observation.get("valueQuantity"):
        return "{}{} {}".format(*(_string(quantity.get(each)) for each in ("comparator", "value", "unit"))).strip()
    plain = observation.get("valueString") or observation.get("valueInteger")
    return _string(plain) or _wording(observation.get("valueCodeableConcept", {}))
