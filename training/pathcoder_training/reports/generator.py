"""Generates labelled reports by filling the corpus's frames with random draws."""

import random
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

from pathcoder import registry
from pathcoder.registry import UNKNOWN_PRIMARY, reportable
from pathcoder.reports.sides import OPPOSITE
from pathcoder_training.findings.statements import statements
from pathcoder_training.reports.draws import Draw, Draws, NothingFitsError
from pathcoder_training.reports.example import Example, Tumor
from pathcoder_training.reports.organs import may_be_one, organ_of, side_in
from pathcoder_training.reports.procedures import procedure_of_kind
from pathcoder_training.reports.subsites import subsite_line
from pathcoder_training.reports.written import MARK, Entry, entries, unmark

_KIND_WEIGHTS = {
    "biopsy": 26, "benign": 22, "distractor": 22, "metastasis": 12, "multiple": 10, "doubtful": 4, "nodiagnosis": 4,
    "impression": 18, "known": 7, "revised": 14, "abstract": 0,
}  # fmt: skip
_CHOICE = re.compile(r"\[([^\[\]]*)\]")
_SLOT = re.compile(r"\{([a-z]+)(\d)\}")
_FINDING_SLOTS: dict[str, Literal["brief", "checklist", "markers"]] = {
    "findings": "brief", "checklist": "checklist", "markers": "markers",
}  # fmt: skip
# The organs that have findings of their own, which old reports seldom state.
_ABSTRACTED = {
    "C50.9": 6,
    "C61.9": 5,
    "C18.9": 3,
    "C20.9": 1,
    "C34.9": 2,
    "C44.9": 3,
    "C71.9": 2,
    "C10.9": 1,
    "C54.1": 1,
    "C16.9": 1,
}
_STATEMENTS = re.compile(r"<(\w+)(\d)>")
_INVASIVE = re.compile(r"\b(?:invasive|infiltrating|primary) ", re.IGNORECASE)
_GRADES = (
    "well differentiated",
    "moderately differentiated",
    "poorly-differentiated",
    "moderately to poorly differentiated",
)
# The tumour types whose names give no organ away.
_OF_ANY_ORIGIN = {
    "8000/3", "8010/3", "8013/3", "8020/3", "8041/3", "8046/3", "8070/3", "8071/3", "8140/3", "8240/3", "8246/3",
    "8480/3", "8490/3", "8560/3", "8720/3",
}  # fmt: skip
_NAMES_AN_ORGAN = re.compile(r"\bof\b|ic |al |ary |acinar|type|lung|oat|gleason", re.IGNORECASE)


class Generator:
    def __init__(self, draws: Draws) -> None:
        self.draws = draws
        self._frames: dict[str, list[Entry]] = {kind: [] for kind in _KIND_WEIGHTS}
        for entry in entries("frames"):
            self._frames[entry.kind].append(entry)

    def report(self, rng: random.Random, kind: str | None = None) -> Example:
        kind = kind or rng.choices(list(_KIND_WEIGHTS), list(_KIND_WEIGHTS.values()))[0]
        if kind in ("benign", "distractor") and rng.random() < 0.08:
            return self.fill(rng, _many_parts(rng, kind))
        return self.fill(rng, rng.choice(self._frames[kind]))

    def fill(self, rng: random.Random, frame: Entry) -> Example:
        while True:
            with suppress(NothingFitsError):
                return self._filled(rng, frame)

    def _filled(self, rng: random.Random, frame: Entry) -> Example:
        body = _CHOICE.sub(lambda choice: rng.choice(choice[1].split("|")), frame.body)
        wanted = [int(number) for (number,) in frame.tumors]
        filling = _Filling(rng, self.draws, frame.kind, wanted)
        for number in sorted({int(number) for _, number in _SLOT.findall(body)}):
            filling.draw(number, body)
        marked = _SLOT.sub(lambda slot: filling.slot(slot[1], int(slot[2])), body)
        for line in filling.subsite_lines:
            marked = rng.choice((f"{line}\nDiagnosis: {marked}", f"{line}\n{marked}", f"{marked}\n{line}"))
        tumors = {number: filling.tumor(number, marked) for number in wanted}
        # A finding that a bank's sentence states has no mark, so it is taught neither way.
        unmarked = MARK.sub(lambda mark: "" if "=" in mark[1] else mark[2], _STATEMENTS.sub("", marked))
        marked = _STATEMENTS.sub(lambda slot: filling.findings(slot[1], int(slot[2])), marked)
        return unmark(marked, frame.verdict, tumors, fully_marked=True).beside(unmarked)


