"""Writes labelled synopses and prose descriptions of marrows from the text bank.

A profile decides what is true of the marrow. The labels come from what the text goes on to say of it.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from random import Random

from pathcoder.marrow import labels
from pathcoder_training.marrow.case import Case
from pathcoder_training.marrow.differentials import Differential, may_stand_for
from pathcoder_training.marrow.grammar import WORD, Forbidden, Grammar, Template, parse
from pathcoder_training.marrow.profiles import BANK, NOTHING, Profile, read_layout, read_profiles, read_table

OTHER_TEXT_SHARE = 0.04
NARRATIVE_SHARE = 0.2
SYNOPSIS_SHARE = 0.4
FULL_REPORT_SHARE = 0.25
_VARIANT_SHARES = {"british": 0.3, "shorthand": 0.08, "other_spellings": 0.06}
_DIFFERENTIAL = "differential"
_BEFORE_THE_MARROW = ("clinical", "peripheral")
_CROWDING = frozenset({labels.ACUTE, labels.AML, labels.ALL})
_ATTEMPTS = 8
_NEEDLESS_ARTICLE = re.compile(r"(?<=\bno )an? ")

_CONCLUSION = parse("{|||$fits |$fits |$concluded |$concluded }")
_TRAILING_DIAGNOSIS = parse("{, |, | |, which was |, findings |, a picture }$fits ")


def generate(count: int, seed: int = 0) -> list[Case]:
    random = Random(seed)
    return [generate_one(random) for _ in range(count)]


def generate_one(random: Random) -> Case:
    if random.random() < OTHER_TEXT_SHARE:
        return generate_other_text(random)
    if random.random() < NARRATIVE_SHARE:
        return _narrative(random)
    draft = _Draft(_bank(), random)
    shares = (FULL_REPORT_SHARE, SYNOPSIS_SHARE, 1 - FULL_REPORT_SHARE - SYNOPSIS_SHARE)
    text = random.choices((draft.full_report, draft.synopsis, draft.prose), shares)[0]()
    return _settled(Case.marked(respell(text, random), draft.marks))


def generate_other_text(random: Random) -> Case:
    """A text that is not about marrow."""
    sentences = [_sentence(_bank().grammar.word("other_text", random)) for _ in range(random.choice((1, 1, 2, 3)))]
    return Case(respell(" ".join(sentences), random), frozenset())


def _narrative(random: Random) -> Case:
    """A description that was written whole, in the manner of a case report."""
    grammar = _bank().grammar
    line = random.choice(grammar.rules["narrative"].forms[WORD])
    case = Case.marked(" ".join(map(_sentence, grammar.say(line, random).split(". "))), line.marks)
    return replace(case, text=respell(surround(case, random), random))


def surround(case: Case, random: Random) -> str:
    """The case's text, at times with words before or after it that change no label."""
    grammar, text = _bank().grammar, case.text
    if case.is_marrow and random.random() < 0.25:
        text = f"{_sentence(grammar.word('harmless_opening', random))} {text}"
    for _ in range(random.choice((0, 0, 0, 1, 1, 2)) * case.is_marrow):
        with suppress(Forbidden):
            ending = grammar.word("harmless_ending", random, case.labels | case.uncertain)
            text = f"{text.removesuffix('.')}. {_sentence(ending)}"
    return text


def respell(text: str, random: Random) -> str:
    for name, share in _VARIANT_SHARES.items():
        if random.random() < share:
            for usual, other in _bank().variants[name].items():
                if name == "british" or random.random() < 0.5:
                    text = text.replace(usual, other).replace(usual.capitalize(), _capitalised(other))
    return text


class _Bank:
    def __init__(self) -> None:
        self.grammar = Grammar(BANK)
        self.profiles = read_profiles()
        self.layout = read_layout()
        self.variants: dict[str, dict[str, str]] = read_table("variants")


_bank = cache(_Bank)


@dataclass(frozen=True)
class _Finding:
    rule: str
    slot: str


