"""The second witness to a marrow that the model finds free of neoplasm."""

from collections.abc import Collection

from pathcoder.marrow.blasts import has_excess_blasts
from pathcoder.marrow.labels import NEOPLASMS, NORMAL
from pathcoder.screening import Kind, Screen


def doubts_of_screen(text: str, labels: Collection[str]) -> list[str]:
    """The reasons for review. `normal` must have no word that leaves cancer open; other labels, none that names one."""
    if not labels or not NEOPLASMS.isdisjoint(labels):
        return []
    screen = Screen(text)
    kinds = (Kind.CANCER, Kind.OPEN) if NORMAL in labels else (Kind.CANCER,)
    doubts = {
        "not_english": screen.document.foreign,
        "correction": screen.document.correction,
        "unexplained_term": any(hit.kind in kinds for hit in screen.unexplained()),
        "excess_blasts": has_excess_blasts(text),
    }
    return [reason for reason, holds in doubts.items() if holds]
