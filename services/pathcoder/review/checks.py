"""What stands between an answer and its being saved: faults that refuse it, and queries that ask once."""

import re
from collections.abc import Iterator, Sequence

from pathcoder.review.catalogue import Catalogue
from pathcoder.review.draft import earlier_tumors
from pathcoder.review.fields import FIELDS, expected
from pathcoder.store.answer import AXES, Answer, TumorAnswer
from pathcoder.store.store import Case

# Colorectal N1c means deposits with no positive node.
_INVOLVED_NODES = re.compile("N(?!1c)[1-3]")


def faults(answer: Answer, case: Case) -> Iterator[str]:
    """A finding as the model or an earlier decision spelled it is never one."""
    earlier = {each for tumor in earlier_tumors(case) for each in tumor.findings.items()}
    for number, tumor in enumerate(answer.tumors, 1):
        yield from (f"tumour {number} has no {axis}" for axis in AXES if not getattr(tumor, axis))
        for name, value in tumor.findings.items():
            if not (field := FIELDS.get(name)):
                continue
            if (name, value) not in earlier and field.spelled(value) != value:
                yield f"tumour {number}: {field.label} must be {expected(field)}, or empty"
            elif field.at_most and 0 <= _number(tumor, field.at_most) < _number(tumor, name):
                yield f"tumour {number}: {field.label} is more than {FIELDS[field.at_most].label}"
    if answer.finding == "reportable" and not answer.settled_finding:
        yield "a reportable case needs a tumour; add one, or tick its Reportable"


def queries(answer: Answer, case: Case, replaced: Sequence[Case], catalogue: Catalogue) -> Iterator[str]:
    if case.replaced_by:
        yield "A later version replaces this report."
    if case.kind == "synopsis":
        if not answer.labels and Answer.suggested(case.said).labels:
            yield "No label means that the text is not about a marrow."
        return
    for number, tumor in enumerate(answer.tumors, 1):
        if catalogue.is_impossible(tumor.site, tumor.histology):
            yield f"Tumour {number}: SEER lists {tumor.histology} in {tumor.site} as an impossible pair."
        stage, positive = tumor.findings.get("pN", ""), _number(tumor, "nodes_positive")
        if ("N0" in stage and positive > 0) or (_INVOLVED_NODES.search(stage) and positive == 0):
            yield f"Tumour {number} is {stage}, with {positive:g} of its nodes positive."
    if answer.finding == "unsure" and case.record.status != "cancelled":
        yield "The case finding is still Unsure; X makes it Not reportable."
    # Some labs send an addendum alone as a correction.
    was_case = any(each.last_answer.finding == "reportable" for each in replaced)
    if was_case and answer.finding != "reportable" and case.record.status != "cancelled":
        yield "The version that this one replaces had a reportable tumour, and this has none."


def _number(tumor: TumorAnswer, name: str) -> float:
    """-1 where it has none."""
    return float(FIELDS[name].spelled(tumor.findings.get(name, "")) or -1)
