"""A training run's working folder, devices and fellow processes."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path

import loky
import msgspec
import torch
import torch.distributed as dist

from ecannotate.errors import InputError
from ecannotate.formats.folders import CONFIG, require_vacant, write_json
from ecannotate.inference.compute import Compute, Precision
from ecannotate.progress import Progress, silent
from ecannotate.training.settings import Preset

METRICS = "metrics.jsonl"
SCORES = "scores.json"
_CHECKPOINTS = "checkpoints"
# The other processes wait while the first fills the feature cache.
_LONGEST_WAIT = timedelta(days=2)


@dataclass(frozen=True)
class RunOptions:
    """How a run is carried out, as opposed to what it learns."""

    device: str = "auto"
    threads: int | None = None
    precision: Precision = "auto"
    resume: bool = False
    overwrite: bool = False
    cache: Path | None = None
    progress: Progress = silent
    on_metrics: Callable[[Path], None] | None = None
    """Called with the metrics log at each checkpoint."""


@dataclass(frozen=True)
class Run:
    folder: Path
    preset: Preset
    options: RunOptions
    compute: Compute
    rank: int
    world: int

    @property
    def is_first(self) -> bool:
        return self.rank == 0

    @property
    def progress(self) -> Progress:
        return self.options.progress if self.is_first else silent

    def alone(self) -> "Run":
        """For stages that the first process does by itself."""
        return replace(self, world=1)

    def wait_for_all(self) -> None:
        if self.world > 1:
            dist.barrier()

    def autocast(self) -> torch.autocast:
        """bfloat16, which needs no loss scaling, where the hardware has it."""
        usable = not self.compute.is_gpu or torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.autocast(
            self.compute.device.type, torch.bfloat16, self.compute.half and usable
        )

    def checkpoint(self, stage: str) -> Path:
        return self.folder / _CHECKPOINTS / f"{stage}.safetensors"

    def log(self, **values: object) -> None:
        if self.is_first:
            with (self.folder / METRICS).open("a") as metrics:
                metrics.write(json.dumps(values) + "\n")

    def publish_metrics(self) -> None:
        if self.options.on_metrics and (self.folder / METRICS).stat().st_size:
            self.options.on_metrics(self.folder / METRICS)

    def is_finished(self) -> bool:
        return (self.folder / CONFIG).exists() and not (self.folder / _CHECKPOINTS).exists()

    def begin(self, data: Iterable[object]) -> None:
        """Claims the folder. A run resumes only with the settings and data that it began with."""
        digest = hashlib.sha256(msgspec.json.encode(self.preset))
        for item in data:
            digest.update(msgspec.json.encode(item))
        stamp = self.folder / _CHECKPOINTS / "run.json"
        if not stamp.exists() and any(stamp.parent.glob("[!.]*")):
            raise InputError(f"{stamp.parent}: holds something else; choose another output folder")
        unfinished = any(stamp.parent.glob("[!.]*.safetensors"))
        resuming = unfinished and self.options.resume
        is_ours = resuming or (stamp.exists() and not (self.folder / CONFIG).exists())
        if not is_ours and not self.options.overwrite:
            require_vacant(self.folder)
        if resuming and json.loads(stamp.read_bytes()) != digest.hexdigest():
            raise InputError(f"{self.folder}: that run began with other data or settings")
        if unfinished and not resuming and not self.options.overwrite:
            raise InputError(
                f"{self.folder}: holds an unfinished run; --resume continues it, "
                "--overwrite starts again"
            )
        self.wait_for_all()
        if self.is_first and not resuming:
            self.discard_checkpoints()
            stamp.parent.mkdir(parents=True, exist_ok=True)
            write_json(stamp, digest.hexdigest())
            (self.folder / METRICS).write_text("")
        self.wait_for_all()

    def discard_checkpoints(self) -> None:
        shutil.rmtree(self.folder / _CHECKPOINTS, ignore_errors=True)


@contextmanager
def open_run(folder: Path, preset: Preset, options: RunOptions) -> Iterator[Run]:
    """Joins the other processes if `torchrun` started this one."""
    distributed = dist.is_available() and dist.is_torchelastic_launched()
    device, threads = options.device, options.threads
    if distributed:
        if device in ("auto", "cuda") and torch.cuda.is_available():
            device = f"cuda:{os.environ['LOCAL_RANK']}"
        threads = threads or max(1, loky.cpu_count() // int(os.environ["LOCAL_WORLD_SIZE"]))
    compute = Compute(device, threads, options.precision)
    torch.set_num_threads(compute.threads)
    if compute.is_gpu:
        torch.cuda.set_device(compute.device)
    if not distributed:
        yield Run(folder, preset, options, compute, 0, 1)
        return
    dist.init_process_group("nccl" if compute.is_gpu else "gloo", timeout=_LONGEST_WAIT)
    try:
        yield Run(folder, preset, options, compute, dist.get_rank(), dist.get_world_size())
        dist.barrier()
    finally:
        dist.destroy_process_group()
