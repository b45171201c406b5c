"""Reads what a request gives: the work list's filter, and the body that the page's script sends."""

import re
from dataclasses import asdict
from typing import Any

from flask import abort, request

from pathcoder.store import worklist
from pathcoder.store.answer import KINDS, Kind
from pathcoder.store.worklist import Filter

CASE = "/cases/<int(max=999999999999):number>"
_LAST_PAGE = 10**9


def kind() -> Kind:
    if (given := request.args.get("kind", "report")) not in KINDS:
        abort(400)
    return given


def page() -> int:
    return min(max(request.args.get("page", 1, int), 1), _LAST_PAGE)


def kept() -> dict[str, Any]:
    """The filter and the page go along from the list to each case, and back."""
    return {name: value for name in (*asdict(Filter()), "page") if (value := request.args.get(name, "").strip())}


def chosen_filter() -> Filter:
    given = kept() | {"kind": kind()}
    given.pop("page", None)
    if given["kind"] == "report" and "term" in given:
        # C341 is C34.1, and 81403 is 8140/3.
        given["term"] = re.sub(r"^(C\d\d)(?=\d)", r"\1.", re.sub(r"^(\d{4})(?=\d)", r"\1/", given["term"]), flags=re.I)
        given["term"] = re.sub(r"^c(?=\d)", "C", given["term"])
    chosen = Filter(**given)
    if not (
        chosen.state in worklist.STATES
        and chosen.confidence in worklist.CONFIDENCES
        and chosen.finding in worklist.FINDINGS
    ):
        abort(400)
    return chosen


def body() -> dict[str, Any]:
    if not isinstance(given := request.get_json(), dict):
        abort(400)
    return given


def revision() -> int:
    if type(given := body().get("revision")) is not int:
        abort(400)
    return given


def listed(name: str, of: type) -> list[Any]:
    if not (isinstance(given := body().get(name, []), list) and all(type(each) is of for each in given)):
        abort(400)
    return given
