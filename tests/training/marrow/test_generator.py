import re
from collections import Counter
from random import Random

import pytest

from pathcoder.marrow.labels import ACUTE, ALL, AML, INADEQUATE, NEOPLASMS, NORMAL, OTHER, STANDARD, implied_by
from pathcoder.marrow.synopsis import Synopsis
from pathcoder_training.marrow.case_files import DEVELOPMENT_CASES, WRITTEN_CASES, read_cases
from pathcoder_training.marrow.differentials import Differential
from pathcoder_training.marrow.generator import generate
from pathcoder_training.marrow.grammar import Forbidden, Grammar, parse
from pathcoder_training.marrow.profiles import BANK, NOTHING, read_layout, read_profiles


@pytest.fixture(scope="module")
def cases():
    return generate(6000, seed=1)


def test_the_seed_decides(cases):
    assert generate(50, seed=1) == cases[:50] != generate(50, seed=2)


def test_every_label_is_well_covered_and_texts_rarely_repeat(cases):
    counts = Counter(label for case in cases for label in case.labels)
    assert sorted(counts) == list(STANDARD)
    assert min(counts.values()) > 80
    assert len({case.text for case in cases}) > 0.97 * len(cases)
    assert sum(not case.is_marrow for case in cases) > 100


def test_labels_keep_the_conventions(cases):
    for case in [*cases, *read_cases([WRITTEN_CASES, DEVELOPMENT_CASES])]:
        assert case.labels == implied_by(case.labels) <= set(STANDARD)
        assert not (NORMAL in case.labels and case.labels & {*NEOPLASMS, INADEQUATE, OTHER})
        assert not (OTHER in case.labels and case.labels & NEOPLASMS)
        assert not (ACUTE in case.labels and case.labels & {AML, ALL})


def test_no_template_syntax_is_left(cases):
    assert not [case.text for case in cases if re.search(r"[{}$]|=>|(?<![\d%] )(?<!percent )\[\d+-\d", case.text)]


def test_development_cases_are_not_trained_on():
    written, held_out = ({case.key for case in read_cases([each])} for each in (WRITTEN_CASES, DEVELOPMENT_CASES))
    assert not written & held_out


def test_every_rule_that_the_bank_names_exists():
    grammar, layout = Grammar(BANK), read_layout()
    named = {name for path in BANK.glob("*.txt") for name in re.findall(r"\$([a-z_]+)", path.read_text("utf-8"))}
    for profile in read_profiles().values():
        named |= {*" ".join(profile.evidence).split(), *profile.support}
        named |= {name for choices in profile.slots.values() for name in choices}
    assert named - {NOTHING} <= grammar.rules.keys()
    assert {rule.slot for rule in grammar.rules.values()} <= {None, *layout}


def test_a_differential_adds_up_and_is_read_back_in_every_style():
    for seed in range(150):
        drawn = Differential([("blasts_high", "plasma_high", "adequate")[seed % 3]], [], Random(seed))
        read = Synopsis(f"Myelogram: {drawn.written()}").differential.counts
        assert abs(sum(drawn.values.values()) - 100) <= 2
        assert {name: count.least for name, count in read.items()}.items() <= drawn.values.items()
        assert all(name in read for name in ("blasts", "plasma_cells", "erythroid") if drawn.values[name])


def test_templates(tmp_path):
    (tmp_path / "bank.txt").write_text("== denied\nmyeloma => !pcn\n")
    grammar, template = Grammar(tmp_path), parse("{no|{with|}out} $denied [7-8]")
    assert {grammar.expand(template, Random(seed)) for seed in range(99)} == {
        f"{word} myeloma {number}" for word in ("no", "without", "out") for number in (7, 8)
    }
    with pytest.raises(Forbidden):
        grammar.expand(template, Random(0), frozenset({"plasma cell neoplasm"}))


@pytest.mark.parametrize("template", ["{a|b", "a|b", "a}"])
def test_unbalanced_templates_are_refused(template):
    with pytest.raises(ValueError, match="unbalanced"):
        parse(template)
