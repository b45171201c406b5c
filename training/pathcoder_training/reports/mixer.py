"""Mixes real, written and generated reports into the stream of examples that training sees."""

import random
import re
from collections.abc import Sequence
from dataclasses import replace

from pathcoder import registry
from pathcoder_training.findings.specimens import specimen_report
from pathcoder_training.reports.example import Example, Tumor
from pathcoder_training.reports.generator import Generator
from pathcoder_training.reports.noise import with_noise
from pathcoder_training.reports.organs import may_be_one, side_in
from pathcoder_training.reports.procedures import with_procedure
from pathcoder_training.reports.reassurances import with_reassurances
from pathcoder_training.reports.renaming import with_other_histology, with_subtype_apart
from pathcoder_training.reports.subsites import with_decoy, with_peritoneal_origin, with_subsite, without_unread_subsite
from pathcoder_training.reports.swaps import swapped, without_subsite
from pathcoder_training.reports.variants import variant
from pathcoder_training.reports.written import cases, patterned_case

_SENTENCE = re.compile(r"(?<=[.\n])\s*")
_TELLS_OF_A_TUMOR = re.compile(
    r"oma|tumou?r|cancer|malign|neopla|metasta|invas|invad|grade|gleason|stag|p[tn]\w?\d|node|differentiated|positive|type"
    r"|situ|mass|atypi|mito|[dl]cis|receptor|her|left|right|histol|margin|necro|infiltr"
    r"|\d ?[cme]m|ulcer|pleura|biops|ectomy|excis|resect",
    re.IGNORECASE,
)
_VARIANT_SHARE, _WRITTEN_SHARE, _PATTERNED_SHARE = 0.14, 0.38, 0.12
_LONG_SHARE, _SHORT_SHARE = 0.08, 0.5
_REASSURED_SHARE, _SWAPPED_SHARE = 0.2, 0.85


