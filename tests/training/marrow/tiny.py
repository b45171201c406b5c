"""A real but tiny BERT, and a task that it learns in seconds."""

from random import Random

import torch
from transformers import BertConfig, BertModel, BertTokenizerFast

from pathcoder_training.marrow.case import Case

CUES = {"granuloma": "granulomas", "normal": "unremarkable", "eosinophilia": "eosinophils"}
FILLERS = ["present", "adequate", "seen", "few", "many", "small", "large", "round"]


def tiny_base(folder):
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ":", ".", "iron", "comment", *CUES.values(), *FILLERS]
    (folder / "vocab.txt").write_text("\n".join(words))
    BertTokenizerFast(str(folder / "vocab.txt")).save_pretrained(folder)
    shape = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 64}
    torch.manual_seed(0)
    model = BertModel(BertConfig(vocab_size=len(words), max_position_embeddings=64, **shape))
    model.save_pretrained(folder)
    return str(folder)


def tiny_cases(count):
    random = Random(0)
    return [
        Case(f"Iron: {' '.join(random.choices(FILLERS, k=5))}\nComment: {CUES[label]}", frozenset({label}), id=str(n))
        for n, label in enumerate(random.choices(list(CUES), k=count))
    ]
