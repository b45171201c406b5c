"""A labelled text."""

from collections.abc import Iterable
from dataclasses import dataclass

from pathcoder.marrow.labels import implied_by


@dataclass(frozen=True)
class Case:
    text: str
    labels: frozenset[str]
    # Labels that readers could give or not. They are neither learned nor scored.
    uncertain: frozenset[str] = frozenset()
    id: str = ""

    @property
    def is_marrow(self) -> bool:
        return bool(self.labels or self.uncertain)

    @property
    def key(self) -> str:
        """The same for a text that a spreadsheet has saved again with other spaces or line ends."""
        return " ".join(self.text.split())

    @classmethod
    def marked(cls, text: str, marks: Iterable[str], id: str = "") -> "Case":
        """From label names, those that are uncertain starting with `?`. Implied labels are added."""
        names = {" ".join(mark.lower().split()) for mark in marks} - {""}
        labels = implied_by(name for name in names if not name.startswith("?"))
        uncertain = implied_by(name[1:].strip() for name in names if name.startswith("?"))
        return cls(text, frozenset(labels), frozenset(uncertain - labels), id)


def distinct(cases: Iterable[Case]) -> list[Case]:
    """One case for each text. The last wins, so a case is corrected by labelling it again."""
    return list({case.key: case for case in cases}.values())
