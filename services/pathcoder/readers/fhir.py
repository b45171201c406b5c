"""FHIR R4: each DiagnosticReport is one record. References are looked up in the input, and never fetched."""

from collections.abc import Callable, Iterator
from functools import partial

from pathcoder.readers import sections
from pathcoder.readers.assembly import Assembly
from pathcoder.readers.documents import Extracted, extract, extract_base64
from pathcoder.readers.fhir_elements import MALFORMED, identifier, listed, string, wording
from pathcoder.readers.fhir_patient import patient_of
from pathcoder.readers.links import Resource
from pathcoder.readers.record import CANCELLED, CORRECTED, PRELIMINARY, Patient, Record, UnreadableError
from pathcoder.readers.sections import Entry
from pathcoder.readers.source import Options, Source

Lookup = Callable[[str], Resource | None]

_WITHDRAWN = ("cancelled", "entered-in-error")
_UNFINISHED = ("registered", "partial", "preliminary")
_STATUSES = dict.fromkeys(_WITHDRAWN, CANCELLED) | dict.fromkeys(("amended", "corrected", "appended"), CORRECTED)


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
        id = identifier(report, "ACSN", "FILL") or identifier(report) or string(report.get("id")) or place
        reader = _ReportReader(report, lookup, options)
        id = identifier(report, "ACSN") or reader.accession() or id
        text, doubts = reader.text()
        return Record(
            id,
            text,
            place=place,
            doubts=doubts,
            patient=reader.patient(),
            collection_date=reader.collected(),
            status=_STATUSES.get(string(report.get("status")), ""),
            issued=string(report.get("issued") or report.get("meta", {}).get("lastUpdated")),
        )
    except UnreadableError as error:
        return Record.unreadable(place, error, id)
    except MALFORMED:
        return Record.unreadable(place, "is not a valid R4 DiagnosticReport: an element has the wrong type", id)


class _ReportReader:
    def __init__(self, report: Resource, lookup: Lookup, options: Options) -> None:
        self._report, self._lookup, self._options = report, lookup, options
        self._contained = {f"#{each.get('id')}": each for each in listed(report, "contained")}
        found = (self._resolve(string(each.get("reference"))) for each in listed(report, "specimen"))
        self._specimens = list(filter(None, found))
        self._assembly = Assembly()
        self._seen: set[str] = set()

    def text(self) -> Extracted:
        report, assembly = self._report, self._assembly
        if report.get("status") in _UNFINISHED:
            assembly.doubts.add(PRELIMINARY)
        for form in listed(report, "presentedForm"):
            self._attach(form)
        for reference in listed(report, "result"):
            self._observe(reference)
        narrative = report.get("text", {})
        # A generated narrative only restates the other elements.
        is_restated = narrative.get("status") == "generated" and (assembly.documents or assembly.entries)
        if narrative.get("div") and narrative.get("status") != "empty" and not is_restated:
            markup = narrative["div"].encode(errors="replace")
            assembly.attach(partial(extract, markup, "text/html", Options()), optional=True)
        conclusions = [string(report.get("conclusion")), *map(wording, listed(report, "conclusionCode"))]
        if not assembly.documents and (assembly.entries or any(conclusions)):
            assembly.entries[:0] = self._sites()
        summaries = (Entry(each, sections.DIAGNOSIS) for each in dict.fromkeys(conclusions))
        return assembly.finish(*summaries, cancelled=report.get("status") in _WITHDRAWN)

    def accession(self) -> str:
        numbers = (string(each.get("accessionIdentifier", {}).get("value")) for each in self._specimens)
        return next(filter(None, numbers), "")

    def collected(self) -> str:
        collections = [each.get("collection", {}) for each in self._specimens]
        dates = [self._report.get("effectiveDateTime"), self._report.get("effectivePeriod", {}).get("start")]
        return string(next(filter(None, [*dates, *(each.get("collectedDateTime") for each in collections)]), ""))

    def patient(self) -> Patient:
        subject = self._report.get("subject", {})
        reference = string(subject.get("reference"))
        patient = self._resolve(reference) or {"identifier": subject.get("identifier", [])}
        return patient_of(patient, reference)

    def _resolve(self, reference: str) -> Resource | None:
        return self._contained.get(reference) if reference[:1] in ("#", "") else self._lookup(reference)

    def _attach(self, attachment: Resource) -> None:
        holder = attachment if attachment.get("data") else self._resolve(string(attachment.get("url"))) or {}
        media_type = string(holder.get("contentType"))
        if holder.get("data"):
            self._assembly.attach(partial(extract_base64, string(holder["data"]), media_type, self._options))
        else:
            self._assembly.points_elsewhere = True

    def _observe(self, reference: Resource) -> None:
        name = string(reference.get("reference"))
        if name in self._seen:
            return
        self._seen.add(name)
        observation = self._resolve(name)
        if observation is None:
            self._assembly.points_elsewhere = True
        elif observation.get("status") not in _WITHDRAWN:
            for each in (observation, *listed(observation, "component")):
                code = each.get("code", {})
                codes = [string(coding.get("code")) for coding in listed(code, "coding")]
                if value := _value(each):
                    self._assembly.add(*sections.entries(codes, wording(code), value))
            if site := wording(observation.get("bodySite", {})):
                self._assembly.add(Entry(site, question="Site"))
            for note in listed(observation, "note"):
                self._assembly.add(Entry(string(note.get("text")), sections.COMMENT))
            for member in listed(observation, "hasMember"):
                self._observe(member)

    def _sites(self) -> list[Entry]:
        if any(each.section in (sections.SPECIMEN, sections.WHOLE) for each in self._assembly.entries):
            return []
        sites = (wording(each.get("collection", {}).get("bodySite", {})) for each in self._specimens)
        return [Entry(site, sections.SPECIMEN) for site in dict.fromkeys(sites)]


def _value(observation: Resource) -> str:
    if "valueBoolean" in observation:
        return "yes" if observation["valueBoolean"] else "no"
    if quantity := observation.get("valueQuantity"):
        return "{}{} {}".format(*(string(quantity.get(each)) for each in ("comparator", "value", "unit"))).strip()
    plain = observation.get("valueString") or observation.get("valueInteger")
    return string(plain) or wording(observation.get("valueCodeableConcept", {}))
