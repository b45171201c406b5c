"""Gives an encoder a small vocabulary of its domain's words, so that a report takes fewer tokens."""

import string
from collections import Counter
from collections.abc import Sequence

import torch
from tokenizers import Tokenizer
from tokenizers.models import WordPiece
from tokenizers.processors import BertProcessing

from pathcoder.errors import InputError
from pathcoder_training.encoder import Encoder

_SPECIAL_TOKENS = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")
_WHOLE_WORD_SHARE = 0.7
# A word of fewer texts, such as a patient's name, never becomes an entry.
_LEAST_TEXTS = 10


def adapt_vocabulary(encoder: Encoder, tokenizer: Tokenizer, texts: Sequence[str], size: int) -> Tokenizer:
    """Replace the encoder's vocabulary, and return its tokenizer. A new word starts as the mean of its pieces."""
    if not isinstance(tokenizer.model, WordPiece) or any(
        tokenizer.token_to_id(each) is None for each in _SPECIAL_TOKENS
    ):
        raise InputError("only a WordPiece vocabulary such as BERT's can be replaced; set vocabulary_size to 0")
    counts = Counter(word for text in texts for word in _words(tokenizer, text))
    # Digits stay single, so that no number is a rare word.
    counts = Counter({word: count for word, count in counts.most_common() if word.isalpha()})
    characters = string.ascii_lowercase + string.digits
    entries = dict.fromkeys([*_SPECIAL_TOKENS, *characters, *string.punctuation, *(f"##{each}" for each in characters)])
    entries |= dict.fromkeys(
        "\u2264\u2265\u00b1\u00d7\u00b0\u2022\u2013\u2014\u2019\u03b1\u03b2\u03b3\u03ba\u03bb\u03bc\u2610\u2611\u2612"
    )
    entries |= dict.fromkeys(word for word, n in counts.most_common(int(size * _WHOLE_WORD_SHARE)) if n >= _LEAST_TEXTS)
    pieces: Counter[str] = Counter()
    for word, count in counts.items():
        if word not in entries:
            pieces.update({piece.value: count for piece in tokenizer.model.tokenize(word)})
    # What room is left goes to the old vocabulary's first words, which are the commonest in English.
    general = (word for word, _ in sorted(tokenizer.get_vocab().items(), key=lambda pair: pair[1]) if word.isascii())
    for piece in (*(piece for piece, count in pieces.most_common() if count > 2), *filter(str.isalpha, general)):
        if len(entries) < size:
            entries.setdefault(piece)
    _resize_embeddings(encoder, tokenizer, list(entries))
    adapted = Tokenizer(WordPiece({entry: place for place, entry in enumerate(entries)}, unk_token="[UNK]"))
    adapted.normalizer, adapted.pre_tokenizer, adapted.decoder = (
        tokenizer.normalizer,
        tokenizer.pre_tokenizer,
        tokenizer.decoder,
    )
    adapted.add_special_tokens(list(_SPECIAL_TOKENS))
    adapted.post_processor = BertProcessing(
        ("[SEP]", adapted.token_to_id("[SEP]")), ("[CLS]", adapted.token_to_id("[CLS]"))
    )
    return adapted


def _words(tokenizer: Tokenizer, text: str) -> list[str]:
    normal = tokenizer.normalizer.normalize_str(text)
    return list(dict.fromkeys(word for word, _ in tokenizer.pre_tokenizer.pre_tokenize_str(normal)))


@torch.no_grad()
def _resize_embeddings(encoder: Encoder, tokenizer: Tokenizer, entries: list[str]) -> None:
    old = encoder.word_vectors.clone()
    rows = []
    for entry in entries:
        known = tokenizer.token_to_id(entry)
        pieces = old[[known] if known is not None else [piece.id for piece in tokenizer.model.tokenize(entry)]]
        mean = pieces.mean(dim=0)
        rows.append(mean * pieces.norm(dim=1).mean() / mean.norm().clamp(min=1e-9))
    encoder.transformer.resize_token_embeddings(len(entries), mean_resizing=False).weight.copy_(torch.stack(rows))
