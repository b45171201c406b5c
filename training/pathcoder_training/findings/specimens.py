"""Whole reports: resections and prostate biopsies of many parts, and names that state findings."""

import random
import re
from dataclasses import replace
from typing import Any

from pathcoder_training.findings import layouts, parts
from pathcoder_training.findings.grammar import Facts, topics, wordings, write
from pathcoder_training.findings.names import with_named_findings
from pathcoder_training.findings.parts import Part, said
from pathcoder_training.findings.statements import some, stated, with_values
from pathcoder_training.findings.tumor_facts import organ_of, tally_facts, tumor_facts
from pathcoder_training.reports.example import Example, Tumor
from pathcoder_training.reports.written import unmark

_NODE_PART_COUNTS = (1, 2, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8, 9, 10, 11)
_CORE_PART_COUNTS = (2, 2, 3, 3, 4, 4, 5, 6, 6, 6, 7, 8, 10, 12)
# Beyond so many parts, a report has no room in the model's window for more sections.
_FEW_PARTS = 7


def specimen_report(rng: random.Random) -> Example:
    return rng.choices((_resection, _prostate_biopsy, _named), (60, 28, 12))[0](rng)


def _example(rng: random.Random, sections: list[str], facts: Facts, codes: Tumor, unknowable: str = "") -> Example:
    """`unknowable` is a total that a part without a count keeps the report from stating."""
    marked = with_values(layouts.spelled(rng, "\n".join(filter(None, sections))), facts, 1)
    example = unmark(marked, "tumor", {1: codes}, fully_marked=True)
    tumor = with_named_findings(example.tumors[0], example.text)
    # "Metastatic carcinoma" affirms the tumour, but does not give its code.
    names = [span for span in tumor.mentions if "metasta" not in example.text[slice(*span)].lower()]
    tumor = replace(tumor, answers=tumor.answers | {"histology": names})
    if unknowable:
        tumor = replace(tumor, values=tumor.values | {unknowable: ""}, answers=tumor.answers | {unknowable: []})
    return replace(example, tumors=[tumor])


def _drawn(rng: random.Random, entry: dict[str, Any]) -> tuple[Tumor, Facts]:
    (site, place), (histology, name) = rng.choice(entry["sites"]), rng.choice(entry["names"])
    side = rng.choice(("left", "right"))
    codes = Tumor((site,), (histology,), side if "$side" in place else "")
    facts = tumor_facts(rng, site, histology, side) | {"noded": "yes"}
    return codes, facts | {"place": write(rng, [place], facts), "name": write(rng, [name], facts)}


def _resection(rng: random.Random) -> Example:
    entries = wordings("specimens")["resections"]
    (entry,) = rng.choices(entries, [each.get("weight", 1) for each in entries])
    codes, facts = _drawn(rng, entry)
    for name in ("operation", "deposit"):
        facts[name] = write(rng, [entry[name]], facts)
    facts["deposit"] = f"{{m metastatic {facts['deposit']}}}"
    tallies = parts.node_tallies(rng, facts, min(rng.choice(_NODE_PART_COUNTS), len(entry["stations"])))
    is_short = len(tallies) <= _FEW_PARTS
    names = organ_of(codes.sites[0], codes.histologies[0])["topics"].split()
    names = some(
        rng, [each for each in names if each not in ("nodes", "ene", "stage")], rng.randint(0, 3 + 3 * is_short)
    )
    results = [f"{{h {facts['name']}}}", *stated(rng, names, "prose", facts)]
    others = _margin_parts(rng, entry, facts, results) if "margins" not in names and rng.random() < 0.4 else []
    if is_short:
        others += [
            Part(write(rng, [each], facts), [said(rng, "BENIGN_PART", facts)])
            for each in some(rng, entry["others"], rng.randint(0, 2))
        ]
    summary = _summary(rng, facts)
    stations = [write(rng, [each], facts) for each in some(rng, entry["stations"], len(tallies) + 1)]
    nodes = parts.node_parts(rng, tallies, stations, extension=rng.random() < 0.5)
    unknowable = ""
    if len(stations) > len(tallies) and rng.random() < 0.25:
        is_uncounted = "nodes_examined" not in summary and rng.random() < 0.6
        result = said(rng, "UNCOUNTED_NODES" if is_uncounted else "NO_NODES", facts)
        heading = said(rng, "NODE_HEADING", facts | {"station": stations[-1], "s": "s"})
        nodes.insert(rng.randint(0, len(nodes)), Part(heading, [result]))
        unknowable = "nodes_examined" if is_uncounted else ""
    elif rng.random() < 0.3:
        # The nodes that came with the organ.
        results += nodes.pop().results
    listing = [*others, *nodes] if rng.random() < 0.5 else [*nodes, *others]
    listing.insert(
        rng.choice((0, len(listing), rng.randint(0, len(listing)))), Part(said(rng, "MAIN_HEADING", facts), results)
    )
    before = [said(rng, "HISTORY", facts)]
    after = [summary]
    if is_short and not unknowable and (luck := rng.random()) < 0.6:
        if luck < 0.4:
            rng.choice((before, after)).append(_repeated(rng, tallies, stations, facts, names))
        else:
            after.insert(0, _by_region(rng, tallies, stations, facts))
    sections = [*before, said(rng, "DIAGNOSIS_TITLE", facts), parts.listed(rng, listing), *after]
    return replace(_example(rng, sections, facts, codes, unknowable), procedure="resection")


