"""Model-written statements of findings that fit a tumour, with every stated finding marked."""

import random
import re
from typing import Literal

from pathcoder_training.findings import layouts
from pathcoder_training.findings.grammar import Facts, topics, write
from pathcoder_training.findings.tumor_facts import Organ, gleason_facts, organ_of, tally_facts, tumor_facts

_TAGS = re.compile(r"\{(\S+) ")
_BRIEF_COUNTS = (0, 1, 1, 2, 2, 2, 3, 3, 4, 4)
_BLANK_SHARE = 0.16
_CHECKLIST_WORDS = 170


def _marked_names(text: str) -> set[str]:
    return {tag.partition("=")[0] for tags in _TAGS.findall(text) for tag in tags.split(",")}


def _with_values(text: str, facts: Facts, number: int) -> str:
    """Gives each tag its tumour and value. A tag without one, such as the percent of ">90%", is dropped."""

    def completed(mark: re.Match[str]) -> str:
        tags = (tag.partition("=") for tag in mark[1].split(","))
        values = {name: value or facts[name] for name, _, value in tags}
        known = [f"{name}{number}={value}" for name, value in values.items() if value]
        return f"{{{','.join(known)} {mark[2]}}}" if known else mark[2]

    return re.sub(r"\{(\S+) ([^{}]*)}", completed, text)


def _labels(rng: random.Random, count: int) -> list[str]:
    form = rng.choice(["{}. ", "{}. ", "{}) ", "Part {}: ", "{}: "])
    return [form.format(label) for label in rng.choice(["BCDEFG", "234567"])[:count]]


def _node_parts(rng: random.Random, facts: Facts) -> str:
    """The nodes shared out among specimen parts, which are marked unless a total follows."""
    examined = int(facts["all"])
    cuts = sorted(rng.sample(range(1, examined), min(examined - 1, rng.choice([1, 1, 2, 2, 3, 4]))))
    involved = set(rng.sample(range(examined), int(facts["pos"])))
    lines = []
    for label, start, end in zip(_labels(rng, len(cuts) + 1), [0, *cuts], [*cuts, examined], strict=True):
        part = facts | tally_facts(len(involved.intersection(range(start, end))), end - start)
        lines.append(label + write(rng, topics()["words"]["NODE_PART"], part))
    text = "\n".join(lines)
    if rng.random() < 0.2:
        return re.sub(r"\{\S+ |}", "", text) + "\n" + write(rng, topics()["words"]["NODE_TOTAL"], facts)
    return text


def _core_parts(rng: random.Random, facts: Facts) -> str:
    """Biopsy parts, of which one has the highest score."""
    words = topics()["words"]
    count = rng.choice((2, 2, 3, 3, 4, 5, 6))
    highest = rng.randrange(count)
    layout = rng.choice(("", "", "_ROW"))
    lines = [write(rng, words["CORE_HEADINGS"], facts)] if layout else []
    for index, label in enumerate(_labels(rng, count)):
        examined = rng.randint(1, 6)
        part = facts | tally_facts(rng.randint(1, examined), examined)
        if index == highest:
            result = write(rng, words[f"CORE_PART{layout}"], part)
        elif facts["grade_group"] != "1" and rng.random() < 0.6:
            lower = write(rng, words[f"CORE_PART{layout}"], part | gleason_facts(rng, int(facts["grade_group"])))
            result = re.sub(r"\{g\S+ ([^}]*)}", r"\1", lower)
        else:
            result = write(rng, words[f"BENIGN_CORES{layout}"], part)
        place = label + write(rng, words["CORE_PLACE"], facts)
        lines.append(f"{place}\t{result}" if layout else f"{place}: {result}.")
    return "\n".join(lines).replace("\t", rng.choice(("\t", " | ", "   ")))


