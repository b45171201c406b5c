"""One report with all that is known of it, whether real, written or generated."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import TypeVar

from pathcoder.findings.declaration import DECLARATIONS
from pathcoder.phrase import Span as Span

# The characters from start to end become the text.
Edit = tuple[int, int, str]
_Label = TypeVar("_Label")


@dataclass(frozen=True)
class Tumor:
    # The acceptable codes, best first. Empty where they are not known.
    sites: tuple[str, ...] = ()
    histologies: tuple[str, ...] = ()
    # Empty where the report gives none; None where that is not known.
    side: str | None = None
    # Each phrase that affirms this tumour. Empty where they are not known.
    mentions: Sequence[Span] = ()
    # By question key, finding or wording, best first. Empty means no answer; absent means not known.
    answers: dict[str, Sequence[Span]] = field(default_factory=dict)
    # By finding, whose evidence is among the answers. Empty means not stated; absent means not known.
    values: dict[str, str] = field(default_factory=dict)
    # By tally: the numbers that add up to its value.
    summands: dict[str, Sequence[Span]] = field(default_factory=dict)
    # Phrases that may not be mentions, but are no other tumour's.
    echoes: Sequence[Span] = ()
    # Whether the answers for site and histology prove the codes together, and are not so many ways of saying them.
    proved: bool = False


@dataclass(frozen=True)
class Example:
    text: str
    # One of VERDICTS. None where it is not known, and then neither are the mentions.
    verdict: str | None
    tumors: Sequence[Tumor] = ()
    # Phrases that may or may not be mentions.
    unsure: Sequence[Span] = ()
    id: str = ""
    # One of PROCEDURES, or None where it is not known.
    procedure: str | None = None
    # Page labels have it. It is scored, and not trained on.
    case_finding: str = ""

    def edited(self, edits: Iterable[Edit], keep_inside: bool = True) -> "Example":
        """Apply edits that do not overlap. A span inside an edit covers the new text, or else is dropped."""
        ordered = sorted(edits)
        starts, ends = [start for start, _, _ in ordered], [end for _, end, _ in ordered]
        shifts = [0, *accumulate(len(new) - (end - start) for start, end, new in ordered)]
        kept = (self.text[start:end] for start, end in zip([0, *ends], [*starts, None], strict=True))
        text = "".join(old + new for old, new in zip(kept, [*(new for _, _, new in ordered), ""], strict=True))

        def moved(span: Span) -> Span:
            start, end = span
            first, last = bisect_right(ends, start), bisect_left(starts, end)
            if first < len(starts) and starts[first] <= start:
                start = starts[first] + shifts[first] if keep_inside else ends[first] + shifts[first + 1]
            else:
                start += shifts[first]
            if last and ends[last - 1] >= end:
                return start, ends[last - 1] + shifts[last] if keep_inside else starts[last - 1] + shifts[last - 1]
            return start, end + shifts[last]

        return replace(self._with_spans(moved), text=text)

    def followed_by(self, other: "Example", separator: str = "\n") -> "Example":
        """Both texts as one report, with the tumours of both."""
        shift = len(self.text) + len(separator)
        other = other._with_spans(lambda span: (span[0] + shift, span[1] + shift))
        verdicts = (self.verdict, other.verdict)
        verdict = next(
            each for each in (None, "doubtful", "tumor", "known_cancer", "benign", "no_diagnosis") if each in verdicts
        )
        text = self.text + separator + other.text
        return Example(text, verdict, [*self.tumors, *other.tumors], [*self.unsure, *other.unsure])

    def beside(self, unlabelled: str) -> "Example":
        """Without the findings that a text which is put beside this one might state."""
        cued = {name for name, each in DECLARATIONS.items() if each.cue.search(unlabelled)} if self.tumors else set()

        def kept(labels: dict[str, _Label]) -> dict[str, _Label]:
            return {name: each for name, each in labels.items() if name not in cued}

        tumors = [replace(each, values=kept(each.values), answers=kept(each.answers)) for each in self.tumors]
        return replace(self, tumors=tumors)

    def _with_spans(self, move: Callable[[Span], Span]) -> "Example":
        def moved(spans: Sequence[Span]) -> list[Span]:
            return [(start, end) for start, end in map(move, spans) if start < end]

        tumors = [
            replace(
                each,
                mentions=moved(each.mentions),
                echoes=moved(each.echoes),
                answers={key: moved(spans) for key, spans in each.answers.items()},
                summands={key: moved(spans) for key, spans in each.summands.items()},
            )
            for each in self.tumors
        ]
        return replace(self, tumors=tumors, unsure=moved(self.unsure))
