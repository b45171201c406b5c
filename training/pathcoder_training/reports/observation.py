"""What the models make of labelled reports, before any calibration."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from pathcoder.graph import Array
from pathcoder.reports.answer import compose
from pathcoder.reports.coder import CoderModel
from pathcoder.reports.extractor import ExtractorModel
from pathcoder.reports.flow import FINDINGS, describe
from pathcoder.serving.machine import usable_cores
from pathcoder.v1.extractor_pb2 import Extraction, ExtractRequest, Inquiry
from pathcoder.v1.gateway_pb2 import CodeReportRequest, CodeReportResponse
from pathcoder_training.reports.agreement import Case


@dataclass(frozen=True)
class Observation:
    case: Case
    extraction: Extraction
    # For each of the extraction's tumours: the logits of the sites and of the histologies, with a row for each view.
    views: list[tuple[Array, Array]]

    def response(self, coder: CoderModel, review_threshold: float | None = None) -> CodeReportResponse:
        """The answer under the coder's present calibration, without running a model again."""
        request = CodeReportRequest(text=self.case.text, review_threshold=review_threshold)
        return compose(request, self.extraction, [coder.classification(*each) for each in self.views])


def observe(extractor: ExtractorModel, coder: CoderModel, cases: Iterable[Case]) -> list[Observation]:
    def observation(case: Case) -> Observation:
        request = ExtractRequest(inquiries=[Inquiry(text=case.text, findings=FINDINGS)])
        (extraction,) = extractor.extract(request).extractions
        return Observation(case, extraction, coder.view_logits([describe(each) for each in extraction.tumors]))

    with ThreadPoolExecutor(usable_cores()) as pool:
        return list(pool.map(observation, cases))