class Mixer:
    def __init__(self, generator: Generator, real: Sequence[Example], separator: str) -> None:
        self._generator, self._separator = generator, f" {separator} "
        self._whole = {each.id: each for each in real if each.id}
        self._long_cases = [each for each in cases() if len(each.text) > 750]
        self._short_cases = [each for each in cases() if len(each.text) < 250]
        self._terse_cases = [each for each in cases() if len(each.text) < 150]
        self._abstracts = [each for each in cases() if any(any(tumor.values.values()) for tumor in each.tumors)]
        # Letterheads, gross descriptions and OCR debris, so that looking real is no sign of cancer.
        sample = random.Random(0).sample(list(real), min(len(real), 1500))
        self._filler = [each for example in sample for each in _SENTENCE.split(example.text) if len(each) > 8]
        self._filler = [each[:300] for each in self._filler if not _TELLS_OF_A_TUMOR.search(each)]

    def invented(self, rng: random.Random, most_filler: int = 5) -> Example:
        """A written or generated report. `most_filler` bounds the real sentences put before it and after it."""
        if rng.random() < _VARIANT_SHARE:
            example = variant(rng)
        elif rng.random() < _WRITTEN_SHARE:
            # Long cases are few, and they are where a diagnosis gets lost.
            luck = rng.random()
            example = rng.choice(
                self._long_cases if luck < _LONG_SHARE else self._short_cases if luck > 1 - _SHORT_SHARE else cases()
            )
            example = with_other_histology(rng, self._generator.draws, example) if rng.random() < 0.25 else example
            example = swapped(rng, example) if rng.random() < 0.5 else example
        else:
            example = patterned_case(rng) if rng.random() < _PATTERNED_SHARE else self._generator.report(rng)
        if example.verdict in ("tumor", "benign") and rng.random() < _REASSURED_SHARE:
            example = with_reassurances(rng, example)
        if example.verdict in ("tumor", "benign") and rng.random() < 0.06:
            example = self._joined(
                rng, example, self._generator.report(rng, rng.choice(("benign", "benign", "biopsy")))
            )
        if self._filler and (most_filler > 5 or rng.random() < 0.12):
            example = self._padding(rng, most_filler).followed_by(example).followed_by(self._padding(rng, most_filler))
        return with_noise(rng, with_procedure(example))

    def abstract(self, rng: random.Random) -> Example:
        """A written or generated report that is rich in findings."""
        if (luck := rng.random()) < 0.3:
            example = specimen_report(rng)
        else:
            example = rng.choice(self._abstracts) if luck < 0.46 else self._generator.report(rng, "abstract")
        return with_noise(rng, with_procedure(example))

    def terse(self, rng: random.Random) -> Example:
        """A diagnosis of a line or two, as most of a laboratory's feed is. It costs few tokens."""
        example = rng.choice(self._terse_cases)
        if (
            example.verdict == "benign"
            and rng.random() < 0.25
            and (named := rng.choice(self._terse_cases)).verdict == "benign"
        ):
            example = example.followed_by(named)
        return with_noise(rng, with_procedure(example)) if rng.random() < 0.5 else with_procedure(example)

    def side_by_side(self, rng: random.Random, real: Example, other: Example) -> Example:
        """Two real reports in one text, unless they might be of one primary."""
        real, other = self._as_stated(real), self._as_stated(other)
        joined = self._joined(rng, real, other) if real.tumors and other.tumors else real
        return swapped(rng, joined)

    def varied(self, rng: random.Random, real: Example) -> Example:
        """A real report, often with another side, subsite or tumour type written in, or a second primary added."""
        procedure, draws = real.procedure, self._generator.draws
        real = self._as_stated(real)
        if rng.random() < _SWAPPED_SHARE:
            real = swapped(rng, real)
        luck = rng.random()
        if luck < 0.3:
            real = with_subsite(rng, draws, without_subsite(rng, real), self._separator)
        elif luck < 0.34:
            real = without_subsite(rng, real)
        elif luck < 0.54:
            real = with_peritoneal_origin(rng, real, self._separator)
        if rng.random() < 0.12:
            real = with_decoy(rng, draws, real, self._separator)
        luck = rng.random()
        if luck < 0.12:
            real = with_other_histology(rng, draws, real)
        elif luck < 0.2:
            real = with_subtype_apart(rng, draws, real, self._separator)
        elif luck < 0.24 and real.tumors and real.tumors[0].mentions:
            real = self._joined(rng, real, self._generator.report(rng, "biopsy"))
        return with_noise(rng, replace(real, procedure=procedure))

    def _as_stated(self, passages: Example) -> Example:
        """Without the subsite and side that only the unread part of the report gives."""
        if not side_in(passages.text):
            tumors = [replace(each, side=None) if each.side else each for each in passages.tumors]
            passages = replace(passages, tumors=tumors)
        return without_unread_subsite(passages, self._whole.get(passages.id, passages))

    def _padding(self, rng: random.Random, most: int) -> Example:
        start = rng.randrange(len(self._filler))
        sentences = self._filler[start : start + rng.randint(0, most)]
        gaps = (" ", " ", " ", self._separator) if most <= 5 else (" ",)
        return Example("".join(rng.choice(gaps) + each for each in sentences), "no_diagnosis")

    def _joined(self, rng: random.Random, example: Example, other: Example) -> Example:
        if not all(_are_separate(one, two) for one in example.tumors for two in other.tumors):
            return example
        if rng.random() < 0.5 and not (example.tumors and other.tumors):
            example, other = other, example
        return example.followed_by(other, rng.choice(("\n", "\n", self._separator)))


def _are_separate(*tumors: Tumor) -> bool:
    """Two primaries by the rules, and in one organ only if on its two sides."""
    if not all(each.sites and each.histologies for each in tumors):
        return False
    one, two = (registry.Tumor(each.sites[0], each.histologies[0], each.side or "") for each in tumors)
    apart = one.site[:3] != two.site[:3] or {each.side for each in tumors} == {"left", "right"}
    return apart and not may_be_one(one, two)
