"""Node totals: a stated summary, or else the sum over specimen parts."""

import re
from collections.abc import Sequence

from pathcoder.findings.node_counts import NodeCount
from pathcoder.findings.plain import before
from pathcoder.findings.sections import Sections

_SUMMARY_LEAD = re.compile(
    r"(?:\bp?n ?[0-3ol][a-c]?\b[^/]{0,16}|\btotal\b(?! [a-z]+ectomy)[^/]{0,30}|(?:summary|overall)[^/]{0,30}"
    r"|(?:[.:] (?:\d{1,2}\. ?|- ?)?(?:regional )?lymph nodes?(?: status| involvement)?|positive lymph nodes) ?:[^/:]{0,45})$"
)
_FORM = re.compile(r"[:=]")
# With fewer nodes, one part equals the sum of the others by chance too often.
_SMALLEST_UNMARKED_SUMMARY = 8


def add_up(counts: Sequence[NodeCount]) -> tuple[int | None, int | None]:
    """Positive and examined nodes; each is None where it cannot be known."""
    positives = [count.positive for count in counts if count.positive is not None]
    examined = [count.examined for count in counts if count.examined is not None]
    return sum(positives) if positives else None, sum(examined) if counts and len(examined) == len(counts) else None


def without_repeats(parts: Sequence[NodeCount]) -> list[NodeCount]:
    """Drop a summary that sits among the parts, and a second printing of the same list."""
    sizes = [part.examined or 0 for part in parts]
    half = len(parts) // 2
    if sum(sizes) < 2 * _SMALLEST_UNMARKED_SUMMARY:
        return list(parts)
    if half and sizes[:half] == sizes[half:]:
        return list(parts[:half])
    for place in (len(parts) - 1, 0):
        others = [*parts[:place], *parts[place + 1 :]]
        if len(others) > 1 and add_up(others) == parts[place][2:]:
            return others
    return list(parts)


def sort_counts(text: str, counts: Sequence[NodeCount]) -> tuple[list[NodeCount], list[NodeCount]]:
    """Summaries and specimen parts, told apart by wording and arithmetic. Gross and frozen counts are neither."""
    sections = Sections(text)
    counts = [count for count in counts if sections.kind_at(count.start) == "final"] or [
        count for count in counts if "/" in text[count.start : count.end]
    ]
    marked = [
        count
        for count in counts
        if (_FORM.search(text, count.start, count.end) and "/" not in text[count.start : count.end])
        or _SUMMARY_LEAD.search(before(text, count.start, 80))
    ]
    parts = without_repeats([count for count in counts if count not in marked])
    if not marked:
        return [], parts
    largest = max(marked, key=lambda count: count.examined or 0)
    summaries = [count for count in marked if count.examined == largest.examined]
    others = [count for count in marked if count not in summaries]
    parts_examined = add_up(parts)[1]
    if largest.examined is None:
        return ([], parts) if parts else (marked, [])
    if largest.examined == parts_examined:
        return summaries, parts
    if others and add_up(others)[1] not in (None, largest.examined):
        # A form that is filled in for each side or each specimen.
        return [], parts if (parts_examined or 0) >= (add_up(marked)[1] or 0) else marked
    return (summaries, parts) if largest.examined > (parts_examined or 0) or len(parts) > 1 else ([], sorted(marked + parts))
