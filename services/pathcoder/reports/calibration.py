"""What `pathcoder train calibrate` fits to labelled reports."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

from pathcoder.bundle import Bundle


@dataclass(frozen=True)
class Calibration:
    # The weight of each view's logits, which is also its inverse temperature.
    site_weights: Sequence[float] = (0.5, 0.3, 0.1)
    histology_weights: Sequence[float] = (0.5, 0.3, 0.1)
    # What is added to the logit of a valid, an unrated and an impossible pair.
    pair_logits: Sequence[float] = (0.0, -1.0, -4.0)
    # How often the right code is another of the organ's usual subsites or histologies, however sure the model is.
    other_subsite: float = 0.02
    other_histology: float = 0.02
    # The power that the odds of a finding's value are raised to, and what they are then multiplied by.
    finding_odds: Sequence[float] = (1.0, 1.0)
    least_finding_confidence: float = 0.7
    # Above 1, nothing passes without review.
    review_threshold: float = 2.0

    @classmethod
    def load(cls, bundle: Bundle) -> "Calibration":
        """Formats 2 and 3 also hold registrars' departures, which are not used."""
        stored = bundle.read_json("reports/calibration.json")
        return cls(**{each.name: stored[each.name] for each in fields(cls) if each.name in stored})

    def finding_confidence(self, chance: float) -> float:
        power, factor = self.finding_odds
        right, wrong = factor * chance**power, max(1 - chance, 1e-4) ** power
        return float(right / (right + wrong))
