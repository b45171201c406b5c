"""Fits a bundle's probabilities and its review threshold to labelled reports."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

import pathcoder
from pathcoder.bundle import Bundle, seal
from pathcoder.errors import InputError
from pathcoder.graph import Array
from pathcoder.reports.coder import CoderModel
from pathcoder.reports.decoding import Calibration, Departures
from pathcoder.reports.extractor import ExtractorModel
from pathcoder_training.reports.agreement import Case, development_cases
from pathcoder_training.reports.departures import count_departures
from pathcoder_training.reports.observation import Observation, observe

LEAST_REPORTS = 50
# A site's own reports may all be easy ones, and the threshold must hold for the rest too.
_LEAST_THRESHOLD = 0.6
# The weights of the three views for each axis, two pair logits, two shares of other codes, the departures' weight.
_BOUNDS = [(0.05, 2.0)] * 6 + [(-3.0, -0.3), (-10.0, -3.0), (0.01, 0.1), (0.01, 0.1), (0.0, 1.0)]


def calibrate(
    bundle: Bundle,
    cases: Sequence[Case],
    accuracy: float,
    out: Path,
    threshold: float | None = None,
    counted: Sequence[Case] = (),
) -> Calibration:
    """Write a copy of `bundle` whose unreviewed answers to `cases` are right at least `accuracy` of the time.

    A given `threshold` is kept, and only the probabilities are fitted. Departures are counted anew on any `counted`.
    """
    if len(cases) < LEAST_REPORTS:
        raise InputError(f"calibration needs at least {LEAST_REPORTS} labelled reports, and there are {len(cases)}")
    calibration = _fit_probabilities(bundle, cases, counted)
    if out.resolve() != bundle.folder.resolve():
        if out.exists() and any(out.iterdir()):
            raise InputError(f"{out} is not empty; give --output a new folder")
        shutil.copytree(bundle.folder, out, dirs_exist_ok=True, copy_function=shutil.copyfile)
    if threshold is None:
        _store(calibration, out, bundle)
        with pathcoder.load(out) as client:
            responses = client.code_many((case.text for case in cases), review_threshold=0)
            pairs = [(case, each) for case, each in zip(cases, responses, strict=True) if not each.needs_review]
        threshold = _threshold([(each.confidence, case.is_met_by(each)) for case, each in pairs], accuracy)
    calibration = replace(calibration, review_threshold=threshold)
    _store(calibration, out, bundle)
    return calibration


def _store(calibration: Calibration, out: Path, bundle: Bundle) -> None:
    (out / "reports/calibration.json").write_text(json.dumps(asdict(calibration), indent=1))
    seal(out, bundle.precision)


def _threshold(answers: list[tuple[float, bool]], accuracy: float) -> float:
    """The lowest confidence at and above which the answers are accurate enough."""
    answers.sort(reverse=True)
    running = np.cumsum([right for _, right in answers]) / (np.arange(len(answers)) + 1)
    enough = np.flatnonzero(running >= accuracy)
    return max(answers[enough[-1]][0], _LEAST_THRESHOLD) if len(enough) else Calibration.review_threshold


def _fit_probabilities(bundle: Bundle, cases: Sequence[Case], counted: Sequence[Case]) -> Calibration:
    extractor, coder = ExtractorModel(bundle), CoderModel(bundle)
    departures = (
        count_departures(coder, observe(extractor, coder, counted)) if counted else coder.calibration.departures
    )

    def right(each: Observation, axis: str, labels: list[dict[str, str]]) -> list[int]:
        return [place for place, label in enumerate(labels) if each.wanted.accepts(axis, label["code"])]

    # The written cases speak for the rare codes that few registries' samples hold.
    labelled, written = (
        [
            (each, right(each, "site", coder.sites), right(each, "histology", coder.histologies))
            for each in observe(extractor, coder, some)
        ]
        for some in (cases, development_cases())
    )

    def surprise(values: Array) -> float:
        calibration = _calibration(values.tolist(), departures)
        # No registrar stands between a written case's words and its label.
        groups = ((labelled, calibration), (written, replace(calibration, departure_weight=0)))
        chances = [
            coder.decoder.decode(each.site_views, each.histology_views, its_calibration).chance(sites, histologies)
            for observations, its_calibration in groups
            for each, sites, histologies in observations
        ]
        return float(-np.log(np.array(chances) + 1e-6).mean())

    start = Calibration()
    values = [
        *start.site_weights,
        *start.histology_weights,
        *start.pair_logits[1:],
        start.other_subsite,
        start.other_histology,
        start.departure_weight,
    ]
    fitted = minimize(
        surprise, values, method="SLSQP", bounds=_BOUNDS, options={"maxiter": 15, "eps": 1e-4, "ftol": 1e-4}
    )
    return _calibration(fitted.x.round(3).tolist(), departures)


def _calibration(values: list[float], departures: Departures) -> Calibration:
    return Calibration(values[:3], values[3:6], [0.0, *values[6:8]], values[8], values[9], departures, values[10])
