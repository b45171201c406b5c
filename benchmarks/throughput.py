"""Inputs a second, of pathcoder and of its peers, on the same texts and cores."""

import gc
import statistics
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from random import Random

import torch

from benchmarks import peers
from benchmarks.timing import drain, seconds
from benchmarks.workload import mostly_benign, spread
from pathcoder import Client, Record
from pathcoder.serving.machine import usable_cores
from pathcoder_training.encoder import pretrained_tokenizer

MT_CNN, MT_CNN_TUNED, MT_CNN_UNPADDED = "MT-CNN as published", "MT-CNN tuned", "MT-CNN tuned, without padding"
MT_CNN_SINGLE = "MT-CNN one report at a time"
CABERTNET, CABERTNET_INT8 = "caBERTnet in torch", "caBERTnet on ONNX Runtime int8"
LOCAL, LOCAL_ALL = "pathcoder in process, laterality only", "pathcoder in process, all findings"
GATEWAY, GATEWAY_ALL = "pathcoder through the gateway, laterality only", "pathcoder through the gateway, all findings"
FEED = "pathcoder through the gateway, all findings, on a feed of 85% short benign reports"
ASPIRATE_BERT = "the aspirate paper's BERT-base, five orders"
ASPIRATE, ASPIRATE_FIVE = "pathcoder through the gateway, default orders", "pathcoder through the gateway, five orders"

# BERT-base takes seconds over a report, so it gets one input in this many.
_BERT_SHARE = 50

Contender = Callable[[Sequence[str]], object]


class Contest:
    """Each round gives new texts to every contender in turn, so that a busy spell slows them alike."""

    def __init__(self, local: Client, gateway: Client, rounds: int) -> None:
        self._local, self._gateway, self._rounds = local, gateway, rounds
        cores = usable_cores()
        # Whatever OMP_NUM_THREADS says, the peers get the cores that pathcoder takes.
        torch.set_num_threads(cores)
        encoder = peers.bert_base()
        self._torch, self._int8 = peers.in_torch(encoder), peers.in_int8(encoder, cores)
        self._tokenizer = pretrained_tokenizer(peers.BERT_NAME)
        # Collecting among torch's objects would cost pathcoder time that it does not pay alone.
        gc.collect()
        gc.freeze()

    def reports(self, records: Sequence[Record]) -> dict[str, float]:
        cnn = peers.MtCnn()
        quick: dict[str, Contender] = {
            MT_CNN: cnn.published,
            GATEWAY: partial(_code, self._gateway, ["laterality"]),
            MT_CNN_SINGLE: cnn.one_by_one,
            LOCAL: partial(_code, self._local, ["laterality"]),
            MT_CNN_TUNED: cnn.tuned,
            GATEWAY_ALL: partial(_code, self._gateway, []),
            LOCAL_ALL: partial(_code, self._local, []),
            MT_CNN_UNPADDED: cnn.unpadded,
        }
        slow: dict[str, Contender] = {
            CABERTNET: partial(peers.cabertnet, self._torch, self._tokenizer),
            CABERTNET_INT8: partial(peers.cabertnet, self._int8, self._tokenizer),
        }
        # A report's length decides its cost, so these few are timed together and not one a round.
        few = spread(records, max(len(records) // self._rounds // _BERT_SHARE, 1))
        return _median_rates(quick, records, self._rounds) | _median_rates(slow, few, 1)

    def feed(self, records: Sequence[Record]) -> float:
        return _median_rates({FEED: partial(_code, self._gateway, [])}, mostly_benign(records), self._rounds)[FEED]

    def synopses(self, records: Sequence[Record]) -> dict[str, float]:
        ours: dict[str, Contender] = {
            ASPIRATE: lambda texts: drain(self._gateway.label_many(texts)),
            ASPIRATE_FIVE: lambda texts: drain(self._gateway.label_many(texts, order_count=5)),
        }
        paper = {ASPIRATE_BERT: partial(peers.aspirate_bert, self._torch, self._tokenizer)}
        few = spread(records, max(len(records) // _BERT_SHARE, self._rounds))
        return _median_rates(ours, records, self._rounds) | _median_rates(paper, few, self._rounds)


def _code(client: Client, findings: Sequence[str], texts: Sequence[str]) -> None:
    drain(client.code_many(texts, findings=findings))


def _median_rates(contenders: Mapping[str, Contender], records: Sequence[Record], rounds: int) -> dict[str, float]:
    texts = [record.text for record in sorted(records, key=lambda record: len(record.text))]
    for contender in contenders.values():
        contender(texts[: len(texts) // 50 + 1])
    rates: dict[str, list[float]] = {name: [] for name in contenders}
    for number in range(rounds):
        # Dealt by length, so that every round is as much work.
        some = texts[number::rounds]
        Random(number).shuffle(some)
        for name, contender in contenders.items():
            rates[name].append(len(some) / seconds(partial(contender, some)))
    return {name: statistics.median(each) for name, each in rates.items()}
