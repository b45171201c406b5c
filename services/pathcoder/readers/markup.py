"""A field of a message or a table, which some senders fill with RTF or HTML in place of plain text."""

import html
import re
from collections.abc import Sequence

from pathcoder.readers.record import Extracted

RTF = "{\\rtf"
_NAMES = """a abbr address article aside b base big blockquote body br button caption center cite code col colgroup dd
    del details div dl dt em embed fieldset figcaption figure font footer form frame frameset h[1-6] head header hr
    html i iframe img input ins label legend li link main mark meta nav nobr noscript object ol optgroup option p pre s
    script section select small span strike strong style sub summary sup table tbody td template textarea tfoot th
    thead title tr tt u ul wbr xml [a-z]{1,3}:[a-z]+"""
_FLAGS = (
    "hidden|selected|checked|disabled|nowrap|noshade|border|open|readonly|multiple|compact|async|defer|data-[a-z-]+"
)
_ATTRIBUTE = rf"""[a-z][\w:.-]*+\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s<>]++)|(?:{_FLAGS})\b"""
# Only a whole tag counts, since reports write "<" for "less than", and OCR writes it for specks.
TAG = re.compile(rf"</?(?:{'|'.join(_NAMES.split())})\b(?:\s*+(?:{_ATTRIBUTE}))*+\s*+/?>", re.IGNORECASE)
_HTML = re.compile(r"</[a-z][a-z\d]{0,9}>|<(?:br|p|html|div|li|table)\b[^<>]*+>", re.IGNORECASE)
_ENTITY = re.compile(r"&(?:[a-zA-Z]{2,8}\d{0,2}|#\d{2,6}|#[xX][\da-fA-F]{2,5});")
# Where RTF that came as one piece for each of its lines needs its line end.
_WHOLE_CONTROL = re.compile(r"\\(?:par|pard|line|tab|cell|row|plain|intbl|strike|[bi]|ul|[a-z]+\d+)$")


def has_markup(text: str) -> bool:
    return RTF in text or _is_html(text) or ("&" in text and bool(_ENTITY.search(text)))


def field_text(pieces: Sequence[str], *, keeps_offsets: bool = False) -> Extracted:
    """The plain text of a field that came in one or more pieces. `keeps_offsets` pads what stands for an entity."""
    text = "\n".join(pieces)
    if RTF in text:
        from pathcoder.readers.rtf import rtf_text

        first = next(number for number, each in enumerate(pieces) if RTF in each)
        joined = [each + "\n" * bool(_WHOLE_CONTROL.search(each[-40:])) for each in pieces[first:]]
        before, _, rest = "\n".join([*pieces[:first], "".join(joined)]).partition(RTF)
        found = rtf_text(RTF + rest)
        return found._replace(text=before + found.text)
    if _is_html(text):
        from pathcoder.readers.html import html_text

        return html_text(text)
    return Extracted(_ENTITY.sub(lambda each: html.unescape(each[0]).rjust(len(each[0]) * keeps_offsets), text))


def _is_html(text: str) -> bool:
    return any(TAG.match(text, each.start()) for each in _HTML.finditer(text))
