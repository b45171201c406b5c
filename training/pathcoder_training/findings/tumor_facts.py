"""Makes up facts that fit a tumour's codes and each other. A finding's fact has the finding's name."""

import random
import re
from functools import cache
from typing import Any

from pathcoder_training.findings.grammar import Facts, wordings

Organ = dict[str, Any]

# A grade would change these histologies' codes, so none is made up for them.
_GRADE_IS_IN_THE_CODE = re.compile(r"80[0245]1|80[24]|8013|824|8337|8441|846[01]|885|893")
_BRAIN_GRADES = {"944": 4, "947": 4, "9401": 3, "9451": 3, "9400": 2, "9450": 2, "9391": 2, "9539": 2, "9421": 1}
_GRADE_GROUPS = {(3, 3): 1, (3, 4): 2, (4, 3): 3, (4, 4): 4, (3, 5): 4, (4, 5): 5, (5, 4): 5, (5, 5): 5}
_P16_BY_CODE = {"8085": "positive", "8483": "positive", "8086": "negative", "8484": "negative"}
# Elsewhere a squamous tumour's p16 decides its code.
_P16_LEAVES_THE_CODE = re.compile(r"C(0[02-6]|1[2-5]|32|34|44|76|80).* 80[78]|C5[46]")
_WORDS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_NUMBER_WORDS = [*_WORDS.split(), "seventeen", "eighteen", "nineteen", "twenty"]


@cache
def organ_of(site: str, histology: str) -> Organ:
    """The first entry of organs.toml whose pattern fits the codes."""
    organs: list[Organ] = list(wordings("organs").values())
    return next(organ for organ in organs if re.match(organ["codes"], f"{site} {histology}"))


def _chance(rng: random.Random, share: float) -> str:
    return "yes" if rng.random() < share else ""


def _in_words(number: int) -> str:
    if number <= 20:
        return _NUMBER_WORDS[number]
    tens = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")[number // 10 - 2]
    return f"{tens}-{_NUMBER_WORDS[number % 10]}" if number % 10 else tens


def tally_facts(positive: int, examined: int) -> Facts:
    counts = {"pos": positive, "all": examined, "neg": examined - positive}
    return {
        **{name: str(count) for name, count in counts.items()},
        **{f"{name}_word": _in_words(count) for name, count in counts.items()},
        "s": "" if examined == 1 else "s",
        "hit": "yes" if positive else "",
    }


def _category(rng: random.Random, categories: str) -> tuple[str, int]:
    """One of "T1a:2-5 T2:21-50", with a size or count from its range."""
    name, _, bounds = rng.choice(categories.split()).partition(":")
    low, _, high = (bounds or "4-75").partition("-")
    return name, rng.randint(int(low), int(high or low))


def _sizes(rng: random.Random, millimetres: float) -> Facts:
    unit = rng.choice(["cm", "mm"])
    comma, whole = rng.random() < 0.07, rng.random() < 0.3

    def written(length: float) -> str:
        text = f"{length:g}" if unit == "mm" or whole else f"{length:.0f}"
        if unit == "cm":
            text = f"{length / 10:g}" if whole or length % 1 else f"{length / 10:.1f}"
        return text.replace(".", ",") if comma else text

    second = max(1, int(millimetres * rng.uniform(0.5, 0.95)))
    lengths = {
        "d1": millimetres,
        "d2": second,
        "d3": max(1, int(second * rng.uniform(0.4, 1))),
        "big1": int(millimetres) + rng.randint(30, 90),
        "big2": int(millimetres) + rng.randint(5, 30),
        "gap": rng.randint(1, 25),
        "gap2": rng.randint(2, 40),
    }
    space = "" if rng.random() < 0.15 else " "
    return {name: written(length) for name, length in lengths.items()} | {
        "size_mm": f"{millimetres:g}",
        "u": space + unit,
        "unit": unit,
    }


