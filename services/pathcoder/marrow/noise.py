"""Finds signatures and the reporting system's own text in a synopsis."""

import re
from collections.abc import Iterator

from pathcoder.phrase import Span

# A name is told by its capitals. These stems keep a capitalised finding from being taken for part of one.
_FINDING = (
    r"(?i:acute|chronic|no\b|not\b|normal|negative|positive|marrow|bone\b|plasma|metast|carcin|inadeq|iron\b|mast\b"
    r"|increas|decreas|absent|(?:aml|all|apl|apml|cll|cml|cmml|mds|mpn|hlh|mgus)\b"
    r"|[a-z]{0,12}(?:leu[ck]|lymph|myel|blast|cyt|cellul|phil[is]|plas[it]|erythr))"
)
_INITIALS = r"(?:[A-Z](?:\. ?| )){0,3}"
_NAME_WORD = rf"(?!{_FINDING})[A-Z](?:[^\W\d]|['’-]){{1,30}}\b"  # noqa: RUF001
_TITLE = r"(?i:dr|prof|professor|doctor)\b\.? ?"
_NAME = rf"{_INITIALS}{_NAME_WORD}(?:,? {_INITIALS}{_NAME_WORD}){{0,2}}"
_DEGREE = r"(?:,? (?:M\.?D|D\.O|Ph\.?D|MBBS|MBChB|FRCPC|FRCPath|FRCPA|FCAP)\b\.?)"
_ROLE = r"(?i:,? \(?(?:consultant |attending |staff )?(?:ha?emato(?:patho)?logist|pathologist|registrar)\)?)?"
_DATE = r"\d{1,4}[-/. ](?:\d{1,2}|[A-Za-z]{3,9})[-/. ]\d{2,4}|[A-Za-z]{3,9} \d{1,2},? \d{4}"
_WHEN = rf"(?:,? (?i:on )?(?:{_DATE}))?(?:,? (?i:at )?\d{{1,2}}:\d\d(?::\d\d)?(?i: ?[ap]m\b)?)?"
_SIGNED = (
    r"(?i:(?:electronically |digitally |e-)?(?:signed(?: out)?|reported|verified|authori[sz]ed|dictated|reviewed))"
)

_NOISE = re.compile(
    "|".join(
        (
            rf"\b{_SIGNED}(?:(?i: by) ?:? ?(?:{_TITLE})?| ?: ?{_TITLE}){_NAME}{_DEGREE}{{0,3}}{_ROLE}{_WHEN}\.?",
            # HLA-DR is no doctor.
            rf"(?<!HLA.)\b{_TITLE}{_NAME}{_DEGREE}{{0,3}}{_ROLE}{_WHEN}",
            rf"\b(?:{_SIGNED}|(?i:printed|report date))(?i: on)? ?:? ?(?:{_DATE}){_WHEN}\.?",
            r"(?i:\(?\b(?:electronically signed|electronic signature|signature on file)\b\)?\.?)",
            r"(?i:\bpage \d{1,3} ?(?:of|/) ?\d{1,3}\b|\bend of report\b\.?)",
            r"(?i:\bthis report (?:was|has been|is) (?:electronically|automatically) (?:generated|signed|verified)\.?)",
            r"[*=_#-]{3,}|\\\.br\\",
        )
    )
)
# Each kind of noise has one of these, and most synopses have none.
_CLUE = re.compile(
    r"signed|signature|report|verified|authori|dictated|reviewed|dr\b|prof|doctor|printed|page |[*=_#-]{3}|\\\.br"
)


def may_have_noise(text: str) -> bool:
    return bool(_CLUE.search(text.lower()))


def noise_spans(text: str, start: int, end: int) -> Iterator[Span]:
    return (match.span() for match in _NOISE.finditer(text, start, end))
