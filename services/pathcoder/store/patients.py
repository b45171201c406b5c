"""The stored reports as patients, with the reviewers' decisions and overrulings."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain

from pathcoder.patients import Abstract, Member, Overruling, link
from pathcoder.patients.sorting import MAX_REPORTS, has_record_number
from pathcoder.store.store import Case, MissingCaseError, Store, now
from pathcoder.store.versions import other_versions
from pathcoder.v1.gateway_pb2 import CodeReportResponse
from pathcoder.writers.diagnoses import diagnoses_of, report_of


class Patients:
    def __init__(self, store: Store) -> None:
        self._store = store

    def everyone(self) -> Iterator[Abstract]:
        cases = chain(*(self._store.cases("report", decided=each) for each in (False, True)))
        return link((case.result for case in cases), self.overrulings())

    def cases_of(self, case: Case) -> list[Case]:
        """The reports of its patient, oldest first. With no record number, they are its own versions."""
        with self._store.database.reading() as connection:
            if has_record_number(case.record.patient):
                query = """SELECT other.number FROM cases AS own
                    JOIN cases AS other USING (record_number, facility, kind) WHERE own.number = ? LIMIT ?"""
                numbers = [number for (number,) in connection.execute(query, (case.number, MAX_REPORTS + 1))]
            else:
                numbers = [case.number, *other_versions(connection, case.number, case.record)[:MAX_REPORTS]]
        cases = []
        for number in numbers:
            with suppress(MissingCaseError):
                cases.append(self._store.case(number))
        return sorted(cases, key=lambda each: (not each.date, each.date, bool(each.record.status), each.number))

    def abstracts(self, cases: Sequence[Case]) -> list[Abstract]:
        return list(link((case.result for case in cases), self.overrulings(cases)))

    def overrulings(self, cases: Iterable[Case] | None = None) -> list[Overruling]:
        """All of them, or those on the tumours of `cases`."""
        among = "" if cases is None else "WHERE first IN (SELECT value FROM json_each(:keys))"
        query = f"SELECT first, second, same_primary FROM overrulings {among} ORDER BY sequence"
        with self._store.database.reading() as connection:
            rows = connection.execute(query, {"keys": _keys(cases or ())})
            return [Overruling(first, second, bool(same)) for first, second, same in rows]

    def move(self, key: str, joined: Iterable[Member], others: Iterable[Member], reviewer: str) -> None:
        """Make a tumour one primary with those of `joined`, and part it from the `others`."""
        rulings = {each.key: False for each in others} | {each.key: True for each in joined}
        with self._store.database.writing() as connection:
            connection.executemany(
                "INSERT INTO overrulings (decided_at, reviewer, first, second, same_primary) VALUES (?, ?, ?, ?, ?)",
                [(now(), reviewer, key, other, same) for other, same in rulings.items() if other not in ("", key)],
            )

    def follow_rules(self, cases: Iterable[Case]) -> None:
        with self._store.database.writing() as connection:
            query = "DELETE FROM overrulings WHERE first IN (SELECT value FROM json_each(?))"
            connection.execute(query, (_keys(cases),))


def _keys(cases: Iterable[Case]) -> str:
    results = (case.result for case in cases)
    reports = ((record, said) for record, said in results if isinstance(said, CodeReportResponse))
    return json.dumps([each.key for result in reports for each in diagnoses_of(*result, report_of(*result))])
