"""The training loop that every model shares."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.data import DataLoader, Dataset
from tqdm import tqdm

from pathcoder_training.settings import Schedule

Batch = dict[str, Tensor]


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def fit(
    model: nn.Module,
    make_batch: Callable[[int], Batch],
    losses: Callable[[Batch], dict[str, Tensor]],
    schedule: Schedule,
    state_file: Path,
    at_checkpoint: Callable[[int], None] | None = None,
    quick: Sequence[nn.Parameter] = (),
    layers: Sequence[nn.Module] = (),
) -> int:
    """Minimise the sum of `losses`, resuming from `state_file` if it exists. Returns the number of steps taken.

    `make_batch` must depend on the batch's number alone, so that a resumed run sees the same data.
    The parameters `quick` learn ten times as fast as the rest. The matrices of `layers` have `matrix_rate`.
    """
    device = best_device()
    kernels = _attention_kernels(device)
    model.to(device)
    optimizers = _optimizers(model, schedule, quick, layers if schedule.matrix_rate else ())
    step, seconds = 0, 0.0
    if state_file.exists():
        state = torch.load(state_file, map_location=device, weights_only=True)
        model.load_state_dict(state["model"])
        for optimizer, saved in zip(optimizers, state["optimizers"], strict=True):
            optimizer.load_state_dict(saved)
        step, seconds = state["step"], state["seconds"]
    started = time.monotonic() - seconds

    def progress() -> float:
        by_clock = seconds / (60 * schedule.minutes) if schedule.minutes else 0
        return max(step / schedule.steps if schedule.steps else 1, by_clock)

    def learn(batch: Batch) -> dict[str, Tensor]:
        with torch.autocast(device.type, torch.bfloat16, enabled=_has_bfloat16(device)):
            parts = losses({name: value.to(device, non_blocking=True) for name, value in batch.items()})
        (torch.stack([part.float() for part in parts.values()]).sum() / schedule.batches).backward()  # type: ignore[no-untyped-call]
        return parts

    last_step = schedule.steps if progress() < 1 else step
    loader = DataLoader(
        _Steps(make_batch),
        batch_size=None,
        sampler=range(step * schedule.batches, last_step * schedule.batches),
        num_workers=schedule.workers,
        pin_memory=device.type == "cuda",
    )
    with (
        tqdm(total=schedule.steps, initial=step, desc=state_file.stem, mininterval=2) as bar,
        _batch_workers(schedule.batches if device.type == "cpu" else 1) as pool,
        sdpa_kernel(kernels),
    ):
        model.train()
        batches, share_out = iter(loader), pool.map if pool else map
        while step < last_step:
            done = progress()
            rate = min((done + 1 / schedule.steps) / schedule.warmup_share, 1, (1 - done) / (1 - schedule.warmup_share))
            for group in (each for optimizer in optimizers for each in optimizer.param_groups):
                group["lr"] = (
                    schedule.matrix_rate if group["is_muon"] else schedule.learning_rate * group["speed"]
                ) * rate
            parts, *_ = share_out(learn, islice(batches, schedule.batches))
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            list(share_out(lambda optimizer: optimizer.step(), optimizers))
            model.zero_grad()
            step, seconds = step + 1, time.monotonic() - started
            if step % 50 == 1:
                bar.set_postfix({name: f"{part.item():.3f}" for name, part in parts.items()}, refresh=False)
            bar.update()
            if step % schedule.checkpoint_steps == 0 or progress() >= 1:
                if at_checkpoint:
                    at_checkpoint(step)
                    model.train()
                state = {"model": model.state_dict(), "optimizers": [each.state_dict() for each in optimizers]}
                _save(state | {"step": step, "seconds": seconds}, state_file)
            if progress() >= 1:
                break
    model.eval()
    return step


@contextmanager
def _batch_workers(batches: int) -> Iterator[ThreadPoolExecutor | None]:
    """Threads that share the cores out among a step's batches. None where one batch at a time is all there is."""
    cores = torch.get_num_threads()
    workers = min(batches, cores)
    torch.set_num_threads(cores // workers)
    try:
        with ThreadPoolExecutor(workers) as pool:
            yield pool if workers > 1 else None
    finally:
        torch.set_num_threads(cores)


class _Steps(Dataset[Batch]):
    def __init__(self, make_batch: Callable[[int], Batch]) -> None:
        self._make_batch = make_batch

    def __getitem__(self, step: int) -> Batch:
        return self._make_batch(step)


def _optimizers(
    model: nn.Module, schedule: Schedule, quick: Sequence[nn.Parameter], layers: Sequence[nn.Module]
) -> list[torch.optim.Optimizer]:
    """Each layer has its own, so that they can step side by side."""
    matrices = [[each for each in layer.parameters() if each.ndim == 2] for layer in layers]
    muons = [
        torch.optim.Muon(
            [{"params": some, "is_muon": True}],
            weight_decay=schedule.weight_decay,
            momentum=0.9,
            adjust_lr_fn="match_rms_adamw",
        )
        for some in matrices
    ]
    hurried, taken = set(quick), {each for some in matrices for each in some}
    kinds = defaultdict(list)
    for each in (each for each in model.parameters() if each not in taken):
        kinds[schedule.weight_decay * (each.ndim > 1), 10 if each in hurried else 1].append(each)
    groups = [
        {"params": some, "weight_decay": decay, "speed": speed, "is_muon": False}
        for (decay, speed), some in kinds.items()
    ]
    return [torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True), *muons]


def _attention_kernels(device: torch.device) -> list[SDPBackend]:
    if device.type == "cuda":
        # Not cuDNN's, which plans anew for each shape, and no two batches have the same.
        return [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
    if not _has_bfloat16(device):
        return [SDPBackend.FLASH_ATTENTION, SDPBackend.MATH]
    # With heads this narrow, plain bfloat16 products beat the CPU's fused kernel. The setting holds for CPUs too.
    torch.backends.cuda.allow_fp16_bf16_reduction_math_sdp(True)
    return [SDPBackend.MATH]


def _has_bfloat16(device: torch.device) -> bool:
    """Emulated bfloat16 is slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported())


def _save(state: dict[str, object], path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    torch.save(state, partial)
    partial.replace(path)
