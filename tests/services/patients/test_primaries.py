import pytest

from pathcoder.patients import Overruling
from tests.services.patients.histories import linked, primaries, report, written
from tests.services.writers.samples import naaccr_patients, tumor

LEFT, RIGHT = ("C50.4", "8500/3", "left"), ("C50.4", "8500/3", "right")
SPREAD = {"evidence": "metastatic carcinoma"}


def biopsy(date, *codes, id="B", **findings):
    return report(id, date, "biopsy", tumor(*codes, **findings))


def resection(date, *codes, id="R", **findings):
    return report(id, date, "resection", tumor(*codes, **findings))


def known(date, *codes, id="K", procedure="resection", **findings):
    return report(id, date, procedure, known=[tumor(*codes, **findings)])


def grouping(*results, overrulings=()):
    """As "B R / K?", where a slash parts the primaries, and "?" marks one that needs review or "!" one unplaced."""
    (patient,) = linked(*results, overrulings=overrulings)
    placed = [" ".join(each["reports"]) + "?" * each["needs_review"] for each in patient["primaries"]]
    return " / ".join([*placed, *(each["report"] + "!" for each in patient["unplaced"])])


def values(primary):
    return {name: (each["value"], each["report"]) for name, each in primary["findings"].items()}


def coded(*results):
    return naaccr_patients(written("naaccr", results))[0]["tumors"][0]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (biopsy("2025-01-06", "C50.9", "8500/2"), resection("2025-02-01", *LEFT), "B R"),
        (biopsy("2025-01-06", "C18.9", "8140/3"), resection("2025-07-01", "C18.2", "8480/3"), "B R"),
        (biopsy("2016-01-06", *LEFT), resection("2016-02-01", *LEFT), "B R"),
        (biopsy("", *LEFT), resection("", *LEFT), "B R"),
        (biopsy("2025-01-06", *LEFT), resection("2025-02-01", *RIGHT), "B / R"),
        (biopsy("2016-01-06", *LEFT), resection("2016-02-01", "C18.7", "8140/3"), "B / R"),
        (resection("2018-01-06", *LEFT), biopsy("2025-01-06", *LEFT), "R / B"),
        (resection("2022-01-06", *LEFT), biopsy("2025-01-06", *LEFT), "R B"),
        (resection("2025-01-06", "C50.4", "8500/2", "left"), biopsy("2025-06-01", *LEFT), "R / B"),
        (biopsy("2025-01-06", "C50.4", "8500/2", "left"), resection("2025-04-01", *LEFT), "B / R?"),
        (resection("2024-01-06", *LEFT), biopsy("2024-11-01", "C50.9", "8500/3"), "R / B?"),
        (resection("2010-01-06", *LEFT), biopsy("2016-01-06", *LEFT), "R / B?"),
        (biopsy("2025-01-06", "C34.1", "8070/3", "left"), resection("2025-02-01", "C34.1", "8140/3", "left"), "B / R?"),
        (resection("2018-01-06", *LEFT), biopsy("2025-01-06", "C50.9", "8500/3", **SPREAD), "R B"),
        (resection("2025-01-06", "C18.7", "8140/3"), biopsy("2025-03-01", "C80.9", "8140/3"), "R B"),
        (resection("2019-01-06", "C18.7", "8140/3"), biopsy("2025-03-01", "C80.9", "8140/3"), "R B?"),
        (resection("2025-01-06", *LEFT), biopsy("2025-03-01", "C80.9", "8720/3"), "R / B?"),
        (resection("2025-01-06", "C20.9", "8140/3"), biopsy("2025-03-01", "C18.9", "8140/3", **SPREAD), "R / B?"),
        (resection("2025-01-06", "C50.4", "8500/2"), biopsy("2025-03-01", "C50.9", "8500/3", **SPREAD), "R / B!"),
        (biopsy("2025-01-06", *LEFT), known("2025-06-01", "C50.9", "8010/3"), "B K"),
        (biopsy("2025-01-06", *LEFT), known("2025-06-01", "C44.5", "8720/3"), "B / K!"),
        (biopsy("2025-01-06", *LEFT), known("2024-06-01", *LEFT), "B / K!"),
        (biopsy("2025-01-06", *LEFT), report("K", "2025-02-01", "", case_finding="known_cancer"), "B K?"),
        (biopsy("2020-01-06", *LEFT), report("K", "2025-02-01", "", case_finding="known_cancer"), "B / K!"),
    ],
)
def test_two_reports_are_grouped_by_the_rules(first, second, expected):
    assert grouping(first, second) == expected


