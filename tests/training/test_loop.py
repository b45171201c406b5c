import pytest
import torch

from pathcoder_training.loop import fit
from pathcoder_training.settings import Schedule


def train(state_file, matrix_rate, fail_at=None):
    torch.manual_seed(0)
    model, seen = torch.nn.Linear(3, 1), []

    def make_batch(step):
        if step == fail_at:
            raise KeyboardInterrupt
        seen.append(step)
        return {"x": torch.randn(4, 3, generator=torch.Generator().manual_seed(step))}

    def losses(batch):
        return {"error": model(batch["x"]).square().mean()}

    fit(
        model,
        make_batch,
        losses,
        Schedule(20, 4, 0.05, checkpoint_steps=5, matrix_rate=matrix_rate),
        state_file,
        layers=[model],
    )
    return model.weight, seen


@pytest.mark.parametrize("matrix_rate", [0, 0.1])
def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path, matrix_rate):
    whole, _ = train(tmp_path / "whole.pt", matrix_rate)
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "broken.pt", matrix_rate, fail_at=12)
    resumed, seen = train(tmp_path / "broken.pt", matrix_rate)
    assert seen == list(range(10, 20))
    assert torch.equal(resumed, whole)
    again, seen = train(tmp_path / "broken.pt", matrix_rate)
    assert not seen
    assert torch.equal(again, whole)
