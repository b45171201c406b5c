"""Writes a structured report as a plain one, under the headings that the model knows."""

import re
from collections.abc import Iterable
from typing import NamedTuple

DIAGNOSIS = "FINAL DIAGNOSIS"
HISTORY = "CLINICAL HISTORY"
SPECIMEN = "SPECIMEN"
GROSS = "GROSS DESCRIPTION"
MICROSCOPIC = "MICROSCOPIC DESCRIPTION"
COMMENT = "COMMENT"
ADDENDUM = "ADDENDUM"
# The whole report, which has headings of its own.
WHOLE = "WHOLE"
_ANSWERS = "SYNOPTIC REPORT"
# A tumour that only these sections name was not diagnosed by this report.
_BACKGROUND = (HISTORY, SPECIMEN, GROSS, COMMENT)

_BY_LOINC = {
    "22637-3": DIAGNOSIS,
    "22636-5": HISTORY,
    "22633-2": SPECIMEN,
    "22634-0": GROSS,
    "22635-7": MICROSCOPIC,
    "22638-1": COMMENT,
    "22639-9": ADDENDUM,
    "35265-8": ADDENDUM,
    **dict.fromkeys(("33746-9", "11526-1", "11529-5", "60567-5"), WHOLE),
}
TEMPLATE_NAME = "60572-5"
_TEMPLATE_SOURCE_AND_VERSION = {"60573-3", "60574-1"}
_WHOLE_LABEL = re.compile(
    r"(?:(?:surgical |full )?(?:path(?:ology)? )?(?:report|result|text|narrative|study) ?){1,3}|display format in \w+"
)
_PART_LABEL = re.compile(r"\s*(?:(?:part|specimen)\b|\(?\w{1,2}[.):]\s)", re.IGNORECASE)


class Entry(NamedTuple):
    """A piece of a section, or an answer to a question. With neither, a line among the answers."""

    text: str
    section: str = ""
    question: str = ""
    # The specimen part that it is about, if the sender numbers them.
    part: str = ""


def entries(codes: Iterable[str], label: str, text: str, part: str = "") -> list[Entry]:
    """What an HL7 or FHIR observation adds to its report. Its code decides, since labels vary."""
    codes, label = list(codes), label.strip(" :\t\n")
    if section := next((_BY_LOINC[code] for code in codes if code in _BY_LOINC), ""):
        return [Entry(text, section, part=part)]
    if _TEMPLATE_SOURCE_AND_VERSION.intersection(codes):
        return []
    if TEMPLATE_NAME in codes or label.lower() == "header":
        return [Entry(text)]
    if text == "SECTION":
        return [Entry(label)]
    return [Entry(text, WHOLE) if _WHOLE_LABEL.fullmatch(label.lower()) else Entry(text, question=label)]


def is_background(pieces: Iterable[Entry]) -> bool:
    return all(each.section in _BACKGROUND for each in pieces if each.text.strip())


def render(pieces: Iterable[Entry]) -> str:
    kept = [each for each in pieces if each.text.strip()]
    # Senders put whole reports in the diagnosis field, and those must read as they do in a text file.
    only_diagnosis = all(each.section == DIAGNOSIS for each in kept)
    parts = _parts(kept)
    lines: list[str] = []
    previous = Entry("", WHOLE)
    for entry in kept:
        text = entry.text
        if entry.section != previous.section and lines:
            lines.append("")
        if entry.section not in (previous.section, WHOLE) and not only_diagnosis:
            heading = entry.section or (_ANSWERS if lines and previous.section != WHOLE else "")
            if heading and not text.lstrip().upper().startswith(f"{heading}:"):
                lines.append(f"{heading}:")
        is_new_part = entry.part in parts and (entry.section, entry.part) != (previous.section, previous.part)
        if is_new_part and not _PART_LABEL.match(text):
            text = f"{entry.part}. {text}"
        # A long answer may come as one observation for each printed line.
        lines.append(f"{entry.question}: {text}" if entry.question not in ("", previous.question) else text)
        previous = entry
    return "\n".join(lines)


def _parts(kept: list[Entry]) -> set[str]:
    """The numbers that alone may tie each diagnosis to its specimen. Some senders count lines with them instead."""
    specimens, diagnoses = ({each.part for each in kept if each.section == name} for name in (SPECIMEN, DIAGNOSIS))
    return specimens if len(specimens) > 1 and "" not in specimens and diagnoses <= specimens else set()
