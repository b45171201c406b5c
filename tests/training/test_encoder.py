import pytest
import torch
from transformers import BertConfig, BertModel

from pathcoder_training.encoder import Encoder, padded
from pathcoder_training.pruning import narrow


@pytest.fixture
def encoder():
    torch.manual_seed(0)
    shape = BertConfig(50, 16, num_hidden_layers=2, num_attention_heads=2, intermediate_size=64, initializer_range=0.3)
    return Encoder(BertModel(shape)).eval()


def test_rows_taken_end_to_end_give_the_padded_batchs_vectors(encoder):
    ids, mask = padded([torch.randint(50, (length,)) for length in (3, 100, 41, 8, 97)])
    assert torch.allclose(encoder.unpadded(ids, mask)[mask > 0], encoder(ids, mask)[mask > 0], atol=1e-4)


@torch.no_grad()
def test_narrowing_merges_neurons_that_do_the_same_work(encoder):
    for layer in encoder.transformer.encoder.layer:
        layer.intermediate.dense.weight[32:] = layer.intermediate.dense.weight[:32]
    unseen = torch.randint(50, (1, 30))
    before = encoder(unseen, None)
    narrow(encoder, torch.randint(50, (40, 30)), width=32)
    assert (encoder(unseen, None) - before).norm() < 0.01 * before.norm()
    Encoder.from_description(encoder.description()).load_state_dict(encoder.state_dict())
    assert encoder.feed_forward_width == 32
