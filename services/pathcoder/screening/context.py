"""Finds the cue that governs a term, after ConText.

ConText lets a cue reach to the end of its sentence unless a listed word stops it. Here it is the other way round: a
cue reaches over nothing but the term's own modifiers and the earlier items of a list. So wording that nobody foresaw
leaves the term unexplained.
"""

from pathcoder.screening.rules import Cue, Kind, Meaning, Term, rules
from pathcoder.screening.words import Link, Match, Words

_REACH = 30
_LONGEST_ITEM = 5


def governing_cue(words: Words, term: Match[Term]) -> Match[Cue] | None:
    before = _cue_before(words, term)
    cue = before if before and before.value.meaning != Meaning.PROBABLE else _cue_after(words, term) or before
    if cue is None or (cue.value.only and term.value.name not in cue.value.only):
        return None
    if cue.value.meaning == Meaning.NEGATED and _is_qualified(words, term, cue):
        return None
    if cue.value.meaning == Meaning.HISTORY:
        leading = words.within(range(words.reach(cue.first, cue.after, Link.COLON).start, cue.first))
        return cue if rules().words["affirmers"].isdisjoint(leading) else None
    return cue


def _cue_before(words: Words, term: Match[Term]) -> Match[Cue] | None:
    lists = rules().words
    # What joins the term to the item before it, if it is in a list.
    joint, item_length = "", 0
    for place in range(term.first, max(term.first - _REACH, 0), -1):
        link, word = words.link(place), words.at(place - 1)
        if link > Link.COMMA:
            return None
        if link != Link.SPACE:
            joint, item_length = joint or ("or" if link == Link.SLASH else ","), 0
        elif (cue := words.ending(rules().cues_before, place)) and not _is_passed_over(cue.value, term.value, joint):
            return cue if _covers_list(words, term, cue.value, joint) else None
        if word in ("or", "nor", "and"):
            joint, item_length = joint or ("and" if word == "and" else "or"), 0
        elif word in lists["barriers"]:
            return None
        elif word not in lists["fillers"]:
            item_length += 1
            if item_length > _LONGEST_ITEM or not (joint or word in rules().modifiers):
                return None
    return None


def _is_passed_over(cue: Cue, term: Term, joint: str) -> bool:
    """As "reactive" is in "no reactive change or malignancy"."""
    return bool(cue.only) and (bool(joint) or term.name not in cue.only)


def _covers_list(words: Words, term: Match[Term], cue: Cue, joint: str) -> bool:
    if joint in ("", "or"):
        return True
    rest = words.within(range(term.after, words.reach(term.first, term.after, Link.COLON, 12).stop))
    if joint == "and":
        return cue.takes_and and rules().words["closers"].isdisjoint(rest)
    # A comma may as well begin a new statement, so no named cancer is taken for an item of the list.
    if term.value.kind == Kind.CANCER and words.at(term.first) != "malignancy" and not term.value.not_collected_in:
        return False
    return "or" in rest or "nor" in rest or (cue.takes_and and rest[:1] == ["and"])


def _cue_after(words: Words, term: Match[Term]) -> Match[Cue] | None:
    for place in range(term.after, term.after + 6):
        link = words.link(place)
        if link not in (Link.SPACE, Link.COLON) and not (link == Link.GAP and term.value.kind != Kind.CANCER):
            return None
        if cue := words.starting(rules().cues_after, place):
            if cue.value.open_ended:
                return cue if link == Link.SPACE else None
            goes_on = words.link(cue.after) < Link.STOP
            if goes_on and (link != Link.SPACE or words.at(cue.after) not in ("in", "on", "within")):
                return None
            return cue if _is_subject(words, term) and (link != Link.SPACE or not cue.value.after_colon) else None
        if link != Link.SPACE or words.at(place) not in rules().words["tails"]:
            return None
    return None


def _is_subject(words: Words, term: Match[Term]) -> bool:
    """It is not in "necrosis in the carcinoma is not seen"."""
    for place in range(term.first, term.first - _REACH, -1):
        word = words.at(place - 1)
        if words.link(place) != Link.SPACE or word in ("or", "and"):
            return True
        if word not in rules().words["fillers"] and word not in rules().modifiers:
            return False
    return False


def _is_qualified(words: Words, term: Match[Term], cue: Match[Cue]) -> bool:
    """Whether a negation has an exception, or its "no" may be the answer to a form's question."""
    rest = words.within(range(term.after, words.reach(term.first, term.after, Link.COLON, 12).stop))
    if not rules().words["exceptions"].isdisjoint(rest[:1] if "or" in rest else rest):
        return True
    if cue.value.name != "no" or term.value.kind != Kind.CANCER or not rules().words["closers"].isdisjoint(rest[:2]):
        return False
    may_answer = words.link(cue.first) in (Link.COLON, Link.GAP) or "?" in words.before(cue.first)
    in_sentence_case = words.written[cue.first].istitle() and words.written[cue.after].islower()
    is_sentence = words.at(term.first) == "malignancy" or words.at(cue.after) in rules().words["remnants"]
    return may_answer and not in_sentence_case and not is_sentence
