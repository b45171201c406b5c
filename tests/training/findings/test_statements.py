import random
import re
from collections import defaultdict

import pytest

from pathcoder_training.findings.statements import statements

MARK = re.compile(r"\{(\S+) ([^{}]+)}")
STYLES = ("brief", "checklist", "markers")
SPREAD = {"pT", "pN", "pM", "nodes", "margins", "lymphovascular_invasion", "perineural_invasion"}
TOTALS = {"nodes_positive", "nodes_examined"}
CARCINOMA = SPREAD | {"grade", "size_mm"}
RECEPTORS = {"er", "pr", "er_percent", "pr_percent"}
GLEASON = {"gleason", "gleason_primary", "gleason_secondary", "grade_group", "cores"}
BREAST = RECEPTORS | {"her2", "her2_ihc", "ki67_percent", "nottingham_score", "extranodal_extension"}
TUMORS = [
    ("C50.4", "8500/3", CARCINOMA | BREAST),
    ("C50.4", "8500/2", RECEPTORS | {"pT", "pN", "nodes", "margins", "grade", "size_mm"}),
    ("C61.9", "8140/3", SPREAD | GLEASON | {"size_mm", "extranodal_extension"}),
    ("C18.7", "8140/3", CARCINOMA | {"tumor_deposits", "mismatch_repair", "extranodal_extension"}),
    ("C34.1", "8140/3", CARCINOMA | {"pleural_invasion", "extranodal_extension"}),
    ("C09.9", "8085/3", CARCINOMA | {"p16", "extranodal_extension"}),
    ("C44.5", "8743/3", SPREAD | {"breslow_mm", "ulceration", "extranodal_extension"}),
    ("C71.1", "9450/3", {"grade", "idh", "codeletion_1p19q", "ki67_percent"}),
    ("C77.0", "9680/3", {"ki67_percent"}),
    ("C49.2", "8850/0", set()),
]


def samples(site, histology, count=250):
    rng = random.Random(0)
    for style in STYLES * count:
        text = statements(rng, site, histology, 2, style)
        values = defaultdict(list)
        for tags, _ in MARK.findall(text):
            for tag in tags.split(","):
                name, value = tag.split("=")
                assert name.endswith("2"), text
                values[name[:-1]].append(value)
        yield text, values


@pytest.mark.parametrize(("site", "histology", "expected"), TUMORS)
def test_marks_are_well_formed_and_suit_the_tumor(site, histology, expected):
    seen = set()
    for text, values in samples(site, histology):
        assert not re.search(r"[{}$#]|::|;;|~~", MARK.sub(r"\2", text)), text
        assert all(len(set(given)) == 1 for name, given in values.items() if name not in ("nodes", "cores")), text
        seen |= values.keys()
    assert seen - TOTALS == expected


def test_node_tallies_add_up_to_the_stage():
    ranges = {"N0": (0, 0), "N1a": (1, 1), "N1b": (2, 3), "N1c": (0, 0), "N2a": (4, 6), "N2b": (7, 15)}
    for text, values in samples("C18.7", "8140/3"):
        if values["nodes"] and values["pN"]:
            low, high = ranges[values["pN"][0].lstrip("yrp")]
            assert low <= sum(int(tally.split("/")[0] or 0) for tally in values["nodes"]) <= high, text


def test_no_grade_is_given_where_it_would_change_the_code():
    assert not any(values["grade"] for _, values in samples("C54.1", "8441/3"))


def test_any_codes_can_be_written_about():
    sites = ["C02.1", "C16.0", "C25.0", "C42.1", "C49.2", "C50.9", "C53.9", "C54.1", "C56.9", "C64.9", "C67.9", "C70.0"]
    histologies = ["8070/2", "8070/3", "8120/3", "8130/2", "8140/3", "8240/3", "8310/3", "8890/3", "9530/1", "9861/3"]
    for site in sites:
        for histology in histologies:
            for text, _ in samples(site, histology, count=8):
                assert not re.search(r"[{}$#]|::|;;|~~", MARK.sub(r"\2", text)), text
