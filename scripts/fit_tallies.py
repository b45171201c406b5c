"""Fits the weights of findings/tallies.py to page labels: python -m scripts.fit_tallies LABELS TEXTS..."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from unittest import mock

import click
import numpy as np
from scipy.optimize import minimize

from pathcoder.bundle import Bundle
from pathcoder.findings import tallies
from pathcoder.findings.declaration import DECLARATIONS
from pathcoder.graph import Array, softmax
from pathcoder.reports.extractor import ExtractorModel
from pathcoder.v1.extractor_pb2 import ExtractRequest, Inquiry
from pathcoder_training.reports.example import Example
from pathcoder_training.reports.pages import read_pages


@click.command(help=__doc__)
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--models", type=click.Path(exists=True, path_type=Path), help="A bundle, if not the built-in one.")
def main(files: tuple[Path, ...], models: Path | None) -> None:
    cases = list(_cases(ExtractorModel(Bundle(models)), read_pages(files)))

    def surprise(weights: Array) -> tuple[float, Array]:
        """With its gradient, and a penalty on large weights."""
        loss, gradient = weights @ weights / 2, weights.copy()
        for signs, right in cases:
            scores = signs @ weights
            loss += np.logaddexp.reduce(scores) - np.logaddexp.reduce(scores[right])
            gradient += softmax(scores) @ signs - softmax(scores[right]) @ signs[right]
        return float(loss), gradient

    fitted = minimize(surprise, np.array(tallies.WEIGHTS), jac=True, tol=0.1)
    print(f"{len(cases)} tallies: {tallies.Signs(*fitted.x.round(2).tolist())}")


def _cases(extractor: ExtractorModel, pages: Sequence[Example]) -> Iterator[tuple[Array, Array]]:
    """For each tally that some choice gets right: every choice's signs, and which are right."""
    for page in (each for each in pages if len(each.tumors) == 1):
        for name in ("nodes_positive", "nodes_examined"):
            if not (value := page.tumors[0].values.get(name)):
                continue
            # The passages are as in serving, and only this tally is added up.
            findings = [name, *(other for other, each in DECLARATIONS.items() if each.kind != "tally")]
            with mock.patch.object(tallies, "choices", wraps=tallies.choices) as asked:
                extractor.extract(ExtractRequest(inquiries=[Inquiry(text=page.text, findings=findings)]))
            for call in asked.call_args_list[:1]:
                totals, signs = map(np.array, zip(*tallies.choices(*call.args), strict=True))
                if int(value) in totals:
                    yield signs, totals == int(value)


if __name__ == "__main__":
    main()
