"""An SDC checklist (CAP eCC). It lists every possible answer, and only the selected ones are findings."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from defusedxml import DefusedXmlException, ElementTree

from pathcoder.readers.record import UnreadableError

# Help for whoever fills the form, such as "(Note C)" and "(specify)".
_PROMPT = re.compile(r" ?\((?:notes? [^()]{1,40}|specify[^()]{0,60}|explain|select all that apply)\)|#", re.IGNORECASE)


def checklist_text(markup: str) -> str:
    try:
        root = ElementTree.fromstring(markup.lstrip(), forbid_dtd=True)
        lines = list(_lines(root))
    except DefusedXmlException:
        raise UnreadableError("declares XML entities or a DTD, which are refused") from None
    except (ElementTree.ParseError, RecursionError):
        raise UnreadableError("is malformed or truncated XML") from None
    if not lines:
        raise UnreadableError("is a checklist with no answers")
    return "\n".join(lines)


def _lines(element: Element) -> Iterator[str]:
    kind = element.tag.rpartition("}")[2]
    if kind == "ListItem" and not _is_selected(element):
        return
    if kind == "Question":
        answers = [
            f"{_title(item)} {_response(item)}".strip()
            for item in element.iterfind("{*}ListField/{*}List/{*}ListItem")
            if _is_selected(item)
        ]
        if answer := "; ".join(filter(None, [*answers, _response(element)])):
            yield f"{_title(element)}: {answer}".removeprefix(": ")
    if kind == "Comment" and (comment := element.get("val")):
        yield comment
    within = [line for child in element for line in _lines(child)]
    if within and kind in ("FormDesign", "Section") and (title := _title(element)):
        yield title
    yield from within


def _is_selected(item: Element) -> bool:
    return item.get("selected") in ("true", "1")


def _title(element: Element) -> str:
    return _PROMPT.sub("", element.get("title") or element.get("formTitle", "")).strip(" :")


def _response(element: Element) -> str:
    """What was typed in, with its unit."""
    typed = [each.attrib["val"] for each in element.iterfind("./*/{*}Response/*[@val]")]
    units = [each.attrib["val"] for each in element.iterfind("./*/{*}ResponseUnits[@val]")]
    return " ".join(typed + units) if any(typed) else ""
