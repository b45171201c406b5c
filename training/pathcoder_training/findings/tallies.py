"""From the tallies of a report's specimen parts to the labels of a pair of findings, such as the two node counts."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from pathcoder.findings.numbers import IMPLIED_ONE, whole_numbers
from pathcoder.phrase import Span
from pathcoder_training.reports.example import Tumor

_FRACTION = re.compile(r"(?<!\d)(\d{1,3})\s?/[\s.]{0,2}(\d{1,3})(?!\d)")
# A part's fraction may stand just outside the phrase that was marked.
_REACH = 40


class Tally(NamedTuple):
    start: int
    end: int
    positive: int | None
    examined: int | None


def with_tallies(
    tumor: Tumor, text: str, counted: str, tallies: Sequence[Tally], repeats: Sequence[Span] = ()
) -> Tumor:
    """`counted` is "nodes" or "cores". Gives each of its two findings the numbers to add.

    The tallies are also the evidence, unless the finding has a stated total for that.
    """
    answers, summands = dict(tumor.answers), dict(tumor.summands)
    for side, name in enumerate((f"{counted}_positive", f"{counted}_examined")):
        giving = [each for each in tallies if each[2 + side] is not None] or tallies
        answers[name] = answers.get(name) or [*(each[:2] for each in giving), *repeats]
        summands[name] = [span for each in giving for span in _numbers(text, each, side, tallies)]
    return replace(tumor, answers=answers, summands=summands)


def _numbers(text: str, tally: Tally, side: int, tallies: Sequence[Tally]) -> list[Span]:
    """Always the same one of a count's spellings, so that "six nodes (0/6)" is not learned as twelve."""
    count = (tally.positive, tally.examined)[side]
    if not count:
        return []
    end = min([tally.end + _REACH, *(each.start for each in tallies if each.start >= tally.end)])
    for fraction in _FRACTION.finditer(text, tally.start, end):
        if (int(fraction[1]), int(fraction[2])) == (tally.positive, tally.examined):
            return [fraction.span(1 + side)]
    found = list(whole_numbers(text, tally.start, tally.end))
    written = [each for each in found if text[each.start : each.end].lower() not in IMPLIED_ONE]
    if same := [each for each in written if each.value == str(count)]:
        is_all_of_all = len(same) > 1 and text[same[0].end : same[1].start].strip().lower() in ("/", "of", "out of")
        return [same[-1 if side and (is_all_of_all or tally.positive == tally.examined) else 0][:2]]
    if count == 1:
        return [each[:2] for each in found if each.value == "1"][-1:]
    # Such as "(6 left, 5 right)".
    return [each[:2] for each in written] if sum(int(each.value) for each in written) == count else []