def _stage(rng: random.Random, organ: Organ) -> Facts:
    t, measure = _category(rng, organ.get("t", "T1 T1a T1b T2 T2a T2b T3 T3a T3b T4 T4a T4b"))
    involved = organ.get("n", "N1:1-2 N1a:1 N1b:2-3 N2:3-6 N3:7-12")
    n, positive = _category(rng, involved) if involved and rng.random() < 0.55 else ("N0", 0)
    examined = positive + rng.choice([rng.randint(0 if positive else 1, 5), rng.randint(2, 28), rng.randint(2, 45)])
    if positive and rng.random() < 0.1:
        examined = positive
    y = rng.choices(["", "y", "r"], [16, 3, 1])[0] if involved else ""
    m = rng.choice(["M1", "M1", "M1a", "M1b", "M1c"]) if involved and rng.random() < 0.22 else ""
    prefix = f"{y}p" if y else ""
    facts = {"t": t, "n": n, "y": y, "pT": prefix + t, "pN": prefix + n, "pM": m, "noded": _chance(rng, 0.88)}
    facts |= tally_facts(positive, examined) | {"few": "yes" if examined < 6 else ""}
    facts["n_written"] = n.replace("mi", rng.choice(("mi", "mi", "(mi)", " (mi)", " mi")))
    if organ.get("t_is_thickness"):
        facts["breslow_mm"] = f"{measure / 10:g}"
        facts["depth"] = f"{measure / 10:.{rng.choice([1, 1, 2])}f}".replace(".", rng.choice("........,"))
        facts["ulceration"] = "present" if t.endswith("b") else "absent"
        measure = rng.randint(8, 30)
    return facts | _sizes(rng, measure + (0.5 if 2 < measure < 10 and measure % 5 and rng.random() < 0.2 else 0))


