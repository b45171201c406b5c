"""FHIR R4: each DiagnosticReport is one record. References are looked up in the input, and never fetched."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial

from pathcoder.readers import sections
from pathcoder.readers.assembly import Assembly
from pathcoder.readers.documents import decoded_base64, extract
from pathcoder.readers.fhir_elements import MALFORMED, identifier, listed, quantity, string, wording
from pathcoder.readers.fhir_patient import patient_of
from pathcoder.readers.leftovers import diagnostic_words, might_be_report, strings_in
from pathcoder.readers.links import Resource
from pathcoder.readers.record import (
    CANCELLED,
    CORRECTED,
    PRELIMINARY,
    UNREAD,
    Extracted,
    Patient,
    Record,
    UnreadableError,
)
from pathcoder.readers.sections import Entry
from pathcoder.readers.source import Options, Source

Lookup = Callable[[str], Resource | None]

_WITHDRAWN = ("cancelled", "entered-in-error")
_HAS_CONTENT = re.compile(r">\s*+[^<\s]|<img|^[^<]")
_DOCUMENTS = ("DocumentReference", "Composition")
# The elements of a report or an observation that are read, or that say who, when and what was asked for.
_UNDERSTOOD = """resourceType id meta identifier basedOn partOf status category code subject encounter performer
    resultsInterpreter specimen result conclusion presentedForm contained note hasMember component bodySite method
    device referenceRange valueString valueMarkdown valueCodeableConcept valueAttachment interpretation"""
_UNFINISHED = ("registered", "partial", "preliminary")
_STATUSES = dict.fromkeys(_WITHDRAWN, CANCELLED) | dict.fromkeys(("amended", "corrected", "appended"), CORRECTED)


def fhir_records(resource: Resource, place: str, source: Source) -> Iterator[Record]:
    kind = resource["resourceType"]
    if kind == "DiagnosticReport":
        yield _record(resource, place, lambda name: source.links.get(source.name, _relative(name)), source.options)
    elif kind == "Bundle":
        yield from _bundle_records(resource, place, source)
    elif kind in _DOCUMENTS:
        yield _not_a_report(resource, place)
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
    strays = _strays(resources, by_name)
    words_of: dict[str, set[str]] = {}
    for stray in strays.values():
        words_of.setdefault(_subject(stray), set()).update(_words_in(stray))
    has_reports = False
    subjects = {
        "",
        *(_subject(each) for each in resources.values() if each and each["resourceType"] == "DiagnosticReport"),
    }
    for number, resource in resources.items():
        its_place = f"{place} entry {number}"
        if resource is None:
            yield Record.unreadable(its_place, "is not a FHIR resource")
        elif resource["resourceType"] == "Bundle":
            has_reports = True
            yield from _bundle_records(resource, its_place, source)
        elif resource["resourceType"] == "DiagnosticReport":
            has_reports = True
            beside = [words_of.get(each, set()) for each in {_subject(resource), ""}]
            yield _record(resource, its_place, partial(_named, by_name), source.options, beside)
        elif number in strays and (
            resource["resourceType"] == "DocumentReference" or _subject(resource) not in subjects
        ):
            yield _not_a_report(resource, its_place)
    if not has_reports:
        yield Record.unreadable(place, "is a FHIR Bundle with no DiagnosticReport")


def _strays(resources: dict[int, Resource | None], by_name: dict[str, Resource]) -> dict[int, Resource]:
    """The entries that may hold report text, and that no report would lead to."""
    links = [each.get(name) for each in filter(None, resources.values()) for name in ("result", "hasMember")]
    linked = {id(_named(by_name, name)) for name in strings_in(links)}
    return {
        number: each
        for number, each in resources.items()
        if each
        and (
            each["resourceType"] == "DocumentReference"
            or (each["resourceType"] in ("Composition", "Observation") and id(each) not in linked and _words_in(each))
        )
    }


def _named(by_name: dict[str, Resource], name: str) -> Resource | None:
    return by_name.get(name) or by_name.get(_relative(name))


def _subject(resource: Resource) -> str:
    subject = resource.get("subject")
    return _relative(str(subject.get("reference", ""))) if isinstance(subject, dict) else ""


def _words_in(resource: Resource, without: Collection[str] = ("code", "category", "meta", "type")) -> set[str]:
    """Its diagnostic words, apart from those of addresses on the web and of encoded data."""
    texts = strings_in([value for name, value in resource.items() if name not in without])
    return {
        word for text in texts if " " in text or (text.isalpha() and len(text) < 40) for word in diagnostic_words(text)
    }


def _not_a_report(resource: Resource, place: str) -> Record:
    return Record.unreadable(place, f"is a FHIR {resource['resourceType']}; reports are read from DiagnosticReport")


def _relative(reference: str) -> str:
    return "/".join(reference.partition("/_history/")[0].split("/")[-2:])


def _record(report: Resource, place: str, lookup: Lookup, options: Options, beside: Sequence[set[str]] = ()) -> Record:
    """`beside` has the diagnostic words of its Bundle's other entries, which it should account for."""
    id = place
    try:
        id = identifier(report, "ACSN", "FILL") or identifier(report) or string(report.get("id")) or place
        reader = _ReportReader(report, lookup, options)
        id = identifier(report, "ACSN") or reader.accession() or id
        text, doubts = reader.text(beside)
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
        # The diagnostic words of what was passed over.
        self._passed: set[str] = set()

    def text(self, beside: Sequence[set[str]]) -> Extracted:
        report, assembly = self._report, self._assembly
        if report.get("status") in _UNFINISHED:
            assembly.doubts.add(PRELIMINARY)
        for form in listed(report, "presentedForm"):
            self._attach(form)
        # Each form is the whole report, so one is enough.
        assembly.points_elsewhere &= not assembly.documents
        for reference in listed(report, "result"):
            self._observe(reference)
        narrative = report.get("text", {})
        # A generated narrative only restates the other elements.
        is_restated = narrative.get("status") == "generated" and (assembly.documents or assembly.entries)
        if narrative.get("status") != "empty" and not is_restated:
            self._narrate(report)
            report = {name: value for name, value in report.items() if name != "text"}
        self._take_notes(report)
        assembly.points_elsewhere |= bool(report.get("media") or report.get("composition"))
        for name, each in self._contained.items():
            if name not in self._seen and each.get("resourceType") in ("Observation", *_DOCUMENTS):
                self._passed |= _words_in(each)
                assembly.points_elsewhere |= each["resourceType"] == "DocumentReference"
        conclusions = [string(report.get("conclusion")), *map(wording, listed(report, "conclusionCode"))]
        if not all(conclusions[1:]) and not (conclusions[0] or assembly.documents):
            assembly.doubts.add(UNREAD)
        if not assembly.documents and (assembly.entries or any(conclusions)):
            assembly.entries[:0] = self._sites()
        summaries = (Entry(each, sections.DIAGNOSIS) for each in dict.fromkeys(conclusions))
        found = assembly.finish(*summaries, cancelled=report.get("status") in _WITHDRAWN)
        if any([self._passed, *beside]):
            # A narrative also names what was asked for, and why.
            said = diagnostic_words(found.text) | _words_in({"code": report.get("code")}, ())
            if not all(each <= said for each in [self._passed, *beside]):
                return Extracted.joined([found, Extracted("", (UNREAD,))])
        return found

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
            self._assembly.attach(lambda: extract(decoded_base64(string(holder["data"])), media_type, self._options))
        else:
            self._assembly.points_elsewhere = True

    def _narrate(self, resource: Resource) -> None:
        markup = string(resource.get("text", {}).get("div"))
        if _HAS_CONTENT.search(markup):
            self._assembly.attach(
                partial(extract, markup.encode(errors="replace"), "text/html", Options()), "its narrative"
            )

    def _take_notes(self, resource: Resource) -> None:
        for note in listed(resource, "note"):
            self._assembly.add(Entry(string(note.get("text")), sections.COMMENT))
        self._passed |= _words_in(resource, _UNDERSTOOD.split())
        extensions = strings_in(resource.get("extension"))
        self._assembly.doubts.update([UNREAD] * any(" " in each and might_be_report(each) for each in extensions))

    def _observe(self, reference: Resource) -> None:
        name = string(reference.get("reference"))
        if name in self._seen:
            return
        self._seen.add(name)
        observation = self._resolve(name)
        if observation is None:
            self._assembly.points_elsewhere = True
        elif observation.get("status") not in _WITHDRAWN:
            self._assembly.doubts.update([PRELIMINARY] * (observation.get("status") == "preliminary"))
            before = len(self._assembly.entries)
            for each in (observation, *listed(observation, "component")):
                code = each.get("code", {})
                codes = [string(coding.get("code")) for coding in listed(code, "coding")]
                if value := _value(each):
                    self._assembly.add(*sections.entries(codes, wording(code), value))
                if (concept := each.get("valueCodeableConcept")) and not wording(concept):
                    self._assembly.doubts.add(UNREAD)
                if "valueAttachment" in each:
                    self._attach(each["valueAttachment"])
            if len(self._assembly.entries) == before and not observation.get("hasMember"):
                self._narrate(observation)
            if site := wording(observation.get("bodySite", {})):
                self._assembly.add(Entry(site, question="Site"))
            self._take_notes(observation)
            for member in listed(observation, "hasMember"):
                self._observe(member)

    def _sites(self) -> list[Entry]:
        if any(each.section in (sections.SPECIMEN, sections.WHOLE) for each in self._assembly.entries):
            return []
        sites = (wording(each.get("collection", {}).get("bodySite", {})) for each in self._specimens)
        return [Entry(site, sections.SPECIMEN) for site in dict.fromkeys(sites)]


def _value(observation: Resource) -> str:
    """With its interpretation, which may be all that it has."""
    if "valueBoolean" in observation:
        value = "yes" if observation["valueBoolean"] else "no"
    elif amount := observation.get("valueQuantity"):
        value = quantity(amount)
    elif span := observation.get("valueRange"):
        value = " to ".join(quantity(span[each]) for each in ("low", "high") if each in span)
    elif ratio := observation.get("valueRatio"):
        value = "/".join(quantity(ratio.get(each, {})) for each in ("numerator", "denominator"))
    else:
        plain = observation.get("valueString") or observation.get("valueMarkdown") or observation.get("valueInteger")
        value = string(plain) or wording(observation.get("valueCodeableConcept", {}))
    meanings = [
        each for each in map(wording, listed(observation, "interpretation")) if each.lower() not in value.lower()
    ]
    return f"{value} ({', '.join(meanings)})" if value and meanings else value or ", ".join(meanings)
