"""Node totals: a stated summary, or else the sum over specimen parts."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate, combinations, pairwise

from pathcoder.findings.node_counts import NUMBER, NodeCount
from pathcoder.findings.plain import before
from pathcoder.findings.sections import Sections, is_about_the_past

_SUMMARY_LEAD = re.compile(
    r"(?:\b(?:[yr]?pn ?[0-3ol]|n[0-3]|t[1-4][a-c]?,? no)[a-c]?\b[^/]{0,16}"
    r"|(?:\btotal\b(?! [a-z]+ectomy)|summary|overall)[^/]{0,30}"
    r"|(?:(?:^|[.:] )(?:\d{1,2}\. ?|- ?)?(?:regional )?lymph nodes?(?: status| involvement)?"
    r"|positive lymph nodes|(?:regional |\d\. )lymph nodes(?: \([^)]{1,24}\))?) ?:[^/:]{0,45})$"
)
_OWN_HEADING = re.compile(r"(?:excision|dissection)[:.;]? (?:(?!pn|stag|total|specimen|type)[^\d])*$")
_FORM = re.compile(r"[:=]")
# With fewer nodes, one part equals the sum of the others by chance too often.
_SMALLEST_UNMARKED_SUMMARY = 6
_APART = 600
_LONG_LIST = 4
_MOST_PARTS = 60
_BREAKDOWN_REACH = 450
_OPENS_BREAKDOWN = re.compile(r"[a-z ,.]{0,45}\((?![a-z\d]\))[^()]*$|\)?[a-z ,.]{0,45}distributed\b")
_WHOLE_COUNT = re.compile(r"/| of ")
_NAMES_POSITIVES = re.compile(r"[\w-]+\.? (?:positive|involved)\b[a-z .]+")
_ONE_SIDE = re.compile(r"right|left")
_OPPOSITE_SIDES = ([{"left"}, {"right"}], [{"right"}, {"left"}])
_NODE_SPECIMEN = re.compile(r"nodes?\b[^:;]{0,70}?(?:excision|biops(?:y|ie)|dissection|resection|ectomy)s?\.? ?[:-]")
_NUMBERED_NODES = re.compile(rf"(?<![\w#/.-])(?!\d+[.)] ){NUMBER}\)?\.? (?![cm]m\b)(?:[a-z]+\.? ){{0,2}}nodes?\b")
_NO_NODES = re.compile(r"no (?:\w+ )?lymph|\(0/0\)|adipose|fibro|fatty|nodes?(?: tissue)?:? not ")
_STATEMENT = 200
_LARGE_COUNT = 10
_NAMES_SPECIMEN = re.compile(r"excis|dissect|biops|ectomy|resect|level|station|sentinel|left|right|\bpart \w\b")
# Scans turn "(0/15)" into "(0115)".
_GARBLED_TALLY = re.compile(r"node[^()]{0,60}\( ?[0-9o]1\d\d?\)")


def add_up(counts: Sequence[NodeCount]) -> tuple[int | None, int | None]:
    """Positive and examined nodes; each is None where it cannot be known."""
    positives = [count.positive for count in counts if count.positive is not None]
    examined = [count.examined for count in counts if count.examined is not None]
    return sum(positives) if positives else None, sum(examined) if counts and len(examined) == len(counts) else None


def _names_only_positives(text: str, count: NodeCount) -> bool:
    return count.positive == count.examined and not _WHOLE_COUNT.search(text, count.start, count.end)


def _restates(text: str, count: NodeCount, whole: NodeCount) -> bool:
    """Whether a count only repeats or splits the one before it: "2 of 22 nodes (level II 0/10, level III 2/12)"."""
    if count.start - whole.end > _BREAKDOWN_REACH or (count.examined or 0) > (whole.examined or 0):
        return False
    bracket = _OPENS_BREAKDOWN.match(text, whole.end, count.start)
    return bool(bracket) or (_names_only_positives(text, count) and count.positive == whole.positive != whole.examined)


def _recalls(text: str, count: NodeCount, earlier: NodeCount) -> bool:
    """Whether a count only says more of nodes that were counted: "two positive nodes are matted"."""
    return bool(_NAMES_POSITIVES.fullmatch(text, count.start, count.end)) and (count.positive or 0) <= (
        earlier.positive or 0
    )


def _diagnosed(text: str, sections: Sections, counts: Sequence[NodeCount]) -> list[NodeCount]:
    """The counts of the diagnosis, without breakdowns and without the gross or frozen counts of the same nodes."""
    counts = [count for count in counts if not is_about_the_past(text, count.start)]
    final = {count for count in counts if sections.kind_at(count.start) != "provisional"}
    final_sizes = {count.examined for count in final}
    kept: list[NodeCount] = []
    for count in counts:
        is_result = _WHOLE_COUNT.search(text, count.start, count.end) and count.examined not in final_sizes
        is_repeat = bool(kept) and _restates(text, count, kept[-1])
        is_repeat = is_repeat or any(_recalls(text, count, earlier) for earlier in kept[-_MOST_PARTS:])
        if (count in final or is_result) and not is_repeat:
            kept.append(count)
    return kept


def _has_own_heading(text: str, count: NodeCount) -> bool:
    return bool(_OWN_HEADING.search(before(text, count.start, 110)))


def _unmarked_summary(text: str, counts: Sequence[NodeCount]) -> NodeCount | None:
    """A count that equals the sum of all before it or all after it, and stands at the end of the list or apart."""
    largest = max((count.examined or 0 for count in counts), default=0)
    for ordered in (counts, counts[::-1]):
        examined = 0
        for place, count in enumerate(ordered):
            if place > 1 and count.examined == examined == largest and not _has_own_heading(text, count):
                is_apart = abs(count.start - ordered[place - 1].start) > _APART
                is_last = place == len(counts) - 1
                if (is_apart and ordered is counts) or (is_last and examined >= _SMALLEST_UNMARKED_SUMMARY):
                    return count
            examined += count.examined or 0
    return None


def _without_discussion(sections: Sections, parts: Sequence[NodeCount]) -> list[NodeCount]:
    """A comment or a microscopic description goes over the diagnosis's nodes again, singly or in groups."""
    diagnosed = [part for part in parts if sections.kind_at(part.start) == "diagnosis"]
    running = [0, *accumulate(part.examined or 0 for part in diagnosed[:_MOST_PARTS])]
    groups = {high - low for low, high in combinations(running, 2)}
    discussed = [part for part in parts if sections.kind_at(part.start) != "diagnosis"]
    return (
        diagnosed if _size(discussed) in groups or all(part.examined in groups for part in discussed) else list(parts)
    )


