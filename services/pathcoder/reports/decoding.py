"""Decodes site and histology together, with SEER's lists of pairs and their frequencies as a prior."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pathcoder.graph import Array, softmax
from pathcoder.reports.calibration import Calibration

# How SEER rates a pair of site and histology.
VALID, UNRATED, IMPOSSIBLE = range(3)
_SHORTLIST = 12


@dataclass(frozen=True)
class Decoded:
    # The chance of every code.
    sites: Array
    histologies: Array
    # As the text alone has it: the chance of each pair of the shortlisted codes.
    shortlists: tuple[Array, Array]
    pairs: Array

    def chance(self, sites: Sequence[int], histologies: Sequence[int]) -> float:
        """The chance that the site is one of `sites` and the histology one of `histologies`."""
        rows, columns = (
            np.array([code in wanted for code in listed.tolist()])
            for listed, wanted in zip(self.shortlists, (sites, histologies), strict=True)
        )
        site, histology = self.sites.take(sites).sum(), self.histologies.take(histologies).sum()
        of_sites = self.pairs[rows]
        apart = of_sites.sum() * self.pairs[:, columns].sum()
        dependence = of_sites[:, columns].sum() / apart if apart > 1e-9 else 1
        return float(min(site * histology * dependence, site, histology))


class Decoder:
    def __init__(self, sites: Sequence[str], histologies: Sequence[str], ratings: Array, frequencies: Array) -> None:
        self.ratings = ratings
        # A registry codes the primary, so never behaviour /6 (metastatic) or /9 (unsure whether primary).
        self._barred = np.array([-1e4 * (code[-1] in "69") for code in histologies])
        usual = frequencies.astype(np.float32) + np.float32(1e-6) * (ratings == VALID) + np.float32(1e-12)
        self._usual_histologies = usual / usual.sum(axis=1, keepdims=True)
        organs = np.array([code[:3] for code in sites])
        subsites = (organs[:, None] == organs) * usual.sum(axis=1)
        self._usual_subsites = subsites / subsites.sum(axis=1, keepdims=True)

    def decode(self, site_views: Array, histology_views: Array, calibration: Calibration) -> Decoded:
        sites = softmax(np.dot(calibration.site_weights, site_views))
        histologies = softmax(np.dot(calibration.histology_weights, histology_views) + self._barred)
        rows, columns = best(sites, _SHORTLIST), best(histologies, _SHORTLIST)
        pairs = sites[rows, None] * histologies[columns]
        # The codes beyond the shortlist keep their share, so that a flat guess does not look sure.
        pairs *= np.exp(np.array(calibration.pair_logits)[self.ratings[rows[:, None], columns]])
        pairs /= pairs.sum()
        listed = pairs.sum(axis=1)
        sites[rows] = listed * sites[rows].sum()
        histologies[columns] = pairs.sum(axis=0) * histologies[columns].sum()
        sites += calibration.other_subsite * (listed @ self._usual_subsites[rows] - sites)
        histologies += calibration.other_histology * (listed @ self._usual_histologies[rows] - histologies)
        return Decoded(sites, histologies, (rows, columns), pairs)


def best(chances: Array, count: int) -> Array:
    """The places of the highest chances, highest first."""
    costs = -chances
    some = costs.argpartition(min(count, len(chances)) - 1)[:count]
    return some[costs[some].argsort(kind="stable")]
