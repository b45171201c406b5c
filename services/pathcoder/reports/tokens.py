"""A report's tokens. Most of its words are whole entries of the vocabulary, so the tokenizer is given only the rest."""

import re
import string
from itertools import repeat

import numpy as np
from tokenizers import Tokenizer
from tokenizers.pre_tokenizers import BertPreTokenizer

from pathcoder.graph import Array

_MARKS = re.escape(string.punctuation)
# BERT's tokenizer always cuts at these places, and at some rarer ones that are left to it.
_BERT_WORD = re.compile(f"([^ \t\r\n{_MARKS}]+|[{_MARKS}])")
_WHOLE_TEXT = re.compile("(.+)", re.DOTALL)
_RARE = -1


class Tokens:
    """`parts` are a text's gaps and words in turn. `word_ids` has each word's one id, unless the word is rare."""

    def __init__(self, parts: list[str], word_ids: Array, tokenizer: Tokenizer) -> None:
        self._part_ends = np.fromiter(map(len, parts), np.int64, len(parts)).cumsum()
        rare_places = np.flatnonzero(word_ids == _RARE)
        rare = [parts[place] for place in (2 * rare_places + 1).tolist()]
        # The batch call releases the GIL.
        (self._rare,) = tokenizer.encode_batch([" ".join(rare)], add_special_tokens=False)
        rare_starts = np.cumsum([0, *(len(word) + 1 for word in rare)])
        rare_offsets = np.array([start for start, _ in self._rare.offsets], dtype=np.int64)
        owners = rare_starts.searchsorted(rare_offsets, "right") - 1
        self._rare_origins = rare_starts[owners]
        counts = np.ones(len(word_ids), dtype=np.int64)
        counts[rare_places] = np.bincount(owners, minlength=len(rare))
        self._words = np.arange(len(word_ids)).repeat(counts)
        self.ids: Array = word_ids[self._words]
        self._rare_tokens = np.flatnonzero(self.ids == _RARE)
        self.ids[self._rare_tokens] = self._rare.ids
        # Where each token starts, in characters.
        self.starts: Array = self._part_ends[2 * self._words]
        self.starts[self._rare_tokens] += rare_offsets - self._rare_origins

    def word_around(self, token: int) -> tuple[int, int]:
        """Where the word that holds this token starts and ends, in characters."""
        gap = 2 * int(self._words[token])
        start, end = self._part_ends[gap : gap + 2].tolist()
        number = int(self._rare_tokens.searchsorted(token))
        if token not in self._rare_tokens[number : number + 1]:
            return start, end
        first, stop = self._rare.word_to_chars(self._rare.token_to_word(number))
        shift = start - int(self._rare_origins[number])
        return first + shift, stop + shift


class ReportTokenizer:
    """Gives the same tokens as `tokenizer`, without the opener and the separator."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        cuts_as_bert = isinstance(tokenizer.pre_tokenizer, BertPreTokenizer) and all(
            each.special for each in tokenizer.get_added_tokens_decoder().values()
        )
        self._word = _BERT_WORD if cuts_as_bert else _WHOLE_TEXT
        self._common = _whole_entries(tokenizer) if cuts_as_bert else {}

    def __call__(self, text: str) -> Tokens:
        parts = self._word.split(text)
        word_ids = np.fromiter(map(self._common.get, parts[1::2], repeat(_RARE)), np.int64, len(parts) // 2)
        return Tokens(parts, word_ids, self._tokenizer)


def _whole_entries(tokenizer: Tokenizer) -> dict[str, int]:
    """The plain words that are one token each, in their usual cases."""
    entries = {word: id for word, id in tokenizer.get_vocab().items() if word.isascii() and _BERT_WORD.fullmatch(word)}
    if tokenizer.encode("A").ids != tokenizer.encode("a").ids:
        return entries
    lower = {word: id for word, id in entries.items() if word == word.lower()}
    return {case(word): id for case in (str.lower, str.upper, str.title) for word, id in lower.items()}