def _grade(rng: random.Random, organ: Organ, histology: str) -> Facts:
    scale = "" if _GRADE_IS_IN_THE_CODE.match(histology) else organ.get("scale", "")
    grade = rng.randint(1, 4 if scale == "renal" or (scale == "plain" and rng.random() < 0.15) else 3)
    if scale == "plain" and grade < 4 and rng.random() < 0.15:
        scale = "tiered"
    if scale == "brain":
        fixed = (grade for code, grade in _BRAIN_GRADES.items() if histology.startswith(code))
        grade = next(fixed, 1 if re.match(r"953./0", histology) else 0)
        if not grade:
            return {}
    if histology == "8120/2":
        grade = 3
    score = rng.choice([(3, 4, 5), (6, 7), (8, 9), (9,)][grade - 1])
    components = [score // 3 + (index < score % 3) for index in range(3)]
    rng.shuffle(components)
    degrees = ("well", "well", "moderately", "poorly", "poorly")
    return {
        "scale": scale,
        "grade": f"G{grade}",
        "g": str(grade),
        "roman": ("I", "II", "III", "IV")[grade - 1],
        "g_below": str(grade - 1),
        "g_other": str(rng.choice([other for other in (1, 2, 3) if other != grade])),
        "degree": degrees[grade],
        "degree_below": degrees[grade - 1],
        "tier": ("low", "intermediate", "high", "high")[grade - 1],
        "two_tier": "low" if grade == 1 or (grade == 2 and rng.random() < 0.5) else "high",
        "nottingham_score": str(score),
        **dict(zip(("tubules", "nuclei", "mitoses"), map(str, components), strict=True)),
    }


def gleason_facts(rng: random.Random, below: int = 6) -> Facts:
    """A score whose grade group is under `below`."""
    (primary, secondary), group = rng.choice([item for item in _GRADE_GROUPS.items() if item[1] < below])
    names = ("gleason", "gleason_primary", "gleason_secondary", "grade_group")
    numbers = map(str, (primary + secondary, primary, secondary, group))
    return dict(zip(names, numbers, strict=True)) | {"g1": str(primary), "g2": str(secondary)}


def _percent(rng: random.Random, name: str, positive: bool) -> Facts:
    """A share as written, with the tag that marks it; a bound such as ">90%" has no value."""
    kind = rng.random()
    if kind < (0.13 if positive else 0.5):
        signs = [">", "> ", "over ", "more than ", "greater than "] if positive else ["<", "<", "< ", "less than "]
        bound = rng.choice([75, 90, 95]) if positive else 1
        return {f"{name}_share": f"{rng.choice(signs)}{bound}%", f"{name}_percent": ""}
    value: float = rng.choice([rng.randint(2, 99), rng.randrange(5, 101, 5)]) if positive else 0
    written = f"{value}{rng.choice(['%', '%', '%', '%', '%', ' %', ' percent'])}"
    if positive and kind < 0.3:
        low = rng.randrange(10, 91, 10) + rng.choice([0, 0, 1])
        high = low // 10 * 10 + 10
        value, written = (low + high) / 2, f"{low}{rng.choice(['-', '-', '-', ' to ', '%-', ' - '])}{high}%"
    return {f"{name}_share": written, f"{name}_percent": f"{value:g}"}


def _markers(rng: random.Random, site: str, histology: str) -> Facts:
    facts = _percent(rng, "ki67", True)
    if rng.random() < 0.4:
        index = rng.randint(1, 30)
        facts = {"ki67_share": f"{index}%", "ki67_percent": str(index)}
    elif rng.random() < 0.1:
        facts = {"ki67_share": f"{rng.choice(['<', 'less than ', 'under '])}{rng.randint(1, 10)}%", "ki67_percent": ""}
    for name in ("er", "pr"):
        positive = rng.random() < (0.62 if name == "er" else 0.7 if facts["er"] == "positive" else 0.15)
        facts |= _percent(rng, name, positive) | {name: "positive" if positive else "negative"}
    stain = rng.choice(["0", "1+", "2+", "2+", "2+", "3+", "3+"])
    by_stain = {"2+": "equivocal", "3+": "positive"}.get(stain, "negative")
    ish = _chance(rng, 0.6 if stain == "2+" else 0.15)
    her2 = rng.choice(["positive", "negative"]) if ish and (stain == "2+" or rng.random() < 0.2) else by_stain
    facts |= {"her2": her2, "her2_ihc": stain, "by_stain": by_stain, "ish": ish}
    facts["mismatch_repair"] = rng.choice(["intact", "deficient"])
    facts["lost"], facts["kept"] = rng.choice(
        [("MLH1 and PMS2", "MSH2 and MSH6"), ("MSH2 and MSH6", "MLH1 and PMS2"), ("PMS2", "MLH1, MSH2 and MSH6")]
    )
    for protein in ("MLH1", "MSH2", "MSH6", "PMS2"):
        facts[f"no_{protein}"] = "yes" if facts["mismatch_repair"] == "deficient" and protein in facts["lost"] else ""
    free = _P16_LEAVES_THE_CODE.match(f"{site} {histology}")
    facts["p16"] = _P16_BY_CODE.get(histology[:4], rng.choice(["positive", "negative"]) if free else "")
    facts["idh"] = "mutant" if histology.startswith(("9445", "945", "940")) else "wildtype"
    facts["codeletion_1p19q"] = "present" if histology.startswith("945") else "absent"
    return facts


def tumor_facts(rng: random.Random, site: str, histology: str, side: str) -> Facts:
    organ = organ_of(site, histology)
    facts = _stage(rng, organ) | _grade(rng, organ, histology) | _markers(rng, site, histology) | gleason_facts(rng)
    for name in ("lymphovascular_invasion", "perineural_invasion", "extranodal_extension"):
        facts[name] = rng.choice(["present", "absent"])
    in_situ = histology.endswith("/2")
    cores = rng.choice([6, 10, 12, 12, 14, rng.randint(4, 24)])
    return facts | {
        "lvi": facts["lymphovascular_invasion"],
        "pni": facts["perineural_invasion"],
        "ene": facts["extranodal_extension"],
        "margins": "positive" if not in_situ and rng.random() < 0.42 else "negative",
        "tumor_deposits": "present" if facts["n"] == "N1c" or (facts["hit"] and rng.random() < 0.6) else "absent",
        "pleural_invasion": "present" if not facts["t"].startswith("T1") and rng.random() < 0.7 else "absent",
        "all_cores": str(cores),
        "pos_cores": str(rng.randint(1, cores)),
        "primary_has_capsule": "yes" if organ.get("name") in ("prostate", "kidney", "thyroid", "ovary") else "",
        "in_situ": "yes" if in_situ else "",
        "carcinoma": "yes" if "8010" <= histology < "8580" and not histology.startswith("824") else "",
        "organ": organ.get("name", ""),
        "edge": rng.choice(organ.get("edges", "deep lateral peripheral medial").split()),
        "side": side if side in ("left", "right") else "",
    }
