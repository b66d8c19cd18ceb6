"""Where and how the network runs: device, precision, threads and batches."""

import ctypes
import os
import platform
import re
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext
from functools import partial
from itertools import chain
from typing import Literal, TypeVar, get_args

import loky
import torch
from torch import Tensor, nn

from ecannotate.errors import DeviceError, InputError
from ecannotate.inference.windows import encode, pad_batch
from ecannotate.network.accelerated import accelerate
from ecannotate.network.encoder import Encoder
from ecannotate.network.int8 import has_int8
from ecannotate.network.tokens import tokenize

Precision = Literal["auto", "float32"]
Item = TypeVar("Item")
Result = TypeVar("Result")

_GPU_BATCH_RESIDUES = 1 << 16
_CPU_CHUNK_RESIDUES = 2048


class Compute:
    """Worker threads take chunks of proteins. On a CPU each protein then runs alone, which is
    fastest and makes its result independent of all others; a GPU takes batches of like length.
    """

    def __init__(
        self, device: str = "auto", threads: int | None = None, precision: Precision = "auto"
    ):
        if threads is not None and threads < 1:
            raise InputError(f"threads must be at least 1, not {threads}")
        if precision not in get_args(Precision):
            raise InputError(f"precision must be 'auto' or 'float32', not {precision!r}")
        self.device = _resolve(device)
        self.threads: int = threads or loky.cpu_count()
        self.is_gpu = self.device.type == "cuda"
        self.batch_residues = _GPU_BATCH_RESIDUES if self.is_gpu else 0
        self.chunk_residues = 2 * _GPU_BATCH_RESIDUES if self.is_gpu else _CPU_CHUNK_RESIDUES
        fast = precision == "auto"
        self.int8 = fast and not self.is_gpu and has_int8()
        self.half = fast and (self.is_gpu or _has_bfloat16())
        self.calls_in_processes = self.is_gpu and self.threads > 1 and os.name == "posix"
        self._gpu_turn = threading.Lock()
        self._workers = ThreadPoolExecutor(self.threads, "ecannotate", torch.set_num_threads, (1,))
        _tune_memory()

    @property
    def precision(self) -> str:
        half = "float16" if self.is_gpu else "bfloat16"
        return "+".join(["int8"] * self.int8 + [half] * self.half) or "float32"

    def prepare(self, module: nn.Module) -> None:
        """Readies a module for inference, in place and for good."""
        module.eval().requires_grad_(False).to(self.device)
        if self.int8:
            accelerate(module, bfloat16=self.half)

    def autocast(self) -> torch.autocast:
        dtype = torch.float16 if self.is_gpu else torch.bfloat16
        return torch.autocast(self.device.type, dtype, enabled=self.half)

    def encode(self, encoder: Encoder, tokens: Tensor) -> Tensor:
        with torch.autocast(self.device.type, torch.float16, enabled=self.half and self.is_gpu):
            return encode(encoder, tokens, self.batch_residues)

    def submit(self, work: Callable[[], Result]) -> Future[Result]:
        return self._workers.submit(torch.inference_mode()(work))

    def map(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Results in order, reading only a few items ahead."""
        pending: deque[Future[Result]] = deque()
        try:
            for item in items:
                pending.append(self.submit(partial(work, item)))
                while pending and (pending[0].done() or len(pending) > 3 * self.threads):
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            for future in pending:
                future.cancel()

    def map_batches(
        self, work: Callable[[list[str]], list[Result]], sequences: Iterable[str]
    ) -> Iterator[Result]:
        """One result for each sequence, in order, from work on the device's batches."""
        chunks = chunked(sequences, len, self.chunk_residues)
        return chain.from_iterable(self.map(partial(self.in_batches, work), chunks))

    def in_batches(
        self, work: Callable[[list[str]], list[Result]], sequences: Sequence[str]
    ) -> list[Result]:
        """Runs one chunk on the device. Batches shrink for good when its memory runs out."""
        results: dict[int, Result] = {}
        waiting = sorted(range(len(sequences)), key=lambda index: -len(sequences[index]))
        while waiting:
            batch = waiting[: max(1, self.batch_residues // len(sequences[waiting[0]]))]
            try:
                with self._gpu_turn if self.is_gpu else nullcontext():
                    results.update(zip(batch, work([sequences[i] for i in batch]), strict=True))
                del waiting[: len(batch)]
            except torch.OutOfMemoryError as error:
                if not self.batch_residues:
                    raise DeviceError(
                        f"{self.device}: out of memory on a single protein; try --device cpu"
                    ) from error
                self.batch_residues //= 2
        return [results[index] for index in range(len(sequences))]

    def tokens(self, sequences: Sequence[str]) -> Tensor:
        return pad_batch([tokenize(sequence) for sequence in sequences]).to(self.device)


def chunked(
    items: Iterable[Item], size: Callable[[Item], int], budget: int
) -> Iterator[list[Item]]:
    """Consecutive runs of items, each ended as soon as it reaches the budget."""
    chunk: list[Item] = []
    filled = 0
    for item in items:
        chunk.append(item)
        filled += size(item)
        if filled >= budget:
            yield chunk
            chunk, filled = [], 0
    if chunk:
        yield chunk


def _resolve(name: str) -> torch.device:
    if not re.fullmatch(r"auto|cpu|cuda(:\d{1,2})?", name):
        raise DeviceError(f"unknown device {name!r}; use auto, cpu, cuda or cuda:N")
    if name == "cpu" or (name == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    index = int(name.partition(":")[2] or 0)
    available = torch.cuda.device_count() if torch.cuda.is_available() else 0
    if index >= available:
        raise DeviceError(f"device {name}: torch sees {available} CUDA GPUs; try --device cpu")
    return torch.device("cuda", index)


def _has_bfloat16() -> bool:
    # The first asks the CPU; the second honours a cap such as ONEDNN_MAX_CPU_ISA.
    native = has_int8() and torch.cpu._is_avx512_bf16_supported()
    return bool(native and torch.ops.mkldnn._is_mkldnn_bf16_supported())


def _tune_memory() -> None:
    # Torch keeps up to 1,024 oneDNN kernels with their buffers, in each thread.
    os.environ.setdefault("LRU_CACHE_CAPACITY", "32")
    # glibc hands each large tensor back to the kernel; faulting it in again costs a tenth.
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        libc = ctypes.CDLL(None)
        libc.mallopt(trim_threshold, 128 << 20)
        libc.mallopt(mmap_threshold, 32 << 20)
