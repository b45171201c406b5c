"""Model-written finding lines that fit a tumour, with their answer spans."""

import random
import re
import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

from pathcoder.findings import QUESTIONS
from pathcoder.findings.node_counts import NUMBER_WORDS
from pathcoder.findings.reading import possible_findings
from pathcoder.phrase import Span

Facts = dict[str, str | int]

_TAG = re.compile(r"<(/?)(\w+)>")
_STATEMENT_COUNTS = (0, 0, 1, 1, 1, 1, 2, 2, 2, 3, 4)
_TRAP_COUNTS = (0, 0, 0, 1, 1, 2)
# A grade would change these histologies' codes, so none is made up for them.
_GRADE_IS_IN_THE_CODE = re.compile(r"802|804|824|8441|846[01]|885|893")
_BRAIN_GRADES = {"944": 4, "947": 4, "9401": 3, "9451": 3, "9400": 2, "9450": 2, "9391": 2, "9539": 2, "9421": 1}
_GRADE_GROUPS = {(3, 3): 1, (3, 4): 2, (4, 3): 3, (4, 4): 4, (3, 5): 4, (4, 5): 5, (5, 4): 5, (5, 5): 5}


@cache
def _bank() -> dict[str, dict[str, list[str]]]:
    return tomllib.loads(files(__package__).joinpath("lines.toml").read_text(encoding="utf-8"))


def _brain_grade(histology: str) -> int | None:
    fixed = (grade for code, grade in _BRAIN_GRADES.items() if histology.startswith(code))
    return next(fixed, 1 if histology.startswith("953") and histology.endswith("/0") else None)


def _grade_style(site: str, histology: str) -> str | None:
    if _GRADE_IS_IN_THE_CODE.match(histology) or site.startswith("C73"):
        return None
    if histology.startswith(("812", "813")):
        return "urothelial_grade"
    if "8800" <= histology < "8930":
        return "sarcoma_grade"
    if histology >= "8580":
        return None
    return {"C50": "breast_grade", "C54": "uterine_grade", "C64": "renal_grade"}.get(site[:3], "grade")


def _styles(rng: random.Random, site: str, histology: str, facts: Facts) -> dict[str, str]:
    """For each topic that suits the tumour, the list of statements to draw from."""
    possible = possible_findings(site, histology)
    if "pT" not in possible:
        return {"grade": "brain_grade"} if _brain_grade(histology) else {}
    if histology.endswith("/2"):
        return {"stage": "in_situ_stage"} | ({"hormones": "hormones"} if site.startswith("C50") else {})
    if not histology.endswith("/3"):
        return {}
    styles = {
        "stage": "stage",
        "nodes": rng.choice(["nodes", "involved_nodes" if facts["positive"] else "clear_nodes"]),
    }
    if "grade" in possible and (grade_style := _grade_style(site, histology)):
        styles["grade"] = grade_style
    if histology < "8580":
        topics = {"gleason": "gleason", "er": "hormones", "her2": "her2"}
        styles |= {topic: topic for finding, topic in topics.items() if finding in possible}
    return styles


def _node_facts(rng: random.Random) -> Facts:
    first, second = rng.randint(2, 10), rng.randint(2, 9)
    positive = rng.choice([0, rng.randint(1, first)])
    counts = {"positive": positive, "first": first, "second": second, "examined": first + second}
    verdict = "metastasis present" if positive else "negative for tumor"
    return {
        **counts,
        **{f"{name}_word": NUMBER_WORDS[count] for name, count in counts.items()},
        "verdict": verdict,
        "n": rng.choice(["N1", "N1a", "N1b"] if positive < 4 else ["N2", "N2a", "N3"]) if positive else "N0",
    }


def _marker_facts(rng: random.Random) -> Facts:
    facts: Facts = {}
    for marker in ("er", "pr"):
        is_positive = rng.random() < 0.55
        facts |= {
            marker: "positive" if is_positive else "negative",
            f"{marker}_strength": rng.choice(["moderate", "strong"]) if is_positive else "no",
            f"{marker}_sign": "+" if is_positive else "-",
            f"{marker}_percent": rng.randrange(10, 101, 5) if is_positive else 0,
            f"{marker}_allred": rng.randint(4, 8) if is_positive else 0,
        }
    her2, score, amplified = rng.choice(
        [("positive", "3+", "amplified"), ("negative", "1+", "not amplified"), ("negative", "0", "non-amplified")]
    )
    return facts | {"her2": her2, "her2_score": score, "amplified": amplified}


def _facts(rng: random.Random, histology: str) -> Facts:
    grade = _brain_grade(histology) or rng.randint(1, 3)
    t, other_t = rng.sample(["T1", "T1a", "T1b", "T1c", "T2", "T2a", "T2b", "T3", "T3a", "T3b", "T4", "T4a"], 2)
    (primary, secondary), group = rng.choice(list(_GRADE_GROUPS.items()))
    millimetres = rng.randint(3, 70)
    return {
        **_node_facts(rng),
        **_marker_facts(rng),
        "grade": grade,
        "other_grade": rng.choice([other for other in (1, 2, 3) if other != grade]),
        "roman": ("I", "II", "III", "IV")[grade - 1],
        "degree": ("well", "moderately", "poorly", "poorly")[grade - 1],
        "degree_word": ("well", "moderate", "poor", "poor")[grade - 1],
        "tier": "low" if grade == 1 else "high",
        "t": t,
        "other_t": other_t,
        "other_n": rng.choice(["N0", "N1", "N2"]),
        "y": rng.choices(["", "y", "r"], [16, 3, 1])[0],
        "primary": primary,
        "secondary": secondary,
        "sum": primary + secondary,
        "group": group,
        "percent": rng.randrange(5, 95, 5),
        "millimetres": millimetres,
        "centimetres": f"{millimetres / 10:.1f}",
    }


def _render(templates: list[str], facts: Mapping[str, str | int]) -> tuple[str, dict[str, list[Span]]]:
    marked = "\n".join(templates).format_map(facts)
    spans: dict[str, list[Span]] = {key: [] for key in QUESTIONS}
    opened: dict[str, int] = {}
    tag_chars = 0
    for tag in _TAG.finditer(marked):
        offset = tag.start() - tag_chars
        tag_chars += len(tag[0])
        if tag[1]:
            spans[tag[2]].append((opened.pop(tag[2]), offset))
        else:
            opened[tag[2]] = offset
    return _TAG.sub("", marked), spans


def finding_lines(rng: random.Random, site: str, histology: str) -> tuple[str, dict[str, list[Span]]]:
    """A few lines, possibly none, and every question's spans in them. An empty list means "not stated"."""
    facts = _facts(rng, histology)
    styles = _styles(rng, site, histology, facts)
    # The topics that few tumours have are drawn first more often, so that they are seen enough.
    topics = sorted(styles, key=lambda topic: rng.random() * (1 if topic in ("grade", "stage", "nodes") else 0.5))
    stated = topics[: rng.choice(_STATEMENT_COUNTS)]
    templates = [rng.choice(_bank()["statements"][styles[topic]]) for topic in stated]
    unstated = [topic for topic in topics if topic not in stated]
    if any("<pN>" in template for template in templates):
        unstated = [topic for topic in unstated if topic not in ("stage", "nodes")]
    trapped = ["any", *unstated] if styles else []
    templates += [
        rng.choice(_bank()["traps"][topic])
        for topic in rng.sample(trapped, min(rng.choice(_TRAP_COUNTS), len(trapped)))
    ]
    rng.shuffle(templates)
    return _render(templates, facts)