def _side(text: str, part: NodeCount) -> str:
    return "".join(_ONE_SIDE.findall(before(text, part.end, 70))[-1:])


def _without_repeats(text: str, parts: Sequence[NodeCount]) -> list[NodeCount]:
    """Only the summary, where one sits among the parts; and only the first printing of a list that is there twice."""
    if summary := _unmarked_summary(text, parts):
        return [summary]
    numbers = [(part.positive or 0, part.examined or 0) for part in parts]
    half = len(parts) // 2
    halves = parts[:half], parts[half:]
    if len(set(numbers)) > 1:
        sides = [{_side(text, part) for part in each} for each in halves]
        is_repeated = sorted(numbers[:half]) == sorted(numbers[half:]) and sides not in _OPPOSITE_SIDES
        return list(parts[:half] if is_repeated else parts)
    # Two specimens seldom have the same count, unless it is small and clear.
    is_telling = bool(parts) and numbers[0][1] >= (3 if numbers[0][0] else 12)
    is_list = all(
        part.start - last.end < _STATEMENT and _NAMES_SPECIMEN.search(text, last.end, part.end)
        for last, part in pairwise(parts)
    )
    return list(parts[:1] if is_telling and not is_list else parts)


def _is_marked_summary(text: str, count: NodeCount) -> bool:
    is_form = _FORM.search(text, count.start, count.end) and "/" not in text[count.start : count.end]
    if is_form and _has_own_heading(text, count):
        return False
    return bool(is_form or _SUMMARY_LEAD.search(before(text, count.start, 80)))


def _size(counts: Sequence[NodeCount]) -> int:
    return sum(count.examined or 0 for count in counts)


