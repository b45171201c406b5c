import pytest
import torch
from tokenizers import Tokenizer

from benchmarks.peers import MtCnn, squad_windows
from pathcoder.bundle import Bundle


def test_the_quicker_forms_of_mt_cnn_give_the_same_logits():
    torch.manual_seed(0)
    cnn = MtCnn()
    for sizes in ([0], [100], [120, 3, 1600]):
        texts = [" ".join(map(str, range(size))) for size in sizes]
        for quicker in (cnn.tuned, cnn.unpadded):
            torch.testing.assert_close(quicker(texts), cnn.published(texts), atol=1e-4, rtol=0)


def test_mt_cnn_takes_reports_one_by_one_through_the_same_layers():
    cnn, full = MtCnn(), " ".join(map(str, range(1500)))
    logits = cnn.one_by_one([full, "two words"])
    assert len(logits) == 2
    torch.testing.assert_close(logits[:1], cnn.published([full]), atol=1e-4, rtol=0)


@pytest.mark.parametrize(("pieces", "count"), [(0, 1), (380, 1), (381, 2), (508, 2), (509, 3)])
def test_windows_step_by_128_and_reach_the_end(pieces, count):
    tokenizer = Tokenizer.from_buffer(Bundle().read("reports/tokenizer.json"))
    windows = squad_windows(tokenizer, "the", "of " * pieces)
    assert len(windows) == count and max(map(len, windows)) <= 384
    assert 128 * (count - 1) + len(windows[-1]) - 4 == pieces