def test_what_fits_two_primaries_joins_neither():
    both = report("R", "2025-01-06", "resection", tumor(*LEFT), tumor(*RIGHT))
    assert grouping(both, biopsy("2025-09-01", "C50.9", "8500/3", **SPREAD)) == "R / R / B!"
    assert grouping(both, known("2025-02-01", "C50.9", "8500/3", "right")) == "R / R K"


@pytest.mark.parametrize(
    ("text", "role"),
    [
        ("Liver: metastatic poorly differentiated carcinoma.", "metastasis"),
        ("Liver: carcinoma, metastatic, of breast origin.", "metastasis"),
        ("Breast: carcinoma, metastatic to two nodes.", "diagnosis"),
        ("Nodes: no metastasis.\nBreast: carcinoma.", "diagnosis"),
    ],
)
def test_a_metastasis_is_told_by_the_words_beside_its_name(text, role):
    record, response = report("B", "2025", "biopsy", tumor(*LEFT, evidence="carcinoma"), text=text)
    named = response.tumors[0].histology.evidence
    named.start, named.end = text.index("carcinoma"), text.index("carcinoma") + len("carcinoma")
    assert primaries((record, response))[0]["tumors"][0]["role"] == role


def test_a_metastasis_found_first_dates_the_primary_and_the_primary_gives_the_codes():
    (primary,) = primaries(biopsy("2025-01-06", "C80.9", "8140/3"), resection("2025-02-01", "C18.7", "8480/3"))
    assert [primary[name] for name in ("site", "histology", "date_of_diagnosis")] == ["C18.7", "8480/3", "2025-01-06"]
    assert primary["sources"] == {"site": "R", "histology": "R", "date_of_diagnosis": "B"}


def test_the_most_specific_codes_hold_whichever_report_has_them():
    (primary,) = primaries(biopsy("2025-01-06", "C34.1", "8551/3", "left"), resection("2025-02-01", "C34.9", "8140/3"))
    assert [primary[name] for name in ("site", "histology", "laterality")] == ["C34.1", "8551/3", "left"]


def test_each_finding_comes_from_the_report_that_a_registry_would_use():
    (primary,) = primaries(
        biopsy("2025-01-06", *LEFT, grade="G1", size_mm="9", er="positive", er_percent="20", her2="equivocal"),
        known("2025-01-06", "C50.9", "8500/3", id="B", procedure="", her2="negative"),
        resection(
            "2025-02-01",
            *LEFT,
            grade="G2",
            size_mm="23",
            pT="T2",
            er="negative",
            er_percent="0",
            margins="positive",
            nodes_positive="1",
            nodes_examined="3",
        ),
        resection(
            "2025-02-20",
            *LEFT,
            id="R2",
            size_mm="2",
            pT="T1a",
            margins="negative",
            nodes_positive="2",
            nodes_examined="11",
        ),
        biopsy("2025-09-01", "C50.9", "8500/3", id="M", **SPREAD, grade="G3", her2="positive"),
        resection("2026-09-01", *LEFT, id="LATE", size_mm="60", nodes_examined="2"),
    )
    assert values(primary) == {
        "grade": ("G2", "R"),
        "pT": ("T2", "R"),
        "size_mm": ("23", "R"),
        "er": ("positive", "B"),
        "er_percent": ("20", "B"),
        "her2": ("negative", "B"),
        "margins": ("negative", "R2"),
        "nodes_positive": ("3", "R2"),
        "nodes_examined": ("14", "R2"),
    }
    assert (primary["findings"]["nodes_examined"]["added"], primary["phases"]["clinical"]["grade"]["value"]) == (
        ["R"],
        "G1",
    )


def test_a_later_addendum_outranks_its_own_report():
    first = report("B", "2025", "biopsy", tumor(*LEFT, her2="positive"), issued="20250107")
    addendum = report("B", "2025", "", known=[tumor(*LEFT, her2="negative")], issued="20250114")
    assert values(primaries(addendum, first)[0]) == {"her2": ("negative", "B")}


@pytest.mark.parametrize(
    ("sampled", "resected", "expected"),
    [
        ({"grade": "G1"}, {"grade": "G2"}, ("1", "2", None)),
        ({"grade": "G3"}, {"grade": "G2"}, ("3", "3", None)),
        ({"grade": "G3"}, {"grade": "G2", "pT": "ypT1a"}, ("3", None, "2")),
        ({"grade": "G3", "histology": "8500/2"}, {"grade": "G1"}, ("H", "1", None)),
        ({"grade": "G2"}, {"grade": "G3", "histology": "8500/2"}, ("2", None, None)),
    ],
)
def test_the_three_grades_are_kept_apart(sampled, resected, expected):
    first, second = ({"site": "C50.4", "histology": "8500/3", "side": "left"} | each for each in (sampled, resected))
    items = coded(biopsy("2025-01-06", **first), resection("2025-02-01", **second))
    assert tuple(map(items.get, ("gradeClinical", "gradePathological", "gradePostTherapy"))) == expected


