"""Fits a bundle's probabilities and its review threshold to labelled reports."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from pathcoder.bundle import Bundle, seal
from pathcoder.errors import InputError
from pathcoder.graph import Array
from pathcoder.reports.calibration import Calibration
from pathcoder.reports.coder import CoderModel
from pathcoder.reports.extractor import ExtractorModel
from pathcoder_training.reports.agreement import Case, development_cases
from pathcoder_training.reports.card import state_scores
from pathcoder_training.reports.evaluation import page_scores
from pathcoder_training.reports.observation import Observation, observe

LEAST_REPORTS = 50
# A site's own reports may all be easy ones, and the threshold must hold for the rest too.
_LEAST_THRESHOLD = 0.6
# The weights of the three views for each axis, two pair logits, and two shares of other codes.
_BOUNDS = [(0.05, 2.0)] * 6 + [(-3.0, -0.3), (-10.0, -3.0), (0.002, 0.1), (0.002, 0.1)]
# With fewer right or wrong values than this, the findings keep their calibration.
_LEAST_VALUES = 30


def calibrate(
    bundle: Bundle, cases: Sequence[Case], accuracy: float, out: Path, threshold: float | None = None
) -> Calibration:
    """Write a copy of `bundle` whose unreviewed codes for `cases` are right at least `accuracy` of the time.

    A given `threshold` is kept, and only the probabilities are fitted.
    """
    if len(cases) < LEAST_REPORTS:
        raise InputError(f"calibration needs at least {LEAST_REPORTS} labelled reports, and there are {len(cases)}")
    is_copy = out.resolve() != bundle.folder.resolve()
    if is_copy and out.exists() and any(out.iterdir()):
        raise InputError(f"{out} is not empty; give --output a new folder")
    extractor, coder = ExtractorModel(bundle), CoderModel(bundle)
    extractor.calibration = Calibration(least_finding_confidence=0)
    labelled = observe(extractor, coder, cases)
    # The written cases speak for the rare codes that few registries' samples hold.
    written = observe(extractor, coder, (each for each in development_cases() if len(each.tumors) == 1))
    coder.calibration = _fit_codes(coder, [*labelled, *written])
    passed = [(each.case, response) for each in labelled if not (response := each.response(coder, 0)).needs_review]
    if threshold is None:
        threshold = _threshold(
            [(each.confidence, case.is_met_by(each)) for case, each in passed if each.tumors], accuracy
        )
    odds = _fit_findings(coder, labelled) or coder.calibration.finding_odds
    calibration = replace(coder.calibration, review_threshold=threshold, finding_odds=odds)
    if is_copy:
        shutil.copytree(bundle.folder, out, dirs_exist_ok=True, copy_function=shutil.copyfile)
    (out / "reports/calibration.json").write_text(json.dumps(asdict(calibration), indent=1))
    if any(each.kind == "page" for each in cases):
        coder.calibration = calibration
        state_scores(out / "reports", len(cases), page_scores(cases, [each.response(coder) for each in labelled]))
    seal(out, bundle.precision)
    return calibration


def _threshold(answers: list[tuple[float, bool]], accuracy: float) -> float:
    """The lowest confidence at and above which the answers are accurate enough."""
    answers.sort(reverse=True)
    running = np.cumsum([right for _, right in answers]) / (np.arange(len(answers)) + 1)
    enough = np.flatnonzero(running >= accuracy)
    return max(answers[enough[-1]][0], _LEAST_THRESHOLD) if len(enough) else Calibration.review_threshold


def _fit_codes(coder: CoderModel, observations: Sequence[Observation]) -> Calibration:
    def right(case: Case, axis: str, labels: list[dict[str, str]]) -> list[int]:
        return [place for place, label in enumerate(labels) if case.tumors[0].accepts(axis, label["code"])]

    def calibration(values: list[float]) -> Calibration:
        weights = replace(coder.calibration, site_weights=values[:3], histology_weights=values[3:6])
        return replace(weights, pair_logits=[0.0, *values[6:8]], other_subsite=values[8], other_histology=values[9])

    rows = [
        (each.views[0], right(each.case, "site", coder.sites), right(each.case, "histology", coder.histologies))
        for each in observations
        if len(each.case.tumors) == 1
    ]

    def surprise(values: Array) -> float:
        tried = calibration(values.tolist())
        chances = [coder.decoder.decode(*views, tried).chance(sites, histologies) for views, sites, histologies in rows]
        return float(-np.log(np.array(chances) + 1e-6).mean())

    start = Calibration()
    values = [
        *start.site_weights,
        *start.histology_weights,
        *start.pair_logits[1:],
        start.other_subsite,
        start.other_histology,
    ]
    fitted = minimize(
        surprise, values, method="SLSQP", bounds=_BOUNDS, options={"maxiter": 15, "eps": 1e-4, "ftol": 1e-4}
    )
    return calibration(fitted.x.round(3).tolist())


def _fit_findings(coder: CoderModel, observations: Sequence[Observation]) -> Sequence[float] | None:
    """Platt's scaling, on labels that say what the page states. A registry's may come from another document."""
    given = [
        (finding.confidence, is_right)
        for each in observations
        for _, _, finding, is_right in each.case.compared_findings(each.response(coder))
        if finding
    ]
    rights = [is_right for _, is_right in given]
    if min(rights.count(True), rights.count(False)) < _LEAST_VALUES:
        return None
    logits = logit(np.clip([[chance] for chance, _ in given], 1e-4, 1 - 1e-4))
    fitted = LogisticRegression().fit(logits, rights)
    return round(float(fitted.coef_[0, 0]), 3), round(float(np.exp(fitted.intercept_[0])), 3)
