"""Tells the plain reports, for which the quick encoder's reading stands. The full encoder reads all others again."""

import numpy as np

from pathcoder.bundle import Bundle
from pathcoder.graph import Graph, softmax
from pathcoder.v1.extractor_pb2 import Extraction

_SURE_VERDICT = 0.98
# A fainter mention of another tumour than this is no reason to look again.
_FAINTEST_RIVAL = 0.02
_LEAST_EVIDENCE = 0.5


class PlainTest:
    """A plain report has one tumour, with sure codes. So the quick encoder never clears a report."""

    def __init__(self, bundle: Bundle) -> None:
        self._classifier = Graph.load(bundle, "reports/classifier")

    def confidence(self, extraction: Extraction) -> float:
        """The uncalibrated chance of the codes and the side, or 0 for a report that is not plain in another way."""
        tumor, *rivals = extraction.tumors
        if (
            extraction.unread_diagnoses
            or min(extraction.verdict.tumor, tumor.confidence) < _SURE_VERDICT
            or min(tumor.site.confidence, tumor.histology.confidence) < _LEAST_EVIDENCE
            or any(each.confidence > _FAINTEST_RIVAL for each in rivals)
        ):
            return 0
        context = np.frombuffer(tumor.context, dtype="<f4")
        sites, histologies = self._classifier(views=np.concatenate([np.zeros_like(context), context])[None])
        return float(softmax(sites).max() * softmax(histologies).max() * tumor.side_confidence)