def test_markers_are_from_before_treatment_and_invasion_from_any_time():
    before = biopsy("2025-01-06", *LEFT, er="negative", lymphovascular_invasion="absent")
    after = resection("2025-07-01", *LEFT, pT="ypT2", er="positive", lymphovascular_invasion="present")
    items = coded(before, after)
    assert (items["estrogenReceptorSummary"], items["lymphVascularInvasion"]) == ("0", "1")


def test_the_in_situ_parts_markers_and_size_are_not_the_invasive_cancers():
    in_situ = biopsy("2025-01-06", "C50.4", "8500/2", "left", er="positive", size_mm="30")
    assert values(primaries(in_situ, resection("2025-02-01", *LEFT))[0]) == {}


def test_what_a_later_report_leaves_open_is_left_out():
    first = resection("2025-02-01", *LEFT, margins="positive", nodes_positive="1", nodes_examined="2")
    assert values(primaries(first, known("2025-02-20", *LEFT, nodes_positive="0"))[0]) == {"nodes_positive": ("1", "R")}


def test_a_node_counts_once_though_it_is_sampled_or_reviewed_twice():
    nodes = {"nodes_positive": "2", "nodes_examined": "12"}
    (primary,) = primaries(
        biopsy("2025-01-06", *LEFT, **SPREAD, nodes_positive="1", nodes_examined="1"),
        resection("2025-02-01", *LEFT, **nodes),
        resection("2025-02-01", *LEFT, id="CONSULT", **nodes),
    )
    assert {name: value for name, (value, _) in values(primary).items()} == nodes


def test_naaccr_codes_nothing_that_only_a_report_to_review_gives():
    unsure = report("R", "2025-02-01", "resection", tumor(*LEFT, pT="T2"), needs_review=True, review_reasons=["why"])
    items = coded(biopsy("2025-01-06", *LEFT, grade="G2"), unsure)
    assert (items["primarySite"], items["gradeClinical"], items.get("ajccTnmPathT")) == ("C504", "2", None)
    assert items["textRemarks"].startswith("NEEDS REVIEW (why)")
    assert "primarySite" not in coded(biopsy("2025-01-06", "C50.4", "8500/2", "left"), unsure)


def test_naaccr_has_five_report_numbers_with_the_first_and_the_sources_among_them():
    notes = (known(f"2025-01-1{day}", *LEFT, id=f"K{day}", procedure="") for day in range(6))
    items = coded(biopsy("2025-01-06", *LEFT), *notes, resection("2025-02-01", *LEFT, pT="T2"))
    assert [items[f"pathReportNumber{slot}"] for slot in range(1, 6)] == ["B", "K0", "K1", "K2", "R"]
    assert "K3, K4, K5" in items["textRemarks"]


def keys(*results):
    (patient,) = linked(*results)
    cancers = (*patient["primaries"], *(each["cancer"] for each in patient["unplaced"]))
    return {each["report"]: each["key"] for cancer in cancers for each in cancer["tumors"]}


def test_a_person_can_join_or_part_tumours_and_the_last_word_holds():
    results = biopsy("2025-01-06", "C34.1", "8070/3", "left"), resection("2025-02-01", "C34.1", "8140/3", "left")
    results += (resection("2025-02-09", "C34.1", "8140/3", "left", id="R2"),)
    key = keys(*results)
    join, part = (Overruling(key["R"], key["B"], each) for each in (True, False))

    assert primaries(*results)[1]["possibly_same_as"][0]["key"] == key["B"]
    assert grouping(*results) == "B / R R2?"
    assert grouping(*results, overrulings=[part, join]) == "B R R2"
    assert grouping(*results, overrulings=[join, part]) == "B / R R2"
    assert grouping(*results, overrulings=[part, Overruling(key["R"], key["R2"], False)]).startswith("B / R / R2")


def test_a_person_can_place_a_metastasis():
    results = (
        resection("2025-01-06", *LEFT),
        resection("2025-01-06", *RIGHT, id="R2"),
        biopsy("2026-09-01", "C80.9", "8500/3"),
    )
    key = keys(*results)
    assert grouping(*results, overrulings=[Overruling(key["B"], key["R2"], True)]) == "R / R2 B"
    assert (
        grouping(*results, overrulings=[Overruling(key["B"], key[each], False) for each in ("R", "R2")]) == "R / R2 / B"
    )