@dataclass
class _Filling:
    """The draws of one report, and the text of each slot."""

    rng: random.Random
    draws: Draws
    kind: str
    wanted: list[int]
    drawn: dict[int, Draw] = field(default_factory=dict)
    coded_sites: dict[int, str] = field(default_factory=dict)
    subsite_lines: list[str] = field(default_factory=list)
    sides: dict[int, str] = field(default_factory=dict)

    def draw(self, number: int, body: str) -> None:
        others = list(self.drawn.values())
        if self.kind in ("multiple", "abstract") and number == 2 and 1 in self.drawn and self.rng.random() < 0.4:
            for _ in range(8):
                draw = self.draws.in_organ(self.rng, others[0].organ)
                if draw and draw.tumor_type.code[-1] != "0" and not may_be_one(_coded(draw), _coded(others[0])):
                    self.drawn[number] = draw
                    return

        if self.kind in ("abstract", "known") and not others and self.rng.random() < 0.7:
            organ = organ_of(self.rng.choices(list(_ABSTRACTED), list(_ABSTRACTED.values()))[0])
            for _ in range(30):
                draw = self.draws.in_organ(self.rng, organ) if organ else None
                if draw and _is_usual(draw) and (f"{{a{number}}}" not in body or draw.organ.adjectives):
                    self.drawn[number] = draw
                    return

        def fits(draw: Draw) -> bool:
            if any(draw.organ is other.organ or may_be_one(_coded(draw), _coded(other)) for other in others):
                return False
            if f"{{u{number}}}" in body and (
                draw.tumor_type.code not in _OF_ANY_ORIGIN or _NAMES_AN_ORGAN.search(draw.name)
            ):
                return False
            if self.kind == "known" and not reportable(_coded(draw)):
                return False
            spread = self.kind == "metastasis" and number == 1
            if spread and not (draw.tumor_type.spreads and draw.organ.spreads_to):
                return False
            return f"{{a{number}}}" not in body or bool(draw.organ.adjectives)

        self.drawn[number] = self.draws.tumor(self.rng, fits)

    def slot(self, name: str, number: int) -> str:
        rng, draw = self.rng, self.drawn[number]
        organ = draw.organ
        tumor_name = _INVASIVE.sub("", draw.name) if self.kind == "metastasis" else draw.name
        match name:
            case "h":
                graded = draw.tumor_type.code in ("8140/3", "8070/3", "8500/3") and rng.random() < 0.3
                grade = f"{rng.choice(_GRADES)} " if graded and "differentiated" not in tumor_name else ""
                return f"{grade}{{h{number} {tumor_name}}}"
            case "m":
                return f"{{m{number} {tumor_name}}}"
            case "x":
                return tumor_name
            case "rival":
                rivals = [each for each in organ.tumors if each.code != draw.tumor_type.code]
                return rng.choice(rng.choice(rivals).names) if rivals else "lymphoma"
            case "s":
                side = side_in(draw.site_wording) if organ.has_sides else ""
                if self._tells_subsite_apart(draw) and rng.random() < 0.2:
                    self.subsite_lines.append(subsite_line(rng, organ, draw.site_wording, number))
                    self.sides[number] = side
                    return f"{side} {rng.choice(organ.nouns)}".strip()
                return f"{{s{number} {draw.site_wording}}}"
            case "site":
                return draw.site_wording
            case "mirror":
                return _on_the_other_side(draw)
            case "other":
                site = rng.choice([each for each in organ.sites if each != draw.site] or [draw.site])
                return self.draws.site_wording(rng, organ, site)
            case "organ":
                return rng.choice(organ.nouns)
            case "o" | "a":
                only = draw.tumor_type.sites or ()
                self.coded_sites[number] = draw.tumor_type.coded_to or (
                    only[0] if len(only) == 1 else organ.default_site
                )
                return f"{{s{number} {rng.choice(organ.nouns if name == 'o' else organ.adjectives)}}}"
            case "met":
                return rng.choice(organ.spreads_to or ["liver"])
            case "u":
                self.coded_sites[number] = "C44.9" if draw.tumor_type.code == "8720/3" else UNKNOWN_PRIMARY
                return f"{{s{number} {rng.choice(organ.spreads_to)}}}"
            case "benign":
                return self.draws.benign_name(rng, organ)
            case "resection" | "biopsy":
                return procedure_of_kind(rng, organ.procedures, name)
            case "note":
                return self._note(number)
            case "findings" | "checklist" | "markers":
                return f"<{name}{number}>"
        lists = {"procedure": organ.procedures, "history": organ.histories, "gross": organ.gross}
        return rng.choice((lists | {"benignnote": organ.benign_notes})[name] or [""])

    def findings(self, slot: str, number: int) -> str:
        if number not in self.wanted:
            return ""
        draw = self.drawn[number]
        site, side = self.coded_sites.get(number, draw.coded_site), side_in(draw.site_wording)
        return statements(self.rng, site, draw.tumor_type.code, number, _FINDING_SLOTS[slot], side)

    def tumor(self, number: int, marked: str) -> Tumor:
        draw = self.drawn[number]
        side = side_in(draw.site_wording) if draw.site_wording in marked and number not in self.coded_sites else ""
        site = self.coded_sites.get(number, draw.coded_site)
        return Tumor((site,), (draw.tumor_type.code,), self.sides.get(number) or side)

    def _tells_subsite_apart(self, draw: Draw) -> bool:
        """With one tumour, a line elsewhere can only be about it."""
        return len(self.wanted) == 1 and self.kind != "metastasis" and draw.site != draw.organ.default_site

    def _note(self, number: int) -> str:
        draw = self.drawn[number]
        if self.coded_sites.get(number) in (UNKNOWN_PRIMARY, "C44.9"):
            return ""
        local = draw.tumor_type.is_carcinoma and self.kind != "metastasis"
        notes = draw.tumor_type.notes * 3 + (draw.organ.invasive_notes if local else [])
        return self.rng.choice(notes or [""]).replace("{m ", f"{{m{number} ")


