"""What the classifier makes of labelled reports, before any calibration."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from pathcoder.graph import Array
from pathcoder.reports.coder import CoderModel
from pathcoder.reports.extractor import ExtractorModel
from pathcoder.reports.flow import describe
from pathcoder.serving.local import default_workers
from pathcoder.v1.extractor_pb2 import ExtractRequest, Inquiry
from pathcoder_training.reports.agreement import Case, Wanted
from pathcoder_training.reports.stamps import without_stamps


@dataclass(frozen=True)
class Observation:
    wanted: Wanted
    # The logits of every code, with a row for each view.
    site_views: Array
    histology_views: Array


def observe(extractor: ExtractorModel, coder: CoderModel, cases: Iterable[Case]) -> list[Observation]:
    """One for each case that has a single tumour."""

    def observation(case: Case) -> Observation:
        text = without_stamps(case.text)
        (extraction,) = extractor.extract(ExtractRequest(inquiries=[Inquiry(text=text)])).extractions
        return Observation(case.tumors[0], *coder.view_logits(describe(text, extraction.tumors[0])))

    with ThreadPoolExecutor(default_workers("cpu")) as pool:
        return list(pool.map(observation, (case for case in cases if len(case.tumors) == 1)))
