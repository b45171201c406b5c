"""Which kind of section an offset of plain text lies in. Headings are told by wording, since layout is ignored."""

import re
from bisect import bisect_right

_HEADING = re.compile(
    r"\b(?:(?P<history>clinical (?:history|information|diagnosis|data|notes|details)|pre-? ?op(?:erative)? diagnosis)"
    r"|(?P<provisional>gross (?:description|examination)|macroscopic description|macroscopy"
    r"|(?:frozen section|intra-?operative)(?: pathologic)? (?:diagnos[ie]s|consult[a-z]*|interpretation))"
    r"|(?P<final>(?:final|pathologic(?:al)?|microscopic) (?:diagnos[ie]s|description|examination)|diagnos[ie]s ?:"
    r"|synop[st]i[sc]|addendum|comments? ?:|conclusion|microscopy|histologic (?:type|grade)|tumou?r type))"
)


class Sections:
    def __init__(self, text: str) -> None:
        headings = list(_HEADING.finditer(text))
        self._starts = [heading.start() for heading in headings]
        self._kinds = ["final", *(heading.lastgroup or "final" for heading in headings)]

    def kind_at(self, offset: int) -> str:
        """One of "history", "provisional" (gross and frozen-section findings) and "final"."""
        return self._kinds[bisect_right(self._starts, offset)]
