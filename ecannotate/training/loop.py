"""The one training loop. Batches and randomness depend on the step alone, so it resumes exactly."""

import math
import time
import zlib
from contextlib import ExitStack
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from ecannotate.errors import InputError
from ecannotate.training.checkpoint import TrainingState
from ecannotate.training.run import Run
from ecannotate.training.settings import Schedule

_LOG_STEPS = 25
_MAX_GRADIENT_NORM = 5.0


class Task(nn.Module):
    """Examples, and the modules that learn from them. Calling it gives some examples' mean loss."""

    repeats: NDArray[Any]
    """How often an epoch shows each example, on average."""
    select_by: str | None = None
    """The validation score that picks the epoch to keep; the last is kept if there is none."""

    def pieces(self, batch: list[int]) -> list[list[int]]:
        """How a batch is cut up to fit in memory."""
        return [batch]

    def forward(self, examples: list[int]) -> Tensor:
        raise NotImplementedError

    def validate(self) -> dict[str, float]:
        return {}


def fit(stage: str, task: Task, schedule: Schedule, run: Run) -> None:
    task.to(run.compute.device)
    state = new_state(task, schedule)
    if run.checkpoint(stage).exists():
        state.restore(run.checkpoint(stage))
    per_epoch = len(_batches(task, schedule, 0))
    total = min(schedule.epochs * per_epoch, schedule.max_steps or math.inf)
    learner = DistributedDataParallel(task, broadcast_buffers=False) if run.world > 1 else task
    batches: list[list[int]] = []
    losses: list[float] = []
    saved_at = time.monotonic()
    while state.step < total:
        epoch, position = divmod(state.step, per_epoch)
        if position == 0 or not batches:
            batches = _batches(task, schedule, _seed(run, stage, "epoch", epoch))
        torch.manual_seed(_seed(run, stage, state.step, run.rank))
        for group in state.optimizer.param_groups:
            group["lr"] = schedule.rate(state.step, int(total))
        losses.append(train_step(task, learner, state.optimizer, batches[position], run))
        if not math.isfinite(losses[-1]):
            raise InputError(f"{stage}: the loss is not finite at step {state.step}; lower --lr")
        state.step += 1
        run.progress(stage, state.step, int(total))
        epoch_ends = state.step % per_epoch == 0 or state.step == total
        if epoch_ends or state.step % _LOG_STEPS == 0:
            scores = _validate(task, state, run) if epoch_ends else {}
            run.log(stage=stage, step=state.step, epoch=epoch + 1, loss=np.mean(losses), **scores)
            losses.clear()
        if state.step == total:
            state.finish()
        due = time.monotonic() - saved_at >= run.preset.checkpoint_seconds
        if run.is_first and (due or state.step == total):
            state.save(run.checkpoint(stage))
            run.publish_metrics()
            saved_at = time.monotonic()
    task.eval().zero_grad()


def new_state(task: Task, schedule: Schedule) -> TrainingState:
    parameters = {name: value for name, value in task.named_parameters() if value.requires_grad}
    groups = [
        {
            "params": [p for p in parameters.values() if (p.ndim > 1) == decays],
            "weight_decay": decay,
        }
        for decays, decay in ((True, schedule.weight_decay), (False, 0.0))
    ]
    return TrainingState(
        parameters, torch.optim.AdamW(groups, schedule.lr, schedule.betas, fused=True)
    )


def train_step(
    task: Task, learner: nn.Module, optimizer: torch.optim.Optimizer, batch: list[int], run: Run
) -> float:
    """One update from this process's share of the batch."""
    task.train()
    share = batch[run.rank :: run.world] or batch[:1]
    pieces = task.pieces(share)
    total = 0.0
    for piece in pieces:
        with ExitStack() as stack:
            if isinstance(learner, DistributedDataParallel) and piece is not pieces[-1]:
                stack.enter_context(learner.no_sync())
            with run.autocast():
                loss = learner(piece) * (len(piece) / len(share))
            loss.backward()
        total += loss.item()
    nn.utils.clip_grad_norm_(task.parameters(), _MAX_GRADIENT_NORM)
    optimizer.step()
    optimizer.zero_grad()
    return total


def _validate(task: Task, state: TrainingState, run: Run) -> dict[str, float]:
    task.eval()
    with torch.no_grad(), run.autocast():
        scores = task.validate()
    if task.select_by in scores:
        state.keep_if_best(scores[task.select_by])
    return {f"validation_{name}": value for name, value in scores.items()}


def _batches(task: Task, schedule: Schedule, seed: int) -> list[list[int]]:
    """Systematic sampling: every epoch has the same size, and whole repeats are exact."""
    rng = np.random.default_rng(seed)
    order = rng.permutation(len(task.repeats))
    reach = np.cumsum(task.repeats[order])
    marks = np.arange(max(1, int(task.repeats.sum()))) + rng.random()
    drawn = rng.permutation(order[np.searchsorted(reach, marks).clip(max=len(order) - 1)])
    return [
        batch.tolist()
        for batch in np.array_split(drawn, math.ceil(len(drawn) / schedule.batch_size))
    ]


def _seed(run: Run, *parts: object) -> int:
    return zlib.crc32(repr((run.preset.seed, *parts)).encode())
