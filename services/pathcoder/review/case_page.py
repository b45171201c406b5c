"""One case's page, and the steps that a reviewer takes on it."""

from collections.abc import Callable
from typing import Any

from flask import Flask, abort, render_template, request, url_for
from flask.typing import ResponseReturnValue as Reply

from pathcoder.errors import InputError
from pathcoder.marrow.counts.declaration import COUNTS
from pathcoder.review import arguments, highlights
from pathcoder.review.catalogue import Catalogue
from pathcoder.review.checks import faults, queries
from pathcoder.review.draft import opening_draft, read_draft
from pathcoder.review.synopses import Synopses
from pathcoder.store.answer import AXES, Answer
from pathcoder.store.store import Case, Store
from pathcoder.store.worklist import PAGE_ROWS, WorkList
from pathcoder.v1.gateway_pb2 import LabelSynopsisResponse


class CasePage:
    def __init__(
        self, app: Flask, store: Store, work: WorkList, catalogue: Catalogue, synopses: Synopses, reviewer: str
    ) -> None:
        self._store, self._work, self._catalogue = store, work, catalogue
        self._synopses, self._reviewer = synopses, reviewer
        app.get("/codes")(self.codes)
        app.get(arguments.CASE)(self.case)
        for step in (self.preview, self.aids, self.decide, self.skip, self.undo, self.reopen, self.delete):
            app.post(f"{arguments.CASE}/{step.__name__}")(step)

    def codes(self) -> Reply:
        axis, query, partner = (request.args.get(name, "")[:100] for name in ("axis", "query", "partner"))
        if axis not in AXES:
            abort(400)
        return render_template("matches.html", matches=self._catalogue.search(axis, query, partner), query=query)

    def case(self, number: int) -> Reply:
        case = self._store.case(number)
        draft = opening_draft(case)
        replaced = self._store.replaced(number)
        return self._render(
            "case.html",
            case,
            read_draft(draft, case, self._catalogue),
            draft=draft,
            replaced=[(each, highlights.changes(each.record.text, case.record.text)) for each in replaced[:1]],
            totals=self._work.totals(case.kind, arguments.chosen_filter().finding),
        )

    def preview(self, number: int) -> Reply:
        """The parts of the page that show a draft. Nothing is saved."""
        case, answer = self._draft(number)
        parts = ("text", "panel") if case.kind == "report" else ("panel",)
        return {part: self._render(f"{part}.html", case, answer) for part in parts}

    def aids(self, number: int) -> Reply:
        """The slow parts of a synopsis's page."""
        case = self._store.case(number)
        if not isinstance(case.said, LabelSynopsisResponse):
            abort(404)
        labels = self._synopses.explained(case.record.text)
        pieces = highlights.pieces(case.record.text, highlights.of_synopsis(case.said, labels))
        return {
            "text": render_template("text.html", pieces=pieces),
            "aids": render_template("aids.html", case=case, labels=labels, similar=self._synopses.similar(case)),
        }

    def decide(self, number: int) -> Reply:
        """It gives `queries` in place of saving, until the page says that each has been shown."""
        case, answer = self._draft(number)
        following = self._following(number)
        if problems := list(faults(answer, case)):
            raise InputError("; ".join(problems))
        asked = list(queries(answer, case, self._store.replaced(number), self._catalogue))
        if case.revision != arguments.revision():
            # The first request arrived, and its reply did not.
            if case.decided == answer and case.decisions[-1].reviewer == self._reviewer:
                return {"revision": case.revision, "next": following()}
            return {"queries": [render_template("conflict.txt", case=case), *asked], "revision": case.revision}
        if not set(asked) <= set(arguments.listed("shown", str)):
            return {"queries": asked, "revision": case.revision}
        return {"revision": self._store.decide(number, case.revision, self._reviewer, answer), "next": following()}

    def skip(self, number: int) -> Reply:
        return {"next": self._following(number)()}

    def undo(self, number: int) -> Reply:
        self._store.undo(number, arguments.revision(), self._reviewer)
        return {"next": url_for("case", number=number, **arguments.kept())}

    def reopen(self, number: int) -> Reply:
        self._store.decide(number, arguments.revision(), self._reviewer, None, "reopen")
        return {"next": url_for("case", number=number, **arguments.kept())}

    def delete(self, number: int) -> Reply:
        following = self._following(number)
        self._store.delete(number, arguments.revision())
        return {"next": following()}

    def _draft(self, number: int) -> tuple[Case, Answer]:
        case = self._store.case(number)
        return case, read_draft(arguments.body().get("answer"), case, self._catalogue)

    def _following(self, number: int) -> Callable[[], str]:
        """Gives the address of the first case, from the list's page on, that this tab has not passed, or of the list.

        A bad request is refused now, before anything is saved. The order is taken later, as a decision changes it.
        """
        chosen, passed = arguments.chosen_filter(), [*arguments.listed("passed", int), number]

        def address() -> str:
            for offset in dict.fromkeys([(arguments.page() - 1) * PAGE_ROWS, 0]):
                for row in self._work.rows(chosen, offset, 1, passed):
                    return url_for("case", number=row.number, **arguments.kept())
            return url_for("work_list", **arguments.kept())

        return address

    def _render(self, template: str, case: Case, answer: Answer, **more: Any) -> str:
        said = case.said
        marks = (
            highlights.of_synopsis(said)
            if isinstance(said, LabelSynopsisResponse)
            else highlights.of_report(answer, said)
        )
        return render_template(
            template,
            kind=case.kind,
            case=case,
            shown=answer,
            pieces=highlights.pieces(case.record.text, marks),
            counts=COUNTS,
            label_counts=self._catalogue.with_labels(self._work.label_counts()) if case.kind == "synopsis" else {},
            **more,
        )
