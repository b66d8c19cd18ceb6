"""What model folders and encoder folders share: a versioned config, checksums, tensors."""

import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypeVar

import msgspec
import torch
from safetensors.torch import save
from torch import Tensor

from ecannotate.errors import InputError, ModelError
from ecannotate.formats.output import staged
from ecannotate.network.config import Settings

FORMAT_VERSION = 1
CONFIG = "config.json"
_ALSO_WRITTEN = (
    "model.safetensors", "encoder.safetensors", "labels.json", "references.tsv.gz",
    "references.safetensors", "scores.json", "metrics.jsonl", "curves.png",
    "test-network-alone.tsv", "test-with-homology.tsv",
)  # fmt: skip


class FolderConfig(Settings, frozen=True, kw_only=True):
    format_version: int = FORMAT_VERSION
    checksums: dict[str, str] = msgspec.field(default_factory=dict)


class _Version(msgspec.Struct):
    format_version: int


Config = TypeVar("Config", bound=FolderConfig)


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_json(path: Path, value: object) -> None:
    with staged(path) as partial:
        partial.write_bytes(msgspec.json.format(msgspec.json.encode(value)) + b"\n")


def write_tensors(path: Path, tensors: Mapping[str, Tensor]) -> None:
    """Stores a tensor in 16 bits where that loses nothing."""
    stored = {}
    for name, tensor in tensors.items():
        tensor = tensor.detach().cpu().contiguous()
        lossless = tensor.is_floating_point() and torch.equal(tensor.half().float(), tensor)
        stored[name] = tensor.half() if lossless else tensor
    with staged(path) as partial:
        partial.write_bytes(save(stored))


def require_vacant(folder: Path) -> None:
    """Refuses a folder with a finished model, or with any file that writing one would replace."""
    if (folder / CONFIG).exists():
        raise InputError(f"{folder}: already holds a finished model; --overwrite replaces it")
    for name in _ALSO_WRITTEN:
        if (folder / name).exists():
            raise InputError(f"{folder / name}: is in the way; --overwrite replaces it")


def seal(folder: Path, config: FolderConfig, files: Iterable[str]) -> None:
    """Writes the config last, so a folder that has one is complete."""
    checksums = {name: sha256(folder / name) for name in files}
    write_json(folder / CONFIG, msgspec.structs.replace(config, checksums=checksums))


def read_config(folder: Path, kind: type[Config], description: str) -> Config:
    """The folder's config, once every file that it lists has passed its checksum."""
    path = folder / CONFIG
    if not path.is_file():
        raise ModelError(f"{folder}: not {description} (it has no {CONFIG})")
    try:
        version = msgspec.json.decode(path.read_bytes(), type=_Version).format_version
        if version > FORMAT_VERSION:
            raise ModelError(f"{folder}: format version {version} needs a newer ecannotate")
        config = msgspec.json.decode(path.read_bytes(), type=kind)
    except msgspec.DecodeError as error:
        raise ModelError(f"{path}: damaged, or not from {description} ({error})") from error
    for name, checksum in config.checksums.items():
        if not (folder / name).is_file() or sha256(folder / name) != checksum:
            raise ModelError(f"{folder / name}: missing or damaged; copy or install it again")
    return config
