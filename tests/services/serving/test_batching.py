from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pathcoder
from pathcoder.bundle import Bundle, seal
from pathcoder.graph import Graph, TokenSequence, encode
from pathcoder.serving import crew, local
from pathcoder.serving.batching import BatchedEncoder, load_batched, plan_batches
from pathcoder.serving.local import LocalEngine
from pathcoder.serving.local_models import LocalModels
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
    return Graph.load(fp16_bundle, "reports/encoder")


def test_sequences_that_wait_together_run_together_and_padding_changes_nothing(fp16_encoder):
    sequences = [TokenSequence(np.arange(100, 100 + size), np.arange(size) % 2) for size in (30, 4, 17, 9, 60, 5, 33)]
    sizes = []

    def observe(size):
        # Holds the first two runs until all the others wait.
        sizes.append(size)
        wait_until(lambda: len(sizes) > 2 or sum(sizes) + len(batched._waiting.sequences) == len(sequences))

    batched = BatchedEncoder(fp16_encoder, observe, budget=130)
    with ThreadPoolExecutor(len(sequences)) as pool:
        together = list(pool.map(lambda each: batched.encode([each])[0], sequences))

    assert sum(sizes) == len(sequences) and max(sizes) > 1
    for vectors, alone in zip(together, fp16_encoder.encode(sequences), strict=True):
        np.testing.assert_allclose(vectors, alone, atol=0.02)


def test_a_failed_run_reaches_its_caller_and_the_next_one_works(fp16_encoder):
    batched = BatchedEncoder(fp16_encoder, None)
    with pytest.raises(Exception, match="out of data bounds"):
        encode(batched, [10**9])
    assert len(encode(batched, [100, 101])) == 2


def test_helpers_feed_one_process_that_runs_every_encoder_in_batches(fp16_bundle, root, monkeypatch):
    monkeypatch.setattr(local, "usable_cores", lambda: 2)
    monkeypatch.setattr(crew, "_CROWDED_SECONDS", 0)
    reports, synopses = (list(pathcoder.read(root / f"examples/{name}.jsonl")) * 4 for name in ("reports", "synopses"))
    sizes = []
    engine = LocalEngine(LocalModels(fp16_bundle, partial(load_batched, device="cpu", observe_size=sizes.append)), 2)

    def answers(client):
        coded, labelled = list(client.code_many(reports)), list(client.label_many(synopses))
        codes = [[tumor.histology.candidates[0].code for tumor in each.tumors] for each in coded]
        labels = [{label.name for label in each.labels} for each in labelled]
        return codes, labels, [each.confidence for each in coded]

    with pathcoder.Client(engine) as batched, pathcoder.load(fp16_bundle.folder, workers=1) as plain:
        answers(batched)
        wait_until(lambda: len(engine._crew._free) == 2)
        monkeypatch.setattr(engine._crew, "_run_here", None)
        sizes.clear()
        given, wanted = answers(batched), answers(plain)

    assert given[:2] == wanted[:2] and given[2] == pytest.approx(wanted[2], abs=0.01)
    assert max(sizes) > 1 and sum(sizes) >= 2 * len(reports) + len(synopses)
