"""Decodes site and histology together, with SEER's lists of pairs and their frequencies as a prior."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from pathcoder.graph import Array, softmax

# How SEER rates a pair of site and histology.
VALID, UNRATED, IMPOSSIBLE = range(3)
_SHORTLIST = 12
# Codes less likely than this have no share worth passing on.
_LEAST_DEPARTING = 0.01

# By site, and by `histology_key`: the share of registrars who gave each other code.
Departures = Mapping[str, Mapping[str, float]]


@dataclass(frozen=True)
class Calibration:
    """Fitted on labelled reports by `pathcoder train calibrate`."""

    # The weight of each view's logits, which is also its inverse temperature.
    site_weights: Sequence[float] = (0.5, 0.3, 0.1)
    histology_weights: Sequence[float] = (0.5, 0.3, 0.1)
    # What is added to the logit of a valid, an unrated and an impossible pair.
    pair_logits: Sequence[float] = (0.0, -1.0, -4.0)
    # How often a registrar, who sees more than the report, gives another of the organ's usual subsites or histologies.
    other_subsite: float = 0.02
    other_histology: float = 0.02
    # The same for particular codes, where it was counted, and how far those counts hold.
    departures: Departures = field(default_factory=dict)
    departure_weight: float = 1.0
    # Above 1, nothing passes without review.
    review_threshold: float = 2.0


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
            (listed[:, None] == wanted).any(axis=1)
            for listed, wanted in zip(self.shortlists, (sites, histologies), strict=True)
        )
        site, histology = self.sites[sites].sum(), self.histologies[histologies].sum()
        apart = self.pairs[rows].sum() * self.pairs[:, columns].sum()
        dependence = self.pairs[rows][:, columns].sum() / apart if apart > 1e-9 else 1
        return float(min(site * histology * dependence, site, histology))


class Decoder:
    def __init__(self, sites: Sequence[str], histologies: Sequence[str], ratings: Array, frequencies: Array) -> None:
        self.ratings = ratings
        self._sites, self._histologies = sites, histologies
        self.places = {code: place for axis in (sites, histologies) for place, code in enumerate(axis)}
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
        pairs = np.outer(sites[rows], histologies[columns])
        # The codes beyond the shortlist keep their share, so that a flat guess does not look sure.
        pairs *= np.exp(np.take(calibration.pair_logits, self.ratings[rows][:, columns]))
        pairs /= pairs.sum()
        sites[rows] = pairs.sum(axis=1) * sites[rows].sum()
        histologies[columns] = pairs.sum(axis=0) * histologies[columns].sum()
        listed = pairs.sum(axis=1)
        site = self._sites[rows[listed.argmax()]]
        self._depart(sites, {row: self._sites[row] for row in rows.tolist()}, calibration)
        self._depart(
            histologies, {each: histology_key(site, self._histologies[each]) for each in columns.tolist()}, calibration
        )
        sites += calibration.other_subsite * (listed @ self._usual_subsites[rows] - sites)
        histologies += calibration.other_histology * (listed @ self._usual_histologies[rows] - histologies)
        return Decoded(sites, histologies, (rows, columns), pairs)

    def _depart(self, chances: Array, keys: Mapping[int, str], calibration: Calibration) -> None:
        """Moves a share of each code's chance to the codes that registrars gave in its place."""
        for (place, key), chance in zip(keys.items(), chances[list(keys)].tolist(), strict=True):
            if chance > _LEAST_DEPARTING:
                for code, share in calibration.departures.get(key, {}).items():
                    moved = chance * share * calibration.departure_weight
                    chances[place] -= moved
                    chances[self.places[code]] += moved


def histology_key(site: str, histology: str) -> str:
    return f"{site[:3]} {histology}"


def best(chances: Array, count: int) -> Array:
    """The places of the highest chances, highest first."""
    some = np.argpartition(-chances, min(count, len(chances)) - 1)[:count]
    return some[np.argsort(-chances[some], kind="stable")]
