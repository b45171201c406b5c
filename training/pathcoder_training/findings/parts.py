"""Shares a tumour's nodes or cores out among specimen parts, and lists parts in one laboratory's house style."""

import random
import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from pathcoder_training.findings import layouts
from pathcoder_training.findings.grammar import Facts, topics, wordings, write
from pathcoder_training.findings.tumor_facts import gleason_facts, tally_facts

_TALLY_TAG = re.compile(r"(?<=\{)(nodes|cores)=(\d*)/(\d*)")
_GRADE_MARK = re.compile(r"\{g\S+ ([^}]*)}")
_LOOSE_SHARE = 0.25
# What follows a part's heading, and what parts its results.
_OPENINGS_AND_GAPS = (
    (": ", " "), (": ", " "), (":\n", "\n"), (":\n- ", "\n- "), (":\n  - ", "\n  - "), (" - ", " "), ("\n", "\n"),
    (": - ", " - "), (":\n    ", "\n    "), (" -- ", " "),
)  # fmt: skip


class Part(NamedTuple):
    heading: str
    results: list[str]


def said(rng: random.Random, word: str, facts: Facts) -> str:
    return write(rng, topics()["words"][word], facts)


def house_style(rng: random.Random) -> Callable[[str, Facts], str]:
    """Like `said`, but most often with the same choices for every part."""
    seed, is_loose = rng.getrandbits(30), rng.random() < _LOOSE_SHARE
    return lambda word, facts: said(rng if is_loose else random.Random(seed + sum(word.encode())), word, facts)


def as_totals(text: str) -> str:
    """Its tallies restate those of the parts, and are not to be added to them."""

    def tags(tally: re.Match[str]) -> str:
        counts = zip(("positive", "examined"), tally.group(2, 3), strict=True)
        return ",".join(f"{tally[1]}_{side}={count}" for side, count in counts if count)

    return _TALLY_TAG.sub(tags, text)


def node_tallies(rng: random.Random, facts: Facts, count: int) -> list[Facts]:
    """At most `count` parts' facts, which add up to the tumour's."""
    positive, examined = int(facts["pos"]), int(facts["all"])
    count = min(count, examined)
    # Sentinel nodes and stations come in ones and twos, before the dissection that has the rest.
    last = min(examined, 2 * count) if rng.random() < 0.4 else examined
    cuts = [0, *sorted(rng.sample(range(1, last), count - 1)), examined]
    first = rng.choice([cut for cut in cuts if cut + positive <= examined])
    involved = set(range(first, first + positive) if rng.random() < 0.5 else rng.sample(range(examined), positive))
    return [facts | tally_facts(len(involved.intersection(range(a, b))), b - a) for a, b in pairwise(cuts)]


def node_parts(rng: random.Random, tallies: Sequence[Facts], stations: Sequence[str], extension: bool) -> list[Part]:
    """With `extension`, the involved parts state extranodal extension, which one part is enough to make present."""
    say, parts = house_style(rng), []
    involved = [place for place, each in enumerate(tallies) if each["hit"]]
    worst = rng.choice(involved or [0])
    for place, (facts, station) in enumerate(zip(tallies, stations, strict=False)):
        facts = facts | {"station": station, "focus": f"{rng.randint(3, 25)} mm"}
        results = [say("PART_HIT" if facts["hit"] else "PART_CLEAR", facts)]
        if facts["hit"] and extension:
            is_outranked = facts["ene"] == "present" and place != worst
            phrase = say("WITH_ENE", facts | {"ene": "absent"} if is_outranked else facts)
            results[0] += say("COMMA", facts) + (re.sub(r"\{\S+ |}", "", phrase) if is_outranked else phrase)
        results.append(say("HIT_NOTE", facts) if facts["hit"] else said(rng, "CLEAR_NOTE", facts))
        parts.append(Part(say("NODE_HEADING", facts), list(filter(None, results))))
    return parts


def core_tallies(rng: random.Random, facts: Facts, count: int) -> list[Facts]:
    """Biopsy parts' facts. Those with the tumour's own score, the highest, are `top`."""
    highest, most = rng.randrange(count), rng.choice((1, 2, 2, 3, 4) if count > 4 else (3, 6, 8))
    involved = rng.uniform(0.1, 0.8) * min(1, 6 / count)
    places = wordings("specimens")["core_places"]
    places = rng.choice([each for each in places if len(each) >= count][:5])
    tallies = []
    for index, place in enumerate(places[:count]):
        examined = most if rng.random() < 0.5 else rng.randint(1, most + 1)
        positive = rng.randint(1, examined) if index == highest or rng.random() < involved else 0
        is_top = index == highest or facts["grade_group"] == "1" or rng.random() < 0.2
        part = (
            facts | tally_facts(positive, examined) | ({} if is_top else gleason_facts(rng, int(facts["grade_group"])))
        )
        extent = {"share": str(rng.randrange(5, 100, 5)), "length": str(rng.randint(1, 12))}
        tallies.append(part | extent | {"place": place, "top": "yes" if is_top else ""})
    return tallies


def _graded(text: str, facts: Facts) -> str:
    return text if facts["top"] else _GRADE_MARK.sub(r"\1", text)


def core_parts(rng: random.Random, tallies: Sequence[Facts], counted: str) -> list[Part]:
    """`counted` says where cores are counted: in each "result", each "heading", the "involved" parts, or "nowhere"."""
    say, parts = house_style(rng), []
    # All parts or none give a grade group, or the highest might be the one that does not.
    style = {"counted": counted, "grouped": "yes" if rng.random() < 0.8 else ""}
    for facts in (each | style for each in tallies):
        result = _graded(say("CORE_HIT", facts), facts) if facts["hit"] else say("CORE_CLEAR", facts)
        note = "" if facts["hit"] else said(rng, "CORE_NOTE", facts)
        parts.append(Part(say("CORE_HEADING", facts), list(filter(None, [*result.split(" ;; "), note]))))
    return parts


def core_table(rng: random.Random, tallies: Sequence[Facts]) -> str:
    say = house_style(rng)
    columns = rng.choice(wordings("specimens")["core_tables"]).split()
    lines = [["[Site|Location|Part|Specimen|Zone]", *(f"${each}_TITLE" for each in columns)]]
    lines[0] = [write(rng, [each], {}) for each in lines[0]]
    blank = rng.choice(("-", "-", "n/a", "--", ""))
    for facts in tallies:
        cells = (say(f"{each}_CELL", facts) or blank for each in columns)
        lines.append([facts["place"], *(_graded(cell, facts) for cell in cells)])
    return "\n".join(map(rng.choice(("\t", " | ", "   ", "  ")).join, lines))


def listed(rng: random.Random, parts: Sequence[Part], first: int = 0) -> str:
    """`first` parts came before these."""
    form = rng.choice(["{}. ", "{}. ", "{}. ", "{}) ", "({}) ", "Part {}: ", "{}: ", "Specimen {}, ", "{} - ", ""])
    is_lettered = rng.random() < 0.6
    opening, between = rng.choice(_OPENINGS_AND_GAPS)
    stop = "." if between == " " else rng.choice([".", ".", ""])
    upper_headings, upper_results = rng.choice([(False, False)] * 6 + [(True, False)] * 2 + [(True, True)] * 2)
    lines = []
    for place, (heading, results) in enumerate(parts, first):
        label = form.format(chr(ord("A") + place) if is_lettered else place + 1)
        body = between.join(layouts.cased(each, upper_results) + stop for each in results)
        lines.append(label + layouts.cased(heading, upper_headings) + opening + body)
    return rng.choice(["\n", "\n", "\n", "\n\n"]).join(lines)
