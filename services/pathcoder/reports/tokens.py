"""A report's tokens. Most of its words are whole entries of the vocabulary, so the tokenizer is given only the rest."""

import re
import string
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import accumulate, chain

import numpy as np
from tokenizers import Encoding, Tokenizer
from tokenizers.pre_tokenizers import BertPreTokenizer

_MARKS = re.escape(string.punctuation)
# BERT's tokenizer always cuts at these places, and at some rarer ones that are left to it.
_BERT_WORD = re.compile(f"([^ \t\r\n{_MARKS}]+|[{_MARKS}])")
_WHOLE_TEXT = re.compile("(.+)", re.DOTALL)


class Tokens:
    """`parts` are a text's gaps and words in turn, `pieces` each word's ids, and `encodings` the rare words'."""

    def __init__(self, parts: Sequence[str], pieces: Sequence[list[int]], encodings: Mapping[str, Encoding]) -> None:
        self.ids = np.fromiter(chain.from_iterable(pieces), np.int64)
        self._parts, self._encodings = parts, encodings
        self._first_tokens = list(accumulate(map(len, pieces), initial=0))
        self._part_ends = list(accumulate(map(len, parts)))

    def word_around(self, token: int) -> tuple[int, int]:
        """Where the word that holds this token starts and ends, in characters."""
        place = bisect_right(self._first_tokens, token) - 1
        start, word = self._part_ends[2 * place], self._parts[2 * place + 1]
        if word not in self._encodings:
            return start, start + len(word)
        encoding = self._encodings[word]
        first, stop = encoding.word_to_chars(encoding.token_to_word(token - self._first_tokens[place]))
        return start + first, start + stop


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
        words = parts[1::2]
        rare = list(set(words).difference(self._common))
        encodings = dict(zip(rare, self._tokenizer.encode_batch(rare, add_special_tokens=False), strict=True))
        rare_ids = {word: encoding.ids for word, encoding in encodings.items()}
        return Tokens(parts, list(map(rare_ids.get, words, map(self._common.get, words))), encodings)


def _whole_entries(tokenizer: Tokenizer) -> dict[str, list[int]]:
    """The plain words that are one token each, in their usual cases."""
    entries = {
        word: [id] for word, id in tokenizer.get_vocab().items() if word.isascii() and _BERT_WORD.fullmatch(word)
    }
    if tokenizer.encode("A").ids != tokenizer.encode("a").ids:
        return entries
    lower = {word: ids for word, ids in entries.items() if word == word.lower()}
    return {case(word): ids for case in (str.lower, str.upper, str.title) for word, ids in lower.items()}
