import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pathcoder.findings.declaration import DECLARATIONS
from pathcoder.findings.numbers import Mention
from pathcoder.findings.rows import row_names
from pathcoder.findings.tallies import total_chances
from pathcoder.findings.values import Rows

PLACES = {name: place for place, name in enumerate(row_names(DECLARATIONS.values()))}


def read(name, text, **rows):
    """Each row is given as the logit of some words, by their numbers from 1."""
    words = [(0, 0), *(each.span() for each in re.finditer(r"\S+", text)), (0, 0)]
    logits = np.full((len(PLACES), len(words)), -20.0)
    for row, marks in rows.items():
        logits[PLACES[f"{name}: {row.replace('_', ' ')}"], list(marks)] = list(marks.values())
    found = Rows(logits, PLACES, text, words.__getitem__).values([name]).get(name)
    return found and (found.value, text[slice(*found.evidence)], round(found.chance, 2))


def test_a_marked_number_is_parsed_and_quoted_with_its_phrase():
    assert read("size_mm", "A tumour of 2 x 3 cm here", pointer={4: 9}, evidence={2: 2, 3: 2, 4: 2}) == (
        "30",
        "tumour of 2 x 3 cm",
        1,
    )


def test_mentions_of_one_value_add_up_and_of_two_do_not():
    assert read("pT", "pT2 and pT2", pointer={1: 9, 3: 9})[2] == 1
    assert read("pT", "pT2 and pT3", pointer={1: 9, 3: 9})[2] == pytest.approx(0.5)


def test_the_declarations_rule_settles_rival_values():
    assert read("gleason", "score 8 and 6", pointer={2: 9, 4: 9.5})[::2] == ("8", 1)
    rows = {"pointer": {1: 9.5, 3: 9}, "positive": {1: 9}, "negative": {3: 9}}
    assert read("er", "ER+ Addendum: ER-", **rows)[::2] == ("negative", 1)
    assert read("er", "ER+ and ER-", **rows)[2] < 0.7


def test_a_tally_adds_the_marked_numbers_and_doubts_one_that_it_cannot_read():
    rows = {"pointer": {2: 9}, "sum": {2: 9}}
    assert read("nodes_examined", "six nodes and 12 nodes", summands={1: 9, 4: 9}, **rows)[::2] == ("18", 1)
    assert read("nodes_examined", "six nodes and twclve nodes", summands={1: 9, 4: 9}, **rows)[2] == 0
    assert read("nodes_positive", "12/12 nodes negative", **rows)[::2] == ("0", 1)


def test_a_total_that_restates_its_parts_is_not_added_to_them():
    rows = {"pointer": {1: 9, 7: 9.5}, "sum": {1: 9, 7: -30}, "summands": {1: 3, 4: 3, 7: 3}}
    value, _, chance = read("nodes_examined", "4 nodes and 3 nodes, so 7 in all", **rows)
    assert value == "7" and chance > 0.9


def test_one_part_under_the_pointer_is_not_taken_for_the_total():
    rows = {"pointer": {1: 9, 4: 9}, "sum": {1: -30, 4: -30}, "summands": {1: 4, 4: 4}}
    assert read("nodes_examined", "21 nodes and 5 nodes", **rows)[0] == "26"


@pytest.mark.parametrize(("again", "total"), [("13 , 10 , 8", "31"), ("23 , 8", "31"), ("9 , 7", "47")])
def test_counts_that_a_later_section_repeats_or_sums_are_counted_once(again, total):
    text = f"13 , 10 , 8 {'x' * 1200} {again}"
    marks = {place: 4 if place < 6 else 3 for place, word in enumerate(text.split(), 1) if word.isdigit()}
    assert read("nodes_examined", text, pointer={1: 9}, sum={1: 9}, summands=marks)[0] == total


def test_neighbouring_parts_with_the_same_count_are_added():
    assert read("nodes_examined", "3 nodes and 3 nodes", pointer={1: 9}, sum={1: 9}, summands={1: 5, 4: 5})[0] == "6"


@given(st.lists(st.tuples(st.integers(1, 250), st.floats(-4, 30)), max_size=60), st.floats(0, 0.9))
def test_a_tallys_chances_add_up_to_the_pointers(counts, pointed):
    marks = {Mention(9 * place, 9 * place + 3, str(number)): logit for place, (number, logit) in enumerate(counts)}
    assert sum(total_chances("", marks, {7: pointed}, 0.1).values()) == pytest.approx(pointed + 0.1)


def test_nothing_under_the_pointer_gives_nothing():
    assert read("margins", "No statement") is None
