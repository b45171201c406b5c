"""Which kind of section an offset of plain text lies in. Headings are told by wording, since layout is ignored."""

import re
from bisect import bisect_right

_HEADING = re.compile(
    r"\b(?:(?P<history>clinical (?:history|information|diagnosis|data|notes|details)|pre-? ?op(?:erative)? diagnosis)"
    r"|(?P<provisional>gross (?:description|examination)|macroscopic description|macroscopy"
    r"|(?:frozen section|intra-?operative)(?: pathologic)? (?:diagnos[ie]s|consult[a-z]*|interpretation))"
    r"|(?P<diagnosis>(?:final|pathologic(?:al)?|microscopic) diagnos[ie]s|(?<!operative )diagnos[ie]s ?[:.]|conclusion)"
    r"|(?P<discussion>microscopic (?:description|examination)|microscopy|addendum"
    r"|(?<!see )(?<!see\. )(?<!and )(?:synop[st]i[sc]|comments?(?=\(s\)| ?[:.])))"
    r"|(?P<tumor>histologic (?:type|grade)|tumou?r type))"
)
_LONGEST_HISTORY = 250
_PAST = re.compile(
    r"(?:history of|h/o|status post|s/p|previously diagnosed|prior diagnosis of|years ago|unrelated"
    r"|(?:earlier|previous|prior),? (?:separate )?(?:primary|cancer|tumou?r))[^.:]{0,50}$"
)


def is_about_the_past(text: str, offset: int) -> bool:
    return bool(_PAST.search(text, max(offset - 80, 0), offset))


class Sections:
    def __init__(self, text: str) -> None:
        self._starts: list[int] = []
        self._kinds = ["diagnosis"]
        for heading in _HEADING.finditer(text):
            # A tumour's description heads no section, but shows that a history or gross section has ended.
            if heading.lastgroup != "tumor" or self._kinds[-1] in ("history", "provisional"):
                self._starts.append(heading.start())
                self._kinds.append("discussion" if heading.lastgroup == "tumor" else str(heading.lastgroup))

    def kind_at(self, offset: int) -> str:
        """One of "history", "provisional" (gross and frozen-section findings), "diagnosis" and "discussion"."""
        place = bisect_right(self._starts, offset)
        # The heading that follows a history is often missing or garbled.
        is_past_history = self._kinds[place] == "history" and offset - self._starts[place - 1] > _LONGEST_HISTORY
        return "diagnosis" if is_past_history else self._kinds[place]
