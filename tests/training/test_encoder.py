import pytest
import torch
from transformers import BertConfig, BertModel

from pathcoder_training.encoder import Encoder, padded
from pathcoder_training.pruning import shrunk
from pathcoder_training.settings import Shape


@pytest.fixture
def encoder():
    torch.manual_seed(0)
    shape = BertConfig(50, 16, num_hidden_layers=2, num_attention_heads=2, intermediate_size=64, initializer_range=0.3)
    return Encoder(BertModel(shape)).eval()


def test_rows_taken_end_to_end_give_the_padded_batchs_vectors(encoder):
    ids, mask = padded([torch.randint(50, (length,)) for length in (3, 100, 41, 8, 97)])
    assert torch.allclose(encoder.unpadded(ids, mask)[mask > 0], encoder(ids, mask)[mask > 0], atol=1e-4)


def double_neurons(encoder):
    for layer in encoder.layers:
        layer.intermediate.dense.weight[32:] = layer.intermediate.dense.weight[:32]


def silence_a_head(encoder):
    for layer, head in zip(encoder.layers, (slice(8), slice(8, 16)), strict=True):
        layer.attention.output.dense.weight[:, head] = 0


def silence_a_layer(encoder):
    for each in (encoder.layers[0].attention.output.dense, encoder.layers[0].output.dense):
        each.weight[:] = 0


@pytest.mark.parametrize(
    ("make_spare", "asked", "expected"),
    [
        (double_neurons, Shape(neurons=32), Shape(2, 2, 32)),
        (silence_a_head, Shape(heads=1), Shape(2, 1, 64)),
        (silence_a_layer, Shape(layers=1), Shape(1, 2, 64)),
    ],
)
@torch.no_grad()
def test_pruning_drops_the_parts_that_are_spare(encoder, make_spare, asked, expected):
    make_spare(encoder)
    unseen = torch.randint(50, (1, 30))
    small = shrunk(encoder, torch.randint(50, (40, 30)).tolist(), asked)
    assert (small(unseen, None) - encoder(unseen, None)).norm() < 0.01 * encoder(unseen, None).norm()
    Encoder.from_description(small.description()).load_state_dict(small.state_dict())
    assert (small.shape, encoder.shape) == (expected, Shape(2, 2, 64))
