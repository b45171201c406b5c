"""Subsites that stand outside the diagnosis, in the history or another line, as many reports have them."""

import random
import re
from dataclasses import replace

from pathcoder_training.findings.grammar import write
from pathcoder_training.reports.draws import Draws
from pathcoder_training.reports.example import Example
from pathcoder_training.reports.insertion import with_line, with_marked_line
from pathcoder_training.reports.organs import Organ, organ_of, side_in
from pathcoder_training.reports.swaps import site_phrases

_HEADINGS = (
    "Clinical history:", "CLINICAL HISTORY:", "Clinical details:", "Hx:", "Indication:", "Pre-op diagnosis:",
    "Clinical information -", "History.", "Clinical diagnosis:", "Reason for procedure:", "Relevant history:", "",
)  # fmt: skip
_HISTORIES = (
    "{age}-year-old with a mass in the {place}.", "Mass, {place}.", "{place} lesion.", "{size} cm {place} mass.",
    "{age} y/o, {place} nodule on imaging.", "Lesion {place}, r/o malignancy.",
    "Imaging shows a {size} cm lesion at {place}.",
    "Patient presents with a lump ({place}).", "{age} yo with {place} mass. {history}",
    "{history} Tumor located in {place}.",
    "Suspicious area in {place}; biopsy requested.", "Abnormality of the {place} noted {size} months ago", "{place}",
    "{place} tumor.", "{place} ca", "Neoplasm, {place}", "Cancer of the {place}, for resection.", "? tumour {place}",
    "MRI: enhancing {place} mass with surrounding edema.", "CT found a {size} cm mass arising in the {place}.",
    "Biopsy-proven malignancy, {place}.", "{history} Work-up disclosed a {place} lesion, now to be removed.",
    "Growing {place} mass on serial scans", "This {age} year old was found to have a tumor of the {place}.",
)  # fmt: skip
_OTHER_LINES = (
    "Tumor site: {place}", "Location: {place}.", "Site of lesion - {place}", "Specimen: {place}",
    "Gross: there is a {size} cm firm mass in the {place}.", "The tumor is centered in the {place}.",
    "Macroscopy: A tumour, {size} cm across, lies in the {place}.",
    "Sectioning reveals an ill-defined, gritty, gray-white mass at the {place}, {size} cm from the nearest edge.",
    "On slicing, the {place} holds a firm tan tumor.", "The lesion described above occupies the {place}.",
    "The cut surface shows a lobulated lesion ({place}) with foci of hemorrhage.",
    "Received fresh, labeled with the patient's name and '{place} tumor', is soft tan tissue.",
    "A hard mass is felt in the {place}, and the overlying surface is inked.", "Specimen(s) received: 1. {place} mass",
    "Operation: removal of {place} tumor", "Operative findings: tumor confined to the {place}.",
    "TUMOR LOCATION {place}", "Position of tumour: {place}", "The mass, which is situated in the {place}, is sampled.",
    "There is an irregular indurated tumor within the {place}; the remaining tissue is unremarkable.",
)  # fmt: skip
_DECOY_LINES = (
    "Random sections are taken from the {place}.", "Cassette {size}: uninvolved {place}.",
    "The {place} is grossly unremarkable.", "No lesion is seen in the {place}.", "{place}, biopsy: {benign}.",
    "Additional specimen, {place}: {benign}; no malignancy.", "Away from the tumor, the {place} shows {benign}.",
    "A biopsy of the {place} {size} years ago was benign.", "Block {size} - normal-appearing tissue, {place}",
    "The tumor does not reach the {place}.", "{place}: negative for tumor.", "Imaging of the {place} was normal.",
    "A simple cyst is noted in the {place}.", "Old scar, {place}.",
)  # fmt: skip
_SIDE = r"left|right|lt|rt|l|r"
_MOST_WORDINGS = 8
_IMPLIES_A_LESION = re.compile("ectomy|tumo|mass|lesion|nodule|polyp|growth|SOL|spanning|overlap")
_PERITONEAL_COMMENT = (
    "[Comment: |Note: |COMMENT. |Addendum: |][The ovaries are involved only on their surfaces. |Omental disease "
    "dominates. |||][The extent and pattern of disease [suggest|support|are most in keeping with|point to]|"
    "We interpret this as|On review, the case is classified as|The gross and microscopic findings [favor|indicate]|"
    "This most likely represents|Taken together, this is] [{s1 [a |]primary peritoneal} [neoplasm|tumor|malignancy|"
    "cancer]|{s1 a peritoneal primary}|{s1 [peritoneal|extraovarian peritoneal] origin}|"
    "{s1 a primary [tumor |]of the peritoneum}][ rather than an ovarian primary||]."
)
_TELLS_AN_ORIGIN = re.compile(
    r"primary|origin|aris|site|locat|synop|(?:oma|tumou?r) (?:of|is)|ovarian\W+(?:\w+\W+){0,2}\w*carc", re.IGNORECASE
)
# By organ: any word that might place a tumour within it.
_PLACING_WORDS = {
    organ: re.compile(words, re.IGNORECASE)
    for organ, words in {
        "C16": "antr|body|corpus|fund|cardia|junction|pylor|curv",
        "C18": "ca?ec|ascend|flexure|transvers|descend|sigm|right",
        "C34": r"upper|lower|middle|superior|inferior|lingul|\b[lr][uml]l|main|hil|apex|apical|\bs ?\d",
        "C50": r"quadr|clock|:[03]0|[ul][io]q|areol|nipple|centr|outer|inner|upper|lower|medial|lateral|tail",
        "C53": "endoc|ectoc|exoc|canal|junction",
        "C67": "wall|dome|trigon|neck|orifice|base|lateral|anterior|posterior",
        "C71": "front|tempor|pariet|occip|cereb|insul|thalam|ventric|callos|stem|hippoc",
    }.items()
}


