from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pathcoder.bundle import Bundle, seal
from pathcoder.graph import Graph, encode
from pathcoder.marrow.model import AspirateModel
from pathcoder.reports.coder import CoderModel
from pathcoder.reports.extractor import ExtractorModel
from pathcoder.serving.batching import BatchedEncoder, plan_batches
from pathcoder.v1.aspirate_pb2 import ScoreRequest
from pathcoder.v1.coder_pb2 import ClassifyRequest
from pathcoder.v1.extractor_pb2 import ExtractRequest
from pathcoder_export.marrow import export_marrow, restore_marrow
from pathcoder_export.reports import export_reports, restore_reports
from scripts.processes import wait_until


@given(st.lists(st.integers(1, 600)), st.integers(1, 2000))
def test_batches_hold_each_sequence_once_by_length_and_within_the_padded_budget(lengths, budget):
    batches = plan_batches(lengths, budget)

    places = [place for batch in batches for place in batch]
    assert sorted(places) == list(range(len(lengths)))
    assert [lengths[place] for place in places] == sorted(lengths)
    assert all(len(batch) == 1 or len(batch) * lengths[batch[-1]] <= budget for batch in batches)
    assert all((len(batch) + 1) * lengths[after[0]] > budget for batch, after in pairwise(batches))


@pytest.fixture(scope="module")
def fp16_bundle(tmp_path_factory):
    """The shipped models as a GPU would run them."""
    folder = tmp_path_factory.mktemp("fp16")
    export_reports(restore_reports(Bundle()), folder, "fp16")
    export_marrow(restore_marrow(Bundle()), folder, "fp16")
    return seal(folder, "fp16")


@pytest.fixture(scope="module")
def fp16_encoder(fp16_bundle):
    return Graph.load(fp16_bundle, "reports/coder")


def test_sequences_that_wait_together_run_together_and_padding_changes_nothing(fp16_encoder):
    sequences = [range(100 + length, 100 + 2 * length) for length in (30, 4, 17, 9, 60, 5, 22, 11)]
    sizes = []

    def observe(size):
        # Holds the first run until all the others wait.
        sizes.append(size)
        wait_until(lambda: len(sizes) > 1 or size + len(batched._waiting) == len(sequences))

    batched = BatchedEncoder(fp16_encoder, observe, budget=100)
    with ThreadPoolExecutor(len(sequences)) as pool:
        together = list(pool.map(partial(encode, batched), sequences))

    assert sum(sizes) == len(sequences) and max(sizes) > 1
    for vectors, sequence in zip(together, sequences, strict=True):
        np.testing.assert_allclose(vectors, encode(fp16_encoder, sequence), atol=0.02)


def test_a_failed_run_reaches_its_caller_and_the_next_one_works(fp16_encoder):
    batched = BatchedEncoder(fp16_encoder, None)
    with pytest.raises(Exception, match="out of data bounds"):
        encode(batched, [10**9])
    assert len(encode(batched, [100, 101])) == 2


def test_every_input_that_a_graph_has_for_each_token_is_passed_on():
    class Sum:
        input_names = ("input_ids", "attention_mask", "line_starts")

        def __call__(self, input_ids, attention_mask, line_starts):
            return [input_ids + 10 * attention_mask + 100 * line_starts]

    def observe(size):
        sizes.append(size)
        wait_until(lambda: len(sizes) > 1 or size + len(batched._waiting) == 3)

    def run(length):
        ids = np.arange(length)[None]
        return batched(input_ids=ids, attention_mask=np.ones_like(ids), line_starts=ids % 2)[0][0].tolist()

    batched, sizes = BatchedEncoder(Sum(), observe), []
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(run, (3, 1, 2))) == [[10, 111, 12], [10], [10, 111]]


@pytest.mark.parametrize(
    ("model", "method", "request_"),
    [
        (ExtractorModel, ExtractorModel.extract, ExtractRequest(inquiries=[{"text": "Colon: adenocarcinoma."}])),
        (CoderModel, CoderModel.classify, ClassifyRequest(descriptions=[{"site": "colon", "histology": "adenoma"}])),
        (AspirateModel, AspirateModel.Score, ScoreRequest(texts=["Blasts: 1%."])),
    ],
    ids=["extractor", "coder", "aspirate"],
)
def test_every_model_runs_its_encoder_through_the_batcher(model, method, request_, fp16_bundle):
    sizes = []
    batched = model(fp16_bundle, "cpu", partial(BatchedEncoder, observe_size=sizes.append))
    sizes.clear()

    assert method(batched, request_) == method(model(fp16_bundle), request_)
    assert sizes
