import random
import re

import pytest

from pathcoder.findings.numbers import whole_numbers
from pathcoder_training.findings.names import with_named_findings
from pathcoder_training.findings.specimens import specimen_report
from pathcoder_training.reports.example import Tumor
from pathcoder_training.reports.procedures import with_procedure
from pathcoder_training.reports.written import unmark


def report(marked, fully_marked=True):
    return unmark(marked, "tumor", {1: Tumor(("C50.9",), ("8500/3",))}, fully_marked)


def test_the_marked_counts_of_many_parts_add_up_to_the_label():
    rng, sums = random.Random(0), 0
    for example in (specimen_report(rng) for _ in range(300)):
        (tumor,) = example.tumors
        assert not re.search(r"[{}$]|::|;;|~~", example.text), example.text
        assert tumor.answers["site"], example.text
        assert tumor.answers["histology"], example.text
        for name in ("nodes_positive", "nodes_examined", "cores_positive"):
            if tumor.values.get(name) and name in tumor.summands:
                counts = [next(whole_numbers(example.text, *span)) for span in tumor.summands[name]]
                assert sum(int(each.value) for each in counts) == int(tumor.values[name]), example.text
                sums += len(counts) > 1
    assert sums > 100


def test_a_stated_total_is_the_evidence_and_is_not_added_to_its_parts():
    example = report("A: {nodes1=0/2 2/2 negative}. B: {nodes1=0/5 five benign}. {nodes_examined1=7 Total: 7}")
    (tumor,) = example.tumors
    assert (tumor.values["nodes_positive"], tumor.values["nodes_examined"]) == ("0", "7")
    assert [example.text[start:end] for start, end in tumor.answers["nodes_examined"]] == ["Total: 7"]
    assert tumor.summands["nodes_examined"] == [(5, 6), (20, 24)]


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("{h1 Oligodendroglioma, IDH-mutant} and 1p/19q-codeleted.", {"idh": "mutant", "codeletion_1p19q": "present"}),
        ("{h1 Glioblastoma} (IDH wild-type), CNS WHO grade 4", {"idh": "wildtype", "grade": "G4"}),
        ("ER-positive, HER2-negative {h1 ductal carcinoma}", {"er": "positive", "her2": "negative"}),
        ("{h1 Ductal carcinoma}, with DCIS, ER-positive", {}),
        ("{h1 Astrocytoma}, favor IDH-mutant", {}),
        ("{h1 Ductal carcinoma}, ER-positive. Correction: {er1=negative ER negative}", {"er": "negative"}),
    ],
)
def test_a_name_states_findings(marked, expected):
    example = report(marked)
    values = with_named_findings(example.tumors[0], example.text).values
    assert {name: value for name, value in values.items() if value} == expected


def test_a_misspelt_name_is_taught_neither_way():
    example = report("{h1 Astrocytoma, IDH-mutnat}")
    assert "idh" not in with_named_findings(example.tumors[0], example.text).values


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("{s1 Breast}, excisional biopsy: {h1 carcinoma}.", "resection"),
        ("{s1 Cervix}, cone biopsy: {h1 carcinoma}.", "resection"),
        ("{s1 Bladder}, transurethral resection: {h1 carcinoma}.", "biopsy"),
        ("{s1 Breast}, core: {h1 carcinoma}. Excision is recommended.", "biopsy"),
        ("{s1 Breast}, lumpectomy: {h1 carcinoma}, with biopsy site changes.", "resection"),
        ("{s1 Breast}, mastectomy: {h1 carcinoma}.\nSkin, biopsy: scar.", "resection"),
        ("{s1 Breast}, biopsy: {h1 carcinoma}.\nSkin, excision: scar.", None),
        ("History of mastectomy. {s1 Liver}: {h1 carcinoma}.", None),
        ("{s1 Breast}: {h1 carcinoma} with fibrovascular cores.", ""),
        ("A biopsy, then {procedure1=resection surgery}: {h1 carcinoma} of the {s1 breast}.", "resection"),
    ],
)
def test_the_procedure_is_labelled_only_where_it_is_plain(marked, expected):
    assert with_procedure(report(marked)).procedure == expected