def _written(rng: random.Random, names: list[str], form: str, facts: Facts) -> list[str]:
    """Each topic's statement, or a blank one (pending, not assessed) where nothing else states its findings."""
    texts: dict[str, str] = {}
    stated: set[str] = set()
    for name in names:
        topic = topics()[name]
        if rng.random() < _BLANK_SHARE and f"blank_{form}" in topic:
            continue
        text = write(rng, topic.get(form, []), facts)
        marked = _marked_names(text)
        # Tallies are added, so a second one would count twice.
        texts[name] = "" if marked & stated & {"nodes", "cores"} else text
        stated |= marked
    for name in names:
        if name not in texts and stated.isdisjoint(topics()[name]["findings"]):
            texts[name] = write(rng, topics()[name][f"blank_{form}"], facts)
    return [texts[name] for name in names if texts.get(name)]


def _some(rng: random.Random, names: list[str], count: int) -> list[str]:
    """A sample that keeps its order."""
    return [names[index] for index in sorted(rng.sample(range(len(names)), min(count, len(names))))]


def _brief(rng: random.Random, organ: Organ, facts: Facts) -> str:
    names = _some(rng, f"{organ['topics']} {organ.get('markers', '')}".split(), rng.choice(_BRIEF_COUNTS))
    parts = ""
    if facts["organ"] == "prostate" and rng.random() < 0.5:
        parts, names = _core_parts(rng, facts), [name for name in names if name == "pni"]
    elif "nodes" in names and facts["noded"] and facts["s"] and rng.random() < 0.4:
        parts, names = _node_parts(rng, facts), [name for name in names if name not in ("nodes", "stage", "ene")]
    if rng.random() < 0.4:
        rng.shuffle(names)
    form = "rows" if rng.random() < 0.2 else "prose"
    written = _written(rng, names, form, facts)
    if written and form == "prose" and "margins" in organ["topics"] and rng.random() < 0.2:
        written.insert(rng.randint(0, len(written)), write(rng, topics()["words"]["ASIDE"], facts))
    lay_out = layouts.rows if form == "rows" else layouts.sentences
    return "\n".join(filter(None, [lay_out(rng, written) if written else "", parts]))


def _checklist(rng: random.Random, organ: Organ, facts: Facts) -> str:
    names = organ["topics"].split()
    if facts["organ"] == "prostate" and rng.random() < 0.4:
        names = ["gleason", "cores", "pni", "lvi"]
    names = _some(rng, names, rng.randint(6, 10)) + _some(rng, organ.get("markers", "").split(), rng.choice([0, 0, 2]))
    written = _written(rng, names, "rows", facts)
    if not written:
        return ""
    for template in _some(rng, organ.get("unscored", []), rng.randint(2, 4)):
        written.insert(rng.randint(0, len(written)), write(rng, [template], facts))
    while sum(len(entry.split()) for entry in written) > _CHECKLIST_WORDS:
        written.pop(rng.randrange(len(written)))
    return layouts.rows(rng, [write(rng, topics()["words"]["CHECKLIST_TITLE"], facts), *written])


def _markers(rng: random.Random, organ: Organ, facts: Facts) -> str:
    form = rng.choice(["rows", "prose"])
    written = _written(rng, _some(rng, organ.get("markers", "").split(), rng.randint(2, 4)), form, facts)
    if not written:
        return ""
    words = topics()["words"]
    body = (layouts.rows if form == "rows" else layouts.sentences)(rng, written)
    lines = [write(rng, words["MARKER_TITLE"], facts), body, write(rng, words["MARKER_NOTE"], facts)]
    return "\n".join(filter(None, lines))


def statements(
    rng: random.Random,
    site: str,
    histology: str,
    number: int,
    style: Literal["brief", "checklist", "markers"],
    side: str = "",
) -> str:
    """Text in the corpus's marks for tumour `number`, or "" where nothing suits it. What is unmarked is not stated."""
    facts = tumor_facts(rng, site, histology, side)
    text = {"brief": _brief, "checklist": _checklist, "markers": _markers}[style](rng, organ_of(site, histology), facts)
    return _with_values(layouts.spelled(rng, text), facts, number)
