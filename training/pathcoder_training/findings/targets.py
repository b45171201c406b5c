"""What the finding reader's rows should come out as, and what it costs when they do not."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from pathcoder.findings.declaration import DECLARATIONS, Declaration
from pathcoder.findings.numbers import Mention, whole_numbers
from pathcoder.findings.rows import EVIDENCE, POINTER, SUMMANDS, choices, row_name
from pathcoder.graph import Array
from pathcoder.phrase import Span
from pathcoder_training.findings.names import with_named_findings
from pathcoder_training.loop import Batch
from pathcoder_training.reports.example import Tumor
from pathcoder_training.reports.network import MASKED
from pathcoder_training.reports.picking import Tokens

_MOST_CHOICES = max(len(choices(each)) for each in DECLARATIONS.values())
# A label's phrase may stop just short of its number or its unit.
_SLACK = 3


class FindingTargets:
    """One entry for each finding of each tumour whose value, or absence, is known."""

    def __init__(self, names: Sequence[str], length: int) -> None:
        self._places, self._length = {name: place for place, name in enumerate(names)}, length
        self._rows: list[list[int]] = []
        self._right: list[Array] = []
        self._evidence: list[Array] = []
        self._summands: list[Array] = []
        self._may_be_absent: list[bool] = []

    def add(self, number: int, tumor: Tumor, text: str, tokens: Tokens) -> None:
        def under(spans: Sequence[Span]) -> Array:
            marked = np.zeros(self._length, dtype=bool)
            for span in spans:
                marked[1:][tokens.under(span)] = True
            return marked

        tumor = with_named_findings(tumor, text)
        for name, value in tumor.values.items():
            declaration = DECLARATIONS[name]
            applies = not tumor.sites or declaration.applies_to(tumor.sites[0], tumor.histologies[0])
            if row_name(name, POINTER) not in self._places or not (value or applies):
                continue
            spans = tumor.answers.get(name, ()) if value else ()
            evidence = under(spans)
            # For each choice and token: whether that choice, made there, gives the value.
            right = np.zeros((_MOST_CHOICES, self._length), dtype=bool)
            summands = np.full(self._length, -1, dtype=np.int8)
            if value in declaration.values:
                right[list(declaration.values).index(value)] = True
            elif value:
                same = [each[:2] for each in _mentions(declaration, text) if each.value == value]
                proving = [
                    (a, b) for a, b in same if any(a < end + _SLACK and start - _SLACK < b for start, end in spans)
                ]
                # A small number stands in many places by chance.
                right[0] = under(proving if spans and value.isdigit() and int(value) < 3 else same)
                evidence |= under(proving)
                added = tumor.summands.get(name, ())
                # A sole number may be a total, whose parts the label does not show.
                is_sum = name in tumor.summands and (len(added) != 1 or len(spans) > 1)
                if is_sum and _sum(declaration, text, added) == int(value):
                    right[1], summands[:] = evidence, under(added)
            if evidence.any() and not (right & evidence).any():
                continue
            rows = [
                self._places.get(row_name(name, each), -1)
                for each in (EVIDENCE, POINTER, SUMMANDS, *choices(declaration))
            ]
            self._rows.append([number, *rows, *[-1] * (3 + _MOST_CHOICES - len(rows))])
            self._right.append(right)
            self._evidence.append(evidence)
            self._summands.append(summands)
            # Where the evidence was cut off, the value may still be stated a second time.
            self._may_be_absent.append(not evidence.any())

    def tensors(self) -> Batch:
        arrays = {
            "finding_rows": np.array(self._rows, dtype=np.int64).reshape(-1, 4 + _MOST_CHOICES),
            "finding_right": np.array(self._right, dtype=bool).reshape(-1, _MOST_CHOICES, self._length),
            "finding_evidence": np.array(self._evidence, dtype=bool).reshape(-1, self._length),
            "finding_summands": np.array(self._summands, dtype=np.int8).reshape(-1, self._length),
            "finding_may_be_absent": np.array(self._may_be_absent, dtype=bool),
        }
        return {name: torch.from_numpy(array) for name, array in arrays.items()}


def _mentions(declaration: Declaration, text: str) -> Iterator[Mention]:
    """A tally's numbers count as written: "12/12 negative" has no 0 to point at, and is an empty sum."""
    return (whole_numbers if declaration.kind == "tally" else declaration.mentions)(text, 0, len(text))


def _sum(declaration: Declaration, text: str, spans: Sequence[Span]) -> int:
    return sum(int(each.value) for span in spans for each in list(declaration.mentions(text, *span))[:1])


def finding_losses(logits: Tensor, readable: Tensor, batch: Batch) -> dict[str, Tensor]:
    """`logits` is [tumour, row, token], and `readable` says which of each tumour's tokens are the report's.

    A label shows one phrase of several that may state its value. So what is maximised is the value's whole chance,
    wherever the pointer finds it, and beside that its chance within the phrase.
    """
    tumors, rows = batch["finding_rows"][:, 0], batch["finding_rows"][:, 1:]
    own, readable, evidence = logits[tumors[:, None], rows].float(), readable[tumors], batch["finding_evidence"]
    pointer = functional.pad(own[:, 1].masked_fill(~readable, MASKED), (1, 0)).log_softmax(dim=1)
    # A finding without choices has one, which is always made.
    chosen = own[:, 3:].masked_fill((rows[:, 3:] < 0)[..., None], MASKED)
    chosen = torch.where((rows[:, 3] < 0)[:, None, None], 0, chosen.log_softmax(dim=1))
    right = pointer[:, 1:] + chosen.masked_fill(~batch["finding_right"], MASKED).logsumexp(dim=1)
    absent = pointer[:, :1].masked_fill(~batch["finding_may_be_absent"][:, None], MASKED)
    shown = evidence.any(dim=1)
    # A value whose evidence was cut off is not known to be absent.
    tagged = readable & (shown | ~batch["finding_right"].flatten(1).any(dim=1))[:, None]
    summands = batch["finding_summands"]

    def tags(tag_logits: Tensor, wanted: Tensor, where: Tensor) -> Tensor:
        return (functional.binary_cross_entropy_with_logits(tag_logits, wanted.float(), reduction="none") * where).sum()

    sums = {
        "value": -0.35 * torch.cat([absent, right], dim=1).logsumexp(dim=1).sum(),
        "pointer": -0.2 * right.masked_fill(~evidence, MASKED).logsumexp(dim=1)[shown].sum(),
        "phrase": 0.015 * tags(own[:, 0], evidence, tagged),
        "summands": 0.5 * tags(own[:, 2], summands > 0, readable & (summands >= 0)),
    }
    return {name: each / max(len(logits), 1) for name, each in sums.items()}
