"""The witnesses beside the model: the term screen, and the counts."""

from collections.abc import Collection

from pathcoder.marrow.counts.declaration import ANY_ABNORMAL, COUNTS, Source, Statement
from pathcoder.marrow.counts.reader import Differential
from pathcoder.marrow.labels import IRON_DEFICIENCY, NEOPLASMS, NORMAL
from pathcoder.marrow.synopsis import Synopsis
from pathcoder.marrow.wording import CLONAL, MANY_BLASTS
from pathcoder.screening import Kind, Screen


def doubts_of_witnesses(text: str, synopsis: Synopsis, labels: Collection[str]) -> list[str]:
    """The reasons for review. `normal` must have no word that leaves cancer open; other labels, none that names one."""
    if not labels:
        return []
    unexplained = _unexplained_counts(synopsis.differential, labels)
    doubts = {}
    if NEOPLASMS.isdisjoint(labels):
        screen = Screen(text)
        kinds = (Kind.CANCER, Kind.OPEN) if NORMAL in labels else (Kind.CANCER,)
        doubts = {
            "not_english": screen.document.foreign,
            "correction": screen.document.correction,
            "unexplained_term": any(hit.kind in kinds for hit in screen.unexplained())
            or bool(synopsis.wording.affirmed(CLONAL)),
            "excess_blasts": "blasts" in unexplained or bool(synopsis.wording.affirmed(MANY_BLASTS)),
        }
        unexplained.discard("blasts")
    return [reason for reason, holds in (doubts | {"unexplained_count": bool(unexplained)}).items() if holds]


def _unexplained_counts(differential: Differential, labels: Collection[str]) -> set[str]:
    given = {*labels, *([ANY_ABNORMAL] if set(labels) - {NORMAL, IRON_DEFICIENCY} else [])}
    unexplained = set()
    for name, declaration in COUNTS.items():
        stated = differential.of_marrow(name)
        if declaration.is_grave and NEOPLASMS.isdisjoint(labels):
            # The blood's count matters too. An earlier one does if it is the only one, since it may be misplaced.
            every = (each for each in differential.statements if each.name == name)
            stated = [each for each in every if each.source != Source.EARLIER or not stated]
        bands = (declaration.band(_telling_value(each, declaration.is_grave)) for each in stated)
        if any(band.labels and given.isdisjoint(band.labels) for band in bands):
            unexplained.add(name)
    return unexplained


def _telling_value(statement: Statement, is_grave: bool) -> float:
    """Of the values that a bound or a doubtful number allows, the one to be explained."""
    if statement.most >= COUNTS[statement.name].bounds[1]:
        return max(statement.least, COUNTS[statement.name].usual)
    if is_grave:
        return statement.most
    return statement.least or min(statement.most, COUNTS[statement.name].usual)
