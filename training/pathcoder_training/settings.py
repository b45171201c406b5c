"""How long and how fast one stage of training runs, and how large its encoder is."""

from dataclasses import dataclass

from pathcoder.errors import InputError


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch_size: int
    learning_rate: float
    # If set, the learning rate also decays by the clock, and the stage ends when the time is up.
    minutes: float | None = None
    warmup_share: float = 0.05
    weight_decay: float = 0.01
    checkpoint_steps: int = 1000
    # Processes that make batches beside the training one.
    workers: int = 0
    # The batches of one step. A CPU works on them side by side, which is quicker than sharing each among its cores.
    batches: int = 1
    # If set, the encoder's matrices learn by Muon at this rate. That costs a CPU time each step, and takes fewer steps.
    matrix_rate: float = 0.0

    def __post_init__(self) -> None:
        if self.steps < 0 or min(self.batch_size, self.batches, self.checkpoint_steps) < 1 or self.learning_rate <= 0:
            raise InputError("steps must be 0 or more; batch_size, batches, learning_rate and checkpoint_steps above 0")


@dataclass(frozen=True)
class Shape:
    """What a pruned encoder keeps: its layers, and each layer's attention heads and neurons. 0 keeps all."""

    layers: int = 0
    heads: int = 0
    neurons: int = 0

    def __post_init__(self) -> None:
        if min(self.layers, self.heads, self.neurons) < 0:
            raise InputError("layers, heads and neurons must be 0 or more")