class _Draft:
    """One case as it is being written. `marks` gathers the labels of what has been said."""

    def __init__(self, bank: _Bank, random: Random) -> None:
        self.bank, self.random = bank, random
        profiles = list(bank.profiles.values())
        (self.profile,) = random.choices(profiles, [profile.weight for profile in profiles])
        second = random.choice(self.profile.also)
        diseases = [self.profile, *([] if second == NOTHING else [bank.profiles[second]])]
        self.marks = {mark for disease in diseases for mark in disease.marks}
        self.findings = [finding for disease in diseases for finding in self._signs(disease)]
        marks = self.marks.union(*(bank.grammar.rules[finding.rule].marks for finding in self.findings))
        self.present = frozenset(labels.implied_by(mark.lstrip("?") for mark in marks))

    def _signs(self, disease: Profile) -> list[_Finding]:
        rules = self.random.choice(disease.evidence).split()
        rules += [rule for rule in disease.support if rule not in rules and self.random.random() < 0.25]
        return [_Finding(rule, self.bank.grammar.rules[rule].slot or "comment") for rule in rules]

    def _fill(self, chances: dict[str, float]) -> list[_Finding]:
        """The signs of the disease and some of its background, in the usual order."""
        taken = {finding.slot for finding in self.findings} - {"comment", "genetics"}
        findings = list(self.findings)
        for slot, choices in self.profile.slots.items():
            rule = self.random.choice(choices)
            # An abnormal finding is more often worth a mention than a normal one.
            notable = rule != NOTHING and bool(self.bank.grammar.rules[rule].marks)
            if slot not in taken and rule != NOTHING and self.random.random() < chances[slot] + 0.2 * notable:
                findings.append(_Finding(rule, self.bank.grammar.rules[rule].slot or slot))
        order = list(self.bank.layout)
        return sorted(findings, key=lambda finding: order.index(finding.slot))

    def _say(self, finding: _Finding, forms: Sequence[str]) -> tuple[str, str]:
        """The form and the text of a finding; both are empty if it has no wording that fits."""
        rule = self.bank.grammar.rules[finding.rule]
        usable = [form for form in forms if form in rule.forms]
        for _ in range(_ATTEMPTS if usable else 0):
            form = self.random.choice(usable)
            line = self.random.choice(rule.forms[form])
            try:
                text = self.bank.grammar.say(line, self.random, self.present)
            except Forbidden:
                continue
            self.marks |= line.marks
            return form, _NEEDLESS_ARTICLE.sub("", text)
        return "", ""

    def _counts(self, findings: list[_Finding]) -> tuple[str, list[_Finding]]:
        """A differential count of the findings that can be put so, and the other findings."""
        countable = [each for each in findings if "count" in self.bank.grammar.rules[each.rule].forms]
        chosen = [*countable, _Finding("myeloid_counts", "granulocytic")]
        items = [self._say(finding, ["count"])[1] for finding in self.random.sample(chosen, len(chosen))]
        separator = self.random.choice((", ", ", ", "; "))
        return separator.join(filter(None, items)), [each for each in findings if each not in countable]

    def _chances(self, style: str, detail: float) -> tuple[dict[str, float], bool]:
        chances = {name: getattr(slot, style) * detail for name, slot in self.bank.layout.items()}
        counted = self.random.random() < chances[_DIFFERENTIAL]
        if counted:
            chances |= dict.fromkeys(("blasts", "erythroid", "eosinophils", "basophils", "lymphocytes", "plasma"), 0.7)
        return chances, counted

    def synopsis(self) -> str:
        chances, counted = self._chances("synopsis", self.random.uniform(0.6, 1.3))
        findings = self._fill(chances)
        counts, findings = self._counts(findings) if counted else ("", findings)
        fields = self._fields(findings)
        fields[_DIFFERENTIAL] += filter(None, [counts])
        return self._laid_out(fields, {})

    def full_report(self) -> str:
        """With a title, the blood, a complete differential and the biopsy."""
        random = self.random
        if labels.INADEQUATE in self.present:
            return self.synopsis()
        chances, _ = self._chances("synopsis", random.uniform(0.5, 1))
        findings = self._fill(chances | {"clinical": 0.6, "ratio": -1, "peripheral": 0, "comment": 0.6})
        differential = Differential([each.rule for each in (*self.findings, *findings)], self.present, random)
        counted = [each for each in findings if may_stand_for(each.rule)]
        self.marks.update(*(self.bank.grammar.rules[each.rule].marks for each in counted))
        fields = self._fields([each for each in findings if each not in counted or random.random() < 0.4])
        fields[_DIFFERENTIAL].append(differential.written())
        self._mark_counts(differential)
        if not fields["ratio"] and random.random() < 0.6:
            fields["ratio"].append(f"{differential.ratio:g}{random.choice((':1', ':1', ' : 1', ''))}")
        if random.random() < 0.6:
            fields["peripheral"] += [self._word("blood_indices"), *[self._word("blood_cells")] * random.randint(0, 1)]
        if any(each.rule == "treated" for each in findings) and random.random() < 0.7:
            fields[random.choice(("clinical", "comment"))].append(self._word("earlier_marrow"))
        for _ in range(random.choice((0, 0, 1, 2, 3))):
            with suppress(Forbidden):
                fields["biopsy"].append(self.bank.grammar.word("biopsy_filler", random, self.present))
        headings = {"peripheral": "blood_heading", _DIFFERENTIAL: "differential_heading", "biopsy": "biopsy_heading"}
        body = self._laid_out(fields, {slot: self._word(rule) for slot, rule in headings.items()})
        title, ending = (self._word(rule) * (random.random() < 0.4) for rule in ("report_title", "report_ending"))
        return f"{title}\n{body}\n{ending}".strip()

    def _mark_counts(self, differential: Differential) -> None:
        """Counts that were not drawn for a label may still lean towards one."""
        erythroid = differential.values["erythroid"]
        if erythroid > 38 or differential.ratio < 1.4:
            self.marks.add("?erythroid hyperplasia")
        if differential.ratio > 4.5 and erythroid > 3 and not self.present & _CROWDING:
            self.marks.add("?granulocytic hyperplasia")

    def _fields(self, findings: list[_Finding]) -> dict[str, list[str]]:
        random, layout = self.random, self.bank.layout
        fields: dict[str, list[str]] = {name: [] for name in layout}
        for finding in findings:
            rule = self.bank.grammar.rules[finding.rule]
            home = layout[finding.slot].home(finding.slot, random) if set(rule.forms) - {"field"} else finding.slot
            first_in_own_field = home == finding.slot and not fields[home]
            form, text = self._say(finding, ["field"] * 5 * first_in_own_field + ["phrase", "sentence", "diagnosis"])
            if text:
                fields[home].append(self._expand(_CONCLUSION) + text if form == "diagnosis" else text)
        return fields

    def _laid_out(self, fields: dict[str, list[str]], headings: dict[str, str]) -> str:
        random = self.random
        headings = {name: random.choice(slot.headings) for name, slot in self.bank.layout.items()} | headings
        colon = random.choice((": ",) * 8 + (":\n", " : "))
        heading_case = random.choice((str.upper, str.upper, str.title, str))
        stop = random.choice((".", ".", ""))
        return random.choice(("\n", "\n", " ", "  ")).join(
            f"{heading_case(headings[name])}{colon}{'. '.join(map(_capitalised, texts))}{stop}"
            for name, texts in fields.items()
            if texts
        )

    def prose(self) -> str:
        random = self.random
        chances, counted = self._chances("prose", random.choice((0.2, 0.6, 1, 1, 1.5, 2.5)))
        findings = self._fill(chances)
        if random.random() < 0.4:
            findings.sort(key=lambda finding: (finding.slot in ("flow", "genetics", "comment"), random.random()))
        counts, findings = self._counts(findings) if counted else ("", findings)
        before, phrases, sentences, diagnoses = list[str](), list[str](), list[str](), list[str]()
        for finding in findings:
            form, text = self._say(finding, ["phrase", "phrase", "phrase", "sentence", "diagnosis"])
            if text and finding.slot in _BEFORE_THE_MARROW:
                before.append(text)
            elif text:
                {"phrase": phrases, "sentence": sentences, "diagnosis": diagnoses}[form].append(text)
        if counts:
            sentences.insert(0, f"{self._word('counted')} {counts}")
        described = self._describe(phrases, sentences, diagnoses)
        return " ".join(map(_sentence, [*before, *described]))

    def _describe(self, phrases: list[str], sentences: list[str], diagnoses: list[str]) -> list[str]:
        random = self.random
        first_count = random.randint(min(2, len(phrases)), 4)
        if phrases:
            opening = [f"{self._word('lead')} {self._listed(phrases[:first_count])}"]
        elif diagnoses and random.random() < 0.8:
            opening = [f"{self._word('diagnosing')} {diagnoses.pop(0)}"]
        elif any("marrow" in sentence for sentence in sentences[:1]):
            opening = []
        else:
            opening = [f"{self._word('setting')} {sentences.pop(0)}" if sentences else self._word("examined")]
        if phrases[first_count:]:
            opening.append(f"{self._word('lead_again')} {self._listed(phrases[first_count:])}")
        described = [each + self._word("fig") * (random.random() < 0.1) for each in opening] + sentences
        for diagnosis in diagnoses:
            if described and random.random() < 0.5:
                described[-1] += self._expand(_TRAILING_DIAGNOSIS) + diagnosis
            else:
                described.append(f"{self._word('concluded')} {diagnosis}")
        return described

    def _listed(self, phrases: list[str]) -> str:
        *others, last = phrases
        if not others:
            return last
        joints = [self.random.choice((" with ", " with ", ", ", ", with ", "; ")), *[", "] * len(others)]
        if len(others) > 1 or self.random.random() < 0.4:
            joints[len(others) - 1] = self._word("joint").join("  ")
        return "".join(phrase + joint for phrase, joint in zip(others, joints, strict=False)) + last

    def _word(self, name: str) -> str:
        return self.bank.grammar.word(name, self.random)

    def _expand(self, template: Template) -> str:
        return self.bank.grammar.expand(template, self.random)


def _settled(case: Case) -> Case:
    """Apply the conventions that concern the labels together."""
    certain, uncertain = set(case.labels), set(case.uncertain)
    if certain & {labels.AML, labels.ALL}:
        certain.discard(labels.ACUTE)
    if labels.OTHER in certain and certain & labels.NEOPLASMS:
        certain.discard(labels.OTHER)
    beside_normal = {labels.NORMAL, labels.IRON_DEFICIENCY}
    if certain - beside_normal - {"hypercellular"}:
        certain.discard(labels.NORMAL)
        uncertain.discard(labels.NORMAL)
    elif not certain or (labels.NORMAL in certain and (certain | uncertain) - beside_normal):
        certain.discard(labels.NORMAL)
        uncertain.add(labels.NORMAL)
    return Case(case.text, frozenset(certain), frozenset(uncertain))


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def _sentence(text: str) -> str:
    return _capitalised(text).removesuffix(".") + "."
