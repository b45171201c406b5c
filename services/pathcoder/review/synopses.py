"""What is shown beside a synopsis: the words that drove each label, and the cases most like it."""

from contextlib import suppress
from functools import lru_cache

import numpy as np

from pathcoder.api import Client
from pathcoder.marrow.flow import MAX_EXPLAINED_CHARACTERS
from pathcoder.marrow.similar import CaseIndex
from pathcoder.store.store import Case, MissingCaseError, State, Store
from pathcoder.v1.gateway_pb2 import Label, LabelSynopsisResponse

# Reviewed cases first, then the newest.
SEARCHED_CASES = 10_000
_SIMILAR_COUNT = 4


class Synopses:
    def __init__(self, store: Store, client: Client) -> None:
        self._store, self._client = store, client
        self.explained = lru_cache(256)(self._explain)
        self._index = lru_cache(2)(self._build_index)

    def similar(self, case: Case) -> list[tuple[Case, float]]:
        assert isinstance(case.said, LabelSynopsisResponse)
        with self._store.database.reading() as connection:
            rows = connection.execute(
                """SELECT number FROM cases JOIN contents USING (number) WHERE kind = 'synopsis' AND model_version = ?
                ORDER BY state < ?, number DESC LIMIT ?""",
                (case.said.model_version, State.ACCEPTED, SEARCHED_CASES),
            )
            numbers = frozenset(number for (number,) in rows)
        found = []
        for match in self._index(case.said.model_version, numbers).nearest(case.said, _SIMILAR_COUNT + 1):
            with suppress(MissingCaseError):
                found.append((self._store.case(int(match.id)), match.similarity))
        return [each for each in found if each[0].number != case.number][:_SIMILAR_COUNT]

    def _explain(self, text: str) -> list[Label]:
        """It scores the text several times, so it is done when a case is opened, not when it is loaded."""
        return list(self._client.label(text, explain=True).labels) if len(text) <= MAX_EXPLAINED_CHARACTERS else []

    def _build_index(self, version: str, numbers: frozenset[int]) -> CaseIndex:
        with self._store.database.reading() as connection:
            query = "SELECT number, embedding FROM contents WHERE number = ?"
            rows = [row for number in sorted(numbers) for row in connection.execute(query, (number,))]
        return CaseIndex(
            LabelSynopsisResponse(id=str(number), model_version=version, embedding=np.frombuffer(blob, "<f4").tolist())
            for number, blob in rows
        )
