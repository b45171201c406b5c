"""Model-written statements of findings that fit a tumour, with every stated finding marked."""

import random
import re
from typing import Literal

from pathcoder_training.findings import layouts, parts
from pathcoder_training.findings.grammar import Facts, topics, wordings, write
from pathcoder_training.findings.tumor_facts import Organ, organ_of, tumor_facts

_TAGS = re.compile(r"\{(\S+) ")
_BRIEF_COUNTS = (0, 1, 1, 2, 2, 2, 3, 3, 4, 4)
_BLANK_SHARE = 0.16
_CHECKLIST_WORDS = 170


def _marked_names(text: str) -> set[str]:
    return {tag.partition("=")[0] for tags in _TAGS.findall(text) for tag in tags.split(",")}


def with_values(text: str, facts: Facts, number: int) -> str:
    """Gives each tag its tumour and value. A tag without one, such as the percent of ">90%", is dropped."""

    def completed(mark: re.Match[str]) -> str:
        if mark[1] in ("s", "h", "m"):
            return f"{{{mark[1]}{number} {mark[2]}}}"
        tags = (tag.partition("=") for tag in mark[1].split(","))
        values = {name: value or facts[name] for name, _, value in tags}
        known = [f"{name}{number}={value}" for name, value in values.items() if value]
        return f"{{{','.join(known)} {mark[2]}}}" if known else mark[2]

    return re.sub(r"\{(\S+) ([^{}]*)}", completed, text)


def _node_parts(rng: random.Random, facts: Facts) -> str:
    tallies = parts.node_tallies(
        rng, facts | {"deposit": parts.said(rng, "MET", facts)}, rng.choice((2, 2, 3, 3, 4, 5))
    )
    stations = some(rng, wordings("specimens")["stations"], len(tallies))
    text = parts.listed(rng, parts.node_parts(rng, tallies, stations, extension=rng.random() < 0.3), first=1)
    return f"{text}\n{parts.as_totals(parts.said(rng, 'NODE_TOTAL', facts))}" if rng.random() < 0.2 else text


def _core_parts(rng: random.Random, facts: Facts) -> str:
    tallies = parts.core_tallies(rng, facts | {"cancer": "tumor"}, rng.randint(2, 5))
    if rng.random() < 0.3:
        return parts.core_table(rng, tallies)
    return parts.listed(rng, parts.core_parts(rng, tallies, rng.choice(("result", "result", "heading"))), first=1)


def stated(rng: random.Random, names: list[str], form: str, facts: Facts) -> list[str]:
    """Each topic's statement, or a blank one (pending, not assessed) where nothing else states its findings."""
    texts: dict[str, str] = {}
    given: set[str] = set()
    for name in names:
        topic = topics()[name]
        if rng.random() < _BLANK_SHARE and f"blank_{form}" in topic:
            continue
        text = write(rng, topic.get(form, []), facts)
        marked = _marked_names(text)
        # Tallies are added, so a second one would count twice.
        texts[name] = "" if marked & given & {"nodes", "cores"} else text
        given |= marked
    for name in names:
        if name not in texts and given.isdisjoint(topics()[name]["findings"]):
            texts[name] = write(rng, topics()[name][f"blank_{form}"], facts)
    return [texts[name] for name in names if texts.get(name)]


def some(rng: random.Random, names: list[str], count: int) -> list[str]:
    """A sample that keeps its order."""
    return [names[index] for index in sorted(rng.sample(range(len(names)), min(count, len(names))))]


def _brief(rng: random.Random, organ: Organ, facts: Facts) -> str:
    names = some(rng, f"{organ['topics']} {organ.get('markers', '')}".split(), rng.choice(_BRIEF_COUNTS))
    listed = ""
    if facts["organ"] == "prostate" and rng.random() < 0.25:
        listed, names = _core_parts(rng, facts), [name for name in names if name == "pni"]
    elif "nodes" in names and facts["noded"] and facts["s"] and rng.random() < 0.4:
        listed, names = _node_parts(rng, facts), [name for name in names if name not in ("nodes", "stage", "ene")]
    if rng.random() < 0.4:
        rng.shuffle(names)
    form = "rows" if rng.random() < 0.2 else "prose"
    written = stated(rng, names, form, facts)
    if written and form == "prose" and "margins" in organ["topics"] and rng.random() < 0.2:
        written.insert(rng.randint(0, len(written)), write(rng, topics()["words"]["ASIDE"], facts))
    lay_out = layouts.rows if form == "rows" else layouts.sentences
    return "\n".join(filter(None, [lay_out(rng, written) if written else "", listed]))


def _checklist(rng: random.Random, organ: Organ, facts: Facts) -> str:
    names = organ["topics"].split()
    if facts["organ"] == "prostate" and rng.random() < 0.4:
        names = ["gleason", "cores", "pni", "lvi"]
    names = some(rng, names, rng.randint(6, 10)) + some(rng, organ.get("markers", "").split(), rng.choice([0, 0, 2]))
    written = stated(rng, names, "rows", facts)
    if not written:
        return ""
    for template in some(rng, organ.get("unscored", []), rng.randint(2, 4)):
        written.insert(rng.randint(0, len(written)), write(rng, [template], facts))
    while sum(len(entry.split()) for entry in written) > _CHECKLIST_WORDS:
        written.pop(rng.randrange(len(written)))
    return layouts.rows(rng, [write(rng, topics()["words"]["CHECKLIST_TITLE"], facts), *written])


def _markers(rng: random.Random, organ: Organ, facts: Facts) -> str:
    form = rng.choice(["rows", "prose"])
    written = stated(rng, some(rng, organ.get("markers", "").split(), rng.randint(2, 4)), form, facts)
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
    return with_values(layouts.spelled(rng, text), facts, number)
