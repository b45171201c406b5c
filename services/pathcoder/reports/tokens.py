"""A report's tokens. Most of its words are whole entries of the vocabulary, so the tokenizer is given only the rest."""

import string
from itertools import repeat

import numpy as np
from tokenizers import Tokenizer
from tokenizers.pre_tokenizers import BertPreTokenizer

from pathcoder.graph import Array

_RARE = -1
# BERT's tokenizer always cuts at gaps and marks, and at some rarer places that are left to it.
_GAP, _MARK, _LETTER, _OTHER = range(4)
_CHARACTERS = {_GAP: " \t\r\n", _MARK: string.punctuation, _LETTER: string.ascii_letters + string.digits}
# These two translate a text's bytes. The second leaves the words, with "?" for what no common word has.
_KINDS = bytes(next((kind for kind, each in _CHARACTERS.items() if chr(code) in each), _OTHER) for code in range(256))
_WORDS_ONLY = bytes(
    code if kind == _LETTER else ord("?" if kind == _OTHER else " ") for code, kind in enumerate(_KINDS)
)


class Tokens:
    """From a text's words: where each starts and ends, and its one id, unless the word is rare."""

    def __init__(self, text: str, starts: Array, ends: Array, word_ids: Array, tokenizer: Tokenizer) -> None:
        self._word_starts, self._word_ends = starts, ends
        (rare_places,) = (word_ids == _RARE).nonzero()
        rare_starts, rare_ends = starts[rare_places], ends[rare_places]
        joined = " ".join(
            [text[start:end] for start, end in zip(rare_starts.tolist(), rare_ends.tolist(), strict=True)]
        )
        # The batch call releases the GIL.
        (self._rare,) = tokenizer.encode_batch([joined], add_special_tokens=False)
        joined_ends = (rare_ends - rare_starts + 1).cumsum()
        offsets = np.array([start for start, _ in self._rare.offsets], dtype=np.int64)
        owners = joined_ends.searchsorted(offsets, "right")
        # From each rare token's place among the joined words to its place in the text.
        self._shifts = (rare_ends + 1 - joined_ends)[owners]
        counts = np.ones(len(word_ids), dtype=np.int64)
        counts[rare_places] = np.bincount(owners, minlength=len(rare_places))
        self._words = np.arange(len(word_ids)).repeat(counts)
        self.ids: Array = word_ids[self._words]
        (rare_tokens,) = (self.ids == _RARE).nonzero()
        self.ids[rare_tokens] = self._rare.ids
        self._rare_numbers = np.full(len(self.ids), -1)
        self._rare_numbers[rare_tokens] = np.arange(len(rare_tokens))
        # Where each token starts, in characters.
        self.starts: Array = starts[self._words]
        self.starts[rare_tokens] = offsets + self._shifts

    def word_around(self, token: int) -> tuple[int, int]:
        """Where the word that holds this token starts and ends, in characters."""
        if (number := self._rare_numbers.item(token)) < 0:
            word = self._words.item(token)
            return self._word_starts.item(word), self._word_ends.item(word)
        start, end = self._rare.word_to_chars(self._rare.token_to_word(number))
        shift = self._shifts.item(number)
        return start + shift, end + shift


class ReportTokenizer:
    """Gives the same tokens as `tokenizer`, without the opener and the separator."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._cuts_as_bert = isinstance(tokenizer.pre_tokenizer, BertPreTokenizer) and all(
            each.special for each in tokenizer.get_added_tokens_decoder().values()
        )
        is_uncased = tokenizer.encode("A").ids == tokenizer.encode("a").ids
        self._words_only = _WORDS_ONLY.lower() if is_uncased else _WORDS_ONLY
        vocabulary = tokenizer.get_vocab()
        self._common = {word.encode(): id for word, id in vocabulary.items() if word.isascii() and word.isalnum()}
        self._marks = np.array([vocabulary.get(chr(code), _RARE) for code in range(256)])

    def __call__(self, text: str) -> Tokens:
        if not self._cuts_as_bert:
            return Tokens(text, np.array([0]), np.array([len(text)]), np.array([_RARE]), self._tokenizer)
        narrow = _one_byte_each(text)
        kinds = np.frombuffer((b" %b " % narrow).translate(_KINDS), np.uint8)
        is_mark, in_word = kinds[1:-1] == _MARK, kinds > _MARK
        (starts,) = (is_mark | (in_word[1:-1] > in_word[:-2])).nonzero()
        (lasts,) = (is_mark | (in_word[1:-1] > in_word[2:])).nonzero()
        words = narrow.translate(self._words_only).split()
        word_ids = self._marks.take(np.frombuffer(narrow, np.uint8)[starts])
        word_ids[~is_mark[starts]] = np.fromiter(map(self._common.get, words, repeat(_RARE)), np.int64, len(words))
        return Tokens(text, starts, lasts + 1, word_ids, self._tokenizer)


def _one_byte_each(text: str) -> bytes:
    """All characters beyond ASCII become the same byte."""
    if text.isascii():
        return text.encode()
    return np.frombuffer(text.encode("utf-32-le"), "<u4").clip(max=128).astype(np.uint8).tobytes()