def _margin_parts(rng: random.Random, entry: dict[str, Any], facts: Facts, results: list[str]) -> list[Part]:
    """Margins that came apart from the organ. One may overrule a margin that is added to the organ's `results`."""
    edges = some(rng, entry["edges"].split(), rng.randint(1, 3))
    say, deciding = parts.house_style(rng), rng.choice(edges)
    is_final = facts["margins"] == "negative" and rng.random() < 0.3
    if is_final:
        results.append(said(rng, "FIRST_MARGIN", facts | {"edge": deciding}))
    margins = []
    for edge in edges:
        own = facts | {"edge": edge, "final": "yes" if is_final else "", "deciding": "yes" if edge == deciding else ""}
        margins.append(Part(say("MARGIN_HEADING", own), [said(rng, "MARGIN_RESULT", own)]))
    return margins


def _summary(rng: random.Random, facts: Facts) -> str:
    """Nothing, the stage, or totals that restate the parts."""
    luck = rng.random()
    if luck < 0.5:
        return ""
    if luck < 0.62:
        return parts.as_totals(layouts.sentences(rng, [write(rng, topics()["stage"]["prose"], facts)]))
    if luck < 0.76:
        return parts.as_totals(said(rng, "NODE_TOTAL", facts))
    rows = [write(rng, topics()[name]["rows"], facts) for name in ("nodes", "stage")[: rng.randint(1, 2)]]
    return parts.as_totals(layouts.rows(rng, [said(rng, "CHECKLIST_TITLE", facts), *rows]))


def _repeated(rng: random.Random, tallies: list[Facts], stations: list[str], facts: Facts, names: list[str]) -> str:
    """A gross description or frozen section, whose counts are the diagnosis's over again."""
    say, word = parts.house_style(rng), rng.choice(("GROSS", "GROSS", "FROZEN"))
    lines = [
        say(f"{word}_NODES", each | {"station": station}) for each, station in zip(tallies, stations, strict=False)
    ]
    if word == "GROSS" and "size" not in names and not facts.get("breslow_mm"):
        lines.insert(0, said(rng, "GROSS_TUMOR", facts))
    return " ".join([said(rng, f"{word}_TITLE", facts), *lines[: rng.randint(1, 4)]])


def _by_region(rng: random.Random, tallies: list[Facts], stations: list[str], facts: Facts) -> str:
    """A checklist that has every part's counts over again."""
    say = parts.house_style(rng)
    regions = [
        say("REGION_ROWS", each | {"station": station}) for each, station in zip(tallies, stations, strict=False)
    ]
    return "\n".join([said(rng, "CHECKLIST_TITLE", facts), *rng.sample(regions, len(regions))])


def _prostate_biopsy(rng: random.Random) -> Example:
    codes, facts = _drawn(rng, wordings("specimens")["prostate"])
    is_titled = rng.random() < 0.5
    facts |= {"cancer": f"{{m {facts['name']}}}", "gland": "" if is_titled else "yes"}
    tallies = parts.core_tallies(rng, facts, rng.choice(_CORE_PART_COUNTS))
    facts |= tally_facts(*(sum(int(each[name]) for each in tallies) for name in ("pos", "all")))
    counted = rng.choices(("result", "heading", "table", "involved", "nowhere"), (48, 14, 18, 14, 6))[0]
    if counted == "table":
        sections = [said(rng, "CORES_TITLE", facts), f"{{m {facts['name']}}}.", parts.core_table(rng, tallies)]
    else:
        title = said(rng, "CORES_TITLE" if is_titled else "DIAGNOSIS_TITLE", facts)
        sections = [title, parts.listed(rng, parts.core_parts(rng, tallies, counted))]
    summary = parts.as_totals(said(rng, "CORES_SUMMARY", facts)) if rng.random() < 0.3 else ""
    invasion = stated(rng, ["pni"], "prose", facts) if rng.random() < 0.4 else []
    text = "\n".join([*sections, layouts.sentences(rng, invasion) if invasion else "", summary]).replace("\n\n\n", "\n")
    text = re.sub("(?i)prostate", r"{s \g<0>}", text.replace("{m ", "{h ", 1), count=1)
    is_unknowable = counted == "involved" and not summary and not all(each["hit"] for each in tallies)
    example = _example(rng, [said(rng, "PSA", facts), text.strip()], facts, codes, "cores_examined" * is_unknowable)
    (tumor,) = example.tumors
    if counted == "nowhere" and not summary:
        # Each part may or may not be one core.
        tumor = replace(tumor, values={name: each for name, each in tumor.values.items() if "cores" not in name})
    elif summary:
        # The parts may not count every core that the summary does.
        totals = {"cores_positive": facts["pos"], "cores_examined": facts["all"]}
        tumor = replace(tumor, values=tumor.values | totals)
    return replace(example, tumors=[tumor], procedure="biopsy")


def _named(rng: random.Random) -> Example:
    entry = rng.choice(wordings("specimens")["named"])
    codes, facts = _drawn(rng, entry)
    facts["operation"] = write(rng, [entry["operation"]], facts)
    written = stated(rng, some(rng, entry["topics"].split(), rng.choice((0, 0, 1, 2))), "prose", facts)
    return _example(rng, [said(rng, "NAMED", facts), layouts.sentences(rng, written) if written else ""], facts, codes)