def _coded(draw: Draw) -> registry.Tumor:
    return registry.Tumor(draw.coded_site, draw.tumor_type.code, side_in(draw.site_wording))


def _on_the_other_side(draw: Draw) -> str:
    side = side_in(draw.site_wording)
    if not draw.organ.has_sides or side not in OPPOSITE or not re.search(side, draw.site_wording, re.IGNORECASE):
        raise NothingFitsError
    return re.sub(side, OPPOSITE[side], draw.site_wording, flags=re.IGNORECASE)


def _is_usual(draw: Draw) -> bool:
    """A melanoma in the skin, a glioma in the brain, and elsewhere a carcinoma."""
    code = draw.tumor_type.code
    lowest, highest = {"C44": ("872", "879"), "C71": ("938", "946")}.get(draw.site[:3], ("801", "858"))
    return lowest <= code < highest and code[-1] == "3"


def _many_parts(rng: random.Random, kind: str) -> Entry:
    """A frame of up to sixteen specimen parts, at most one of them with a tumour."""
    layout = rng.choice(["{site}, {procedure}: {result}.", "{site}:\n- {result}", "{site} ({procedure}) - {result}"])
    parts = []
    for _ in range(rng.randint(4, 16)):
        site, number = rng.choice([("other", 1), ("other", 1), ("site", 2), ("other", 2), ("site", 3)])
        result = f"{{benign{number}}}[||. {{benignnote{number}}}]"
        parts.append(layout.format(site=f"{{{site}{number}}}", procedure=f"{{procedure{number}}}", result=result))
    if kind != "benign":
        parts[rng.randrange(len(parts))] = layout.format(site="{s1}", procedure="{procedure1}", result="{h1}")
    lettered = rng.random() < 0.5
    body = "\n".join(f"{chr(65 + place) if lettered else place + 1}. {part}" for place, part in enumerate(parts))
    return Entry(kind, [] if kind == "benign" else [["1"]], "[|DIAGNOSIS:|Final diagnosis]\n" + body)