def subsite_line(rng: random.Random, organ: Organ, wording: str, number: int) -> str:
    """A line whose marked phrase is `wording`, often without the organ and side that the diagnosis gives."""
    rest = re.sub(rf"\b(?:{'|'.join(map(re.escape, organ.nouns))}|{_SIDE})\b", "", wording, flags=re.IGNORECASE)
    rest = re.sub(r"^(?:\W|(?:of|the|at)\b)+|(?:\W|\b(?:of|the|at))+$", "", " ".join(rest.split()))
    # "Right colon" is no subsite without its side.
    keeps_meaning = len(rest) > 2 and re.search("|".join(map(re.escape, organ.nouns)), wording, re.IGNORECASE)
    bare = (
        keeps_meaning
        and "(" not in wording
        and (organ.has_sides or not re.search(rf"\b(?:{_SIDE})\b", wording, re.IGNORECASE))
    )
    place = f"{{s{number} {rest if bare and rng.random() < 0.55 else wording}}}"
    line = f"{rng.choice(_HEADINGS)} {rng.choice(_HISTORIES)}" if rng.random() < 0.5 else rng.choice(_OTHER_LINES)
    history = rng.choice(organ.histories or [""])
    return line.format(place=place, age=rng.randint(25, 89), size=rng.randint(2, 9), history=history)


def without_unread_subsite(passages: Example, whole: Example) -> Example:
    """A subsite whose phrase was left out of the passages could only be learned by heart."""
    if len(passages.tumors) != 1 or len(whole.tumors) != 1 or not passages.tumors[0].proved:
        return passages
    (tumor,) = passages.tumors
    words, default = _PLACING_WORDS.get(tumor.sites[0][:3]), f"{tumor.sites[0][:3]}.9"
    is_cut = site_phrases(passages.text, tumor) != site_phrases(whole.text, whole.tumors[0])
    if not words or not is_cut or tumor.sites[0] == default or words.search(site_phrases(passages.text, tumor)):
        return passages
    # Another phrase may still state it.
    sites = tuple(dict.fromkeys((*tumor.sites, default))) if words.search(passages.text) else (default,)
    return replace(passages, tumors=[replace(tumor, sites=sites)])


def with_subsite(rng: random.Random, draws: Draws, example: Example, separator: str) -> Example:
    """A report that gives no subsite gains a line that does."""
    organ = _organ_with_subsites(example)
    if not organ or example.tumors[0].sites != (organ.default_site,):
        return example
    if not (drawn := _other_subsite(rng, draws, organ, example)):
        return example
    site, wording = drawn
    joined, added = with_marked_line(rng, example, subsite_line(rng, organ, wording, 1), "site", separator)
    (tumor,) = joined.tumors
    answers = tumor.answers | {"site": [*added, *tumor.answers.get("site", ())[:1]]}
    return replace(joined, tumors=[replace(tumor, sites=(site,), answers=answers)])


def with_peritoneal_origin(rng: random.Random, example: Example, separator: str) -> Example:
    """A serous carcinoma in the ovaries gains a comment that makes it the peritoneum's."""
    codes = [(*each.sites, *each.histologies[:1]) for each in example.tumors]
    if codes not in ([("C56.9", "8441/3")], [("C56.9", "8461/3")]) or _TELLS_AN_ORIGIN.search(example.text):
        return example
    joined, added = with_marked_line(rng, example, write(rng, [_PERITONEAL_COMMENT], {}), "site", separator)
    (tumor,) = joined.tumors
    answers = {key: spans for key, spans in tumor.answers.items() if key != "laterality"} | {"site": added}
    return replace(joined, tumors=[replace(tumor, sites=("C48.2",), side=None, answers=answers)])


def with_decoy(rng: random.Random, draws: Draws, example: Example, separator: str) -> Example:
    """Gains a line that names a subsite in which the tumour is not."""
    organ = _organ_with_subsites(example)
    if not organ or example.tumors[0].sites[0].endswith(".8"):
        return example
    if not (drawn := _other_subsite(rng, draws, organ, example)) or _IMPLIES_A_LESION.search(drawn[1]):
        return example
    line = rng.choice(_DECOY_LINES).format(place=drawn[1], size=rng.randint(2, 9), benign=rng.choice(organ.benign))
    return with_line(rng, example, line, separator)[0]


def _organ_with_subsites(example: Example) -> Organ | None:
    if example.verdict != "tumor" or len(example.tumors) != 1 or not example.tumors[0].sites:
        return None
    (tumor,) = example.tumors
    organ = organ_of(tumor.sites[0])
    is_solid = all(each < "9590" for each in tumor.histologies)
    return organ if organ and is_solid and organ.default_site.endswith(".9") else None


def _other_subsite(rng: random.Random, draws: Draws, organ: Organ, example: Example) -> tuple[str, str] | None:
    """A code and its wording, which says nothing new of the side."""
    (tumor,) = example.tumors
    sites = [each for each in organ.sites if each[:3] == tumor.sites[0][:3] and each not in tumor.sites]
    sites = [each for each in sites if each != organ.default_site]
    side = side_in(example.text) if tumor.side is None else tumor.side
    sites = [each for each in sites if each != "C34.2" or side == "right"]
    if not sites:
        return None
    site = rng.choice(sites)
    for _ in range(_MOST_WORDINGS):
        wording = draws.site_wording(rng, organ, site)
        if side_in(wording) in ("", side) or (tumor.side is None and not side):
            return site, wording
    return None
