"""Finds the cue that governs a term, after ConText.

ConText lets a cue reach to the end of its sentence unless a listed word stops it. Here it is the other way round: a
cue reaches over nothing but the term's own modifiers and the earlier items of a list. So wording that nobody foresaw
leaves the term unexplained.
"""

from collections.abc import Iterator
from itertools import takewhile

from pathcoder.screening.rules import Cue, Kind, Meaning, Term, rules
from pathcoder.screening.words import Link, Match, Words

_REACH = 30
_LONGEST_ITEM = 5
_LONGEST_TAIL = 8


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
    """A weak term holds unless a negation governs it in turn, as in "no cells suspicious for malignancy"."""
    weak = None
    for cue, joint in _cues_in_reach(words, term):
        if not _covers_list(words, term, cue.value, joint):
            break
        if cue.value.meaning not in (Meaning.PROBABLE, Meaning.POSSIBLE):
            return cue
        weak = weak or cue
    return weak


def _cues_in_reach(words: Words, term: Match[Term]) -> Iterator[tuple[Match[Cue], str]]:
    """The nearest first, each with what joins the term to the item before it, if they stand in a list."""
    lists = rules().words
    joint, item_length, place = "", 0, term.first
    while place > term.first - _REACH and (link := words.link(place)) <= Link.COMMA:
        word = words.at(place - 1)
        if link != Link.SPACE:
            joint, item_length = joint or ("or" if link == Link.SLASH else ","), 0
        elif (cue := words.ending(rules().cues_before, place)) and not _is_passed_over(cue.value, term.value, joint):
            yield cue, joint
            place = cue.first
            continue
        if word in ("or", "nor", "and"):
            joint, item_length = joint or ("and" if word == "and" else "or"), 0
        elif word in lists["barriers"]:
            return
        elif word not in lists["fillers"]:
            item_length += 1
            # A capital shows where a line end was lost, as in "no muscle Invasive carcinoma".
            is_modifier = word in rules().modifiers and not (
                words.written[place - 1].islower() and words.written[place].istitle() and len(words.at(place)) > 1
            )
            if item_length > _LONGEST_ITEM or not (joint or is_modifier):
                return
        place -= 1


def _is_passed_over(cue: Cue, term: Term, joint: str) -> bool:
    """As "reactive" is in "no reactive change or malignancy"."""
    return bool(cue.only) and (bool(joint) or term.name not in cue.only)


def _rest_of_clause(words: Words, term: Match[Term]) -> list[str]:
    return words.within(range(term.after, words.reach(term.first, term.after, Link.COLON, 12).stop))


def _covers_list(words: Words, term: Match[Term], cue: Cue, joint: str) -> bool:
    if joint in ("", "or"):
        return True
    lists, rest = rules().words, _rest_of_clause(words, term)
    if joint == "and":
        return cue.takes_and and lists["closers"].isdisjoint(rest)
    # A comma may as well begin a new statement, so the list must be seen to go on.
    items = list(takewhile(lambda word: word not in lists["closers"], rest))
    goes_on = "or" in items or "nor" in items or ("and" in items and cue.takes_and and items == rest)
    is_named = term.value.kind == Kind.CANCER and words.at(term.first) != "malignancy"
    return goes_on and lists["barriers"].isdisjoint(items) and (not is_named or items[-1] in lists["list_ends"])


def _cue_after(words: Words, term: Match[Term]) -> Match[Cue] | None:
    lists = rules().words
    in_name = words.at(term.first) in lists["adjectives"]
    in_list = False
    for place in range(term.after, term.after + _LONGEST_TAIL):
        link, word = words.link(place), words.at(place)
        if link not in (Link.SPACE, Link.COLON) and not (link == Link.GAP and term.value.kind != Kind.CANCER):
            return None
        if cue := words.starting(rules().cues_after, place):
            return cue if _ends_clause(words, cue) and (cue.value.open_ended or _is_subject(words, term)) else None
        in_list = in_list or word == "or" or (word == "and" and "are" in _rest_of_clause(words, term)[:5])
        is_name = word in rules().modifiers or word in lists["list_ends"] or word in ("and", "or")
        if link != Link.SPACE or not (word in lists["tails"] or (is_name and (in_name or in_list))):
            return None
    return None


def _ends_clause(words: Words, cue: Match[Cue]) -> bool:
    """Otherwise the cue is about what follows it, as in "carcinoma: negative margins"."""
    is_adjacent = words.link(cue.first) == Link.SPACE
    if cue.value.open_ended:
        return is_adjacent
    if is_adjacent and cue.value.after_colon:
        return False
    return words.link(cue.after) >= Link.STOP or (is_adjacent and words.at(cue.after) in ("in", "on", "within"))


def _is_subject(words: Words, term: Match[Term]) -> bool:
    """It is not in "necrosis in the carcinoma is not seen", even where a scanner has broken that sentence."""
    has_begun = False
    for place in range(term.first, term.first - _REACH, -1):
        word = words.at(place - 1)
        has_begun = has_begun or words.link(place) != Link.SPACE or word in ("or", "and")
        is_preposition = word in ("in", "of") and not has_begun and words.at(place) != "situ"
        if is_preposition and words.at(place - 2) not in rules().words["fillers"]:
            return False
        if word not in rules().words["fillers"] and word not in rules().modifiers:
            return has_begun and (word != "the" or words.at(place - 2) not in ("in", "within", "by"))
    return False


def _is_qualified(words: Words, term: Match[Term], cue: Match[Cue]) -> bool:
    """Whether a negation has an exception, or its "no" may be the answer to a form's question."""
    rest = _rest_of_clause(words, term)
    if not rules().words["exceptions"].isdisjoint(rest[:1] if "or" in rest else rest):
        return True
    if cue.value.name != "no" or term.value.kind != Kind.CANCER or not rules().words["closers"].isdisjoint(rest[:2]):
        return False
    may_answer = words.link(cue.first) in (Link.COLON, Link.GAP) or "?" in words.before(cue.first)
    in_sentence_case = words.written[cue.first].istitle() and words.written[cue.after].islower()
    is_sentence = words.at(term.first) == "malignancy" or words.at(cue.after) in rules().words["remnants"]
    return may_answer and not in_sentence_case and not is_sentence