def sort_counts(text: str, sections: Sections, counts: Sequence[NodeCount]) -> tuple[list[NodeCount], list[NodeCount]]:
    """Summaries and specimen parts, told apart by wording and arithmetic. Other counts are neither."""
    counts = _diagnosed(text, sections, counts)
    if summary := _unmarked_summary(text, counts):
        summaries = [count for count in counts if count[2:] == summary[2:]]
        earlier = [count for count in counts if count.start < summaries[0].start]
        return summaries, earlier if _size(earlier) == summary.examined else []
    marked = [count for count in counts if _is_marked_summary(text, count)]
    parts = _without_repeats(text, _without_discussion(sections, sorted({*counts} - {*marked})))
    if not marked:
        return [], parts
    largest = max(marked, key=lambda count: count.examined or 0)
    if largest.examined is None:
        return ([], parts) if parts else (marked, [])
    summaries = [count for count in marked if count.examined == largest.examined]
    others = [count for count in marked if count.examined and count.examined != largest.examined]
    if largest.examined == _size(parts):
        return summaries, parts
    is_list = len(summaries) > 1 and largest.examined < _SMALLEST_UNMARKED_SUMMARY and not parts
    if others or is_list or _ONE_SIDE.search(text, max(largest.start - 20, 0), largest.end):
        # A form that is filled in for each side or each specimen, or headings that only look like a summary's.
        is_list_twice = bool(parts) and _size(parts) == _size(marked)
        return [], parts if is_list_twice else _without_repeats(text, _without_discussion(sections, counts))
    if largest.examined <= _size(parts) and not _FORM.search(text, largest.start, largest.end):
        return [], _without_repeats(text, _without_discussion(sections, counts))
    return summaries, parts


def contradicts(text: str, summary: NodeCount, parts: Sequence[NodeCount]) -> bool:
    """Whether the parts hold a metastasis or more nodes than a summary allows, even if they were printed twice."""
    if summary.positive == 0 and any(part.positive for part in parts):
        return True
    if _is_large_form(text, summary):
        return False
    return summary.examined is not None and summary.examined < _size(parts) != 2 * summary.examined


def _is_large_form(text: str, count: NodeCount) -> bool:
    """A checklist's total. A small one is often a single specimen's."""
    is_form = _FORM.search(text, count.start, count.end) and not _ONE_SIDE.search(text, count.start, count.end)
    return bool(is_form) and (count.examined or 0) >= _LARGE_COUNT


def _is_tidy_list(text: str, parts: Sequence[NodeCount]) -> bool:
    """Whether each node specimen has one tally and each tally one specimen, so that none can be lost or repeated."""
    start, end = max(parts[0].start - _STATEMENT, 0), parts[-1].end + _STATEMENT
    headings = [heading.end() for heading in _NODE_SPECIMEN.finditer(text, start, end)]
    places = [bisect_left(headings, part.end) for part in parts if "/" in text[part.start : part.end]]
    return len(parts) == len(headings) and places == list(range(1, len(parts) + 1))


def is_sure_of_examined(text: str, summaries: Sequence[NodeCount], parts: Sequence[NodeCount]) -> bool:
    """A clear node that is missed or read twice spoils this number alone, so it needs more than the positive one."""
    if summaries:
        return _size(parts) in (0, summaries[0].examined) or _is_large_form(text, summaries[0])
    # "Metastases in five nodes" does not say that only five were examined.
    names_only_positives = _size(parts) > 1 and any(_names_only_positives(text, part) for part in parts)
    is_one_list = all(
        part.start - last.end < _APART and _NAMES_SPECIMEN.search(text, max(last.end, part.end - _STATEMENT), part.end)
        for last, part in pairwise(parts)
    )
    if len(parts) > 2 and not _is_tidy_list(text, parts):
        return False
    return is_one_list and not names_only_positives and not _GARBLED_TALLY.search(text)


def is_doubtful_sum(text: str, sections: Sections, parts: Sequence[NodeCount], counts: Sequence[NodeCount]) -> bool:
    """Whether the parts may not be the whole: the diagnosis has a node specimen or a number that was not read."""
    starts = [count.start for count in counts]

    def is_counted(start: int, end: int) -> bool:
        place = bisect_left(starts, end)
        return bool(place) and counts[place - 1].end > start

    for specimen in _NODE_SPECIMEN.finditer(text):
        reach = specimen.end() + _STATEMENT
        following = _NODE_SPECIMEN.search(text, specimen.end(), reach)
        reach = following.start() if following else reach
        is_empty = _NO_NODES.search(text, specimen.end(), reach)
        if (
            sections.kind_at(specimen.start()) == "diagnosis"
            and not is_empty
            and not is_counted(specimen.start(), reach)
        ):
            return True
    if not parts:
        return False
    spellings = {"/" in text[part.start : part.end] for part in parts}
    # A long list in two spellings, or over two sections, usually holds repeats or has lost a tally in scanning.
    if len(parts) >= _LONG_LIST and (len(spellings) > 1 or len({sections.kind_at(part.start) for part in parts}) > 1):
        return True
    diagnosis = max(parts[0].start - _STATEMENT, 0), parts[-1].end + _STATEMENT
    return any(
        sections.kind_at(nodes.start()) == "diagnosis" and not is_counted(nodes.start(), nodes.end() + 70)
        for nodes in _NUMBERED_NODES.finditer(text, *diagnosis)
    )
