"""Counts how often registrars, who see the whole record, give another code than the model."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace

from pathcoder.reports.coder import CoderModel
from pathcoder.reports.decoding import IMPOSSIBLE, Departures, histology_key
from pathcoder_training.reports.observation import Observation

# As if so many more reports had agreed, so that a code with few reports is not judged by them.
_ASSUMED_AGREEMENTS = 15
# What the report says always stays the likeliest answer.
_MOST_DEPARTING = 0.45


def count_departures(coder: CoderModel, observations: Iterable[Observation]) -> Departures:
    """For each site that the model gave, and each histology in each organ: the share of each other label."""
    labels: dict[str, Counter[str | None]] = defaultdict(Counter)
    decoder, calibration = coder.decoder, replace(coder.calibration, departures={})
    for each in observations:
        site_label, histology_label = each.wanted.todays("site"), each.wanted.todays("histology")
        if not {site_label, histology_label} <= decoder.places.keys():
            continue
        decoded = decoder.decode(each.site_views, each.histology_views, calibration)
        site = coder.sites[decoded.sites.argmax()]["code"]
        histology = coder.histologies[decoded.histologies.argmax()]["code"]
        labels[site][None if each.wanted.accepts("site", site) else site_label] += 1
        if each.wanted.accepts("histology", histology):
            labels[histology_key(site, histology)][None] += 1
        elif decoder.ratings[decoder.places[site], decoder.places[histology_label]] != IMPOSSIBLE:
            labels[histology_key(site, histology)][histology_label] += 1
    return {key: shares for key, counts in sorted(labels.items()) if (shares := _shares(counts))}


def _shares(counts: Counter[str | None]) -> dict[str, float]:
    """None counts the agreements."""
    others = {code: count for code, count in counts.most_common() if code}
    total = max(counts.total() + _ASSUMED_AGREEMENTS, sum(others.values()) / _MOST_DEPARTING)
    return {code: round(count / total, 4) for code, count in others.items()}
