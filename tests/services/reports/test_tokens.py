import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, trainers

from pathcoder.bundle import Bundle
from pathcoder.reports.tokens import ReportTokenizer

PIECES = [
    *("carcinoma", "Carcinoma", "CARCINOMA", "cArcinoma", "adenocarcinomatosis", "pT2a", "3.5", "x" * 120),
    *("[SEP]", "##s", "left lung", "naïve", "İ", "ΟΔΟΣ", "癌", "≠", "\u0301", "’", "–", "\ufffd", "\ufeff"),  # noqa: RUF001
    *" \t\r\n\v\f\0\x1c\x85\xa0\u2028\u200b-.,()\\^_",
]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=25).map("".join)


def shipped():
    return Tokenizer.from_buffer(Bundle().read("reports/tokenizer.json"))


def cased():
    tokenizer = shipped()
    tokenizer.normalizer = normalizers.BertNormalizer(lowercase=False)
    return tokenizer


def with_a_phrase():
    tokenizer = shipped()
    tokenizer.add_tokens(["left lung"])
    return tokenizer


def byte_pairs():
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel()
    tokenizer.train_from_iterator(PIECES, trainers.BpeTrainer(show_progress=False))
    return tokenizer


@pytest.mark.parametrize("make", [shipped, cased, with_a_phrase, byte_pairs])
def test_the_ids_and_the_words_are_the_tokenizers_own(make):
    tokenizer = make()
    tokenizer.encode_special_tokens = True
    tokenize = ReportTokenizer(tokenizer)

    @given(TEXTS)
    @settings(max_examples=400)
    def check(text):
        tokens, wanted = tokenize(text), tokenizer.encode(text, add_special_tokens=False)
        assert tokens.ids.tolist() == wanted.ids
        assert list(map(tokens.word_around, range(len(wanted)))) == list(map(wanted.word_to_chars, wanted.word_ids))

    check()
