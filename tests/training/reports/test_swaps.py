import random
from dataclasses import replace

import pytest

from pathcoder import registry
from pathcoder.bundle import DEFAULT_FOLDER
from pathcoder.reports.decoding import IMPOSSIBLE
from pathcoder_training.reports.draws import Draws
from pathcoder_training.reports.example import Tumor
from pathcoder_training.reports.renaming import with_subtype_apart
from pathcoder_training.reports.subsites import with_decoy, with_subsite, without_unread_subsite
from pathcoder_training.reports.swaps import in_another_part, mirrored, site_phrases, swapped
from pathcoder_training.reports.variants import filled, variant_entries
from pathcoder_training.reports.written import unmark
from pathcoder_training.terminology.labels import Labels

LABELS = Labels.load(DEFAULT_FOLDER / "reports")


def report(marked, site, side=""):
    return unmark(marked + ": {h1 carcinoma}.", "tumor", {1: Tumor((site,), ("8010/3",), side, proved=True)})


def outcomes(change, example):
    changed = [change(random.Random(seed), example) for seed in range(200)]
    return {(site_phrases(each.text, each.tumors[0]), *each.tumors[0].sites, each.tumors[0].side) for each in changed}


def test_a_breast_keeps_its_clock_and_its_quadrant_in_step():
    found = outcomes(swapped, report("{s1 Left breast, 2:00}", "C50.4", "left"))
    assert found == {
        (f"{side.title()} breast, {hour}:00", site, side)
        for side, hours in (("left", (10, 8, 2, 4)), ("right", (2, 4, 10, 8)))
        for hour, site in zip(hours, ("C50.2", "C50.3", "C50.4", "C50.5"), strict=True)
    }


def test_a_subtype_apart_from_the_diagnosis_gives_the_code():
    example, draws = report("{s1 Kidney}", "C64.9"), Draws(LABELS, None)
    changed = [with_subtype_apart(random.Random(seed), draws, example, " ") for seed in range(200)]
    chromophobes = [each for each in changed if each.tumors[0].histologies == ("8317/3",)]
    assert chromophobes
    for each in chromophobes:
        subtype, family = (each.text[slice(*span)].lower() for span in each.tumors[0].answers["histology"])
        assert "chromophobe" in subtype and "chromophobe" not in family and f"kidney: {family}." in each.text.lower()


def test_a_left_lung_gains_no_middle_lobe():
    found = outcomes(in_another_part, report("{s1 LEFT UPPER LOBE}", "C34.1", "left"))
    assert ("LEFT LOWER LOBE", "C34.3", "left") in found
    assert {site for _, site, _ in found} == {"C34.3", "C34.8"}


@pytest.mark.parametrize(
    "example",
    [
        report("{s1 Right colon}", "C18.2"),
        report("{s1 Right middle lobe}", "C34.2", "right"),
        report("{s1 L breast}", "C50.9", "left"),
        report("{s1 Left breast at two o'clock}", "C50.4", "left"),
    ],
)
def test_a_side_that_cannot_be_mirrored_stays(example):
    assert mirrored(example) == example


def test_a_subsite_that_is_also_told_in_other_words_stays():
    example = report("Lingula. {s1 Left upper lobe}", "C34.1", "left")
    assert outcomes(in_another_part, example) == {("Left upper lobe", "C34.1", "left")}


def test_an_added_line_gives_the_subsite_and_a_decoy_does_not():
    example, draws = report("{s1 Left lung}", "C34.9", "left"), Draws(LABELS, None)
    added = outcomes(lambda rng, each: with_subsite(rng, draws, each, " [SEP] "), example)
    assert {"C34.1", "C34.3"} <= {site for _, site, _ in added} <= {"C34.0", "C34.1", "C34.3", "C34.8", "C34.9"}
    assert all(phrases.endswith("Left lung") for phrases, _, _ in added)
    assert outcomes(lambda rng, each: with_decoy(rng, draws, each, " [SEP] "), example) == {
        ("Left lung", "C34.9", "left")
    }


def test_a_subsite_is_not_taught_from_passages_that_lack_it():
    whole = report("{s1 Parietal} mass. {s1 Brain}", "C71.3")
    assert without_unread_subsite(whole, whole) == whole
    passages = whole.edited([(0, 15, "")], keep_inside=False)
    assert without_unread_subsite(passages, whole).tumors == [replace(passages.tumors[0], sites=("C71.9",))]


def test_variants_are_filled_with_possible_and_separate_tumours():
    rng = random.Random(0)
    for example in (filled(rng, entry) for entry in variant_entries() for _ in range(30)):
        assert set(example.text).isdisjoint("[]{}$@|")
        coded = [registry.Tumor(each.sites[0], each.histologies[0], each.side) for each in example.tumors]
        assert all(LABELS.rating(each.site, each.histology) != IMPOSSIBLE for each in coded)
        assert len(coded) < 2 or registry.same_primary_in_one_report(*coded).answer == "multiple"
