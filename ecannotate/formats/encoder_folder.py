"""Encoders on disk: an ESM-2 checkpoint, or the folder that `pretrain` writes."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file

from ecannotate.errors import ModelError
from ecannotate.formats import folders, hub
from ecannotate.network.classifiers import build_encoder
from ecannotate.network.config import EncoderConfig
from ecannotate.network.encoder import Encoder
from ecannotate.network.esm import EsmEncoder

_WEIGHTS = "encoder.safetensors"


class PretrainedConfig(folders.FolderConfig, frozen=True, kw_only=True):
    encoder: EncoderConfig
    training: dict[str, Any]


class _EsmConfig(msgspec.Struct):
    hidden_size: int
    intermediate_size: int
    num_attention_heads: int
    num_hidden_layers: int
    position_embedding_type: str


class LoadedEncoder(NamedTuple):
    module: Encoder
    config: EncoderConfig
    is_published: bool = False
    """Whether these are the hub's pinned weights, which a model folder need not repeat."""


def load_encoder(folder: Path, layers: int) -> LoadedEncoder:
    """Only the first `layers` layers of ESM-2 are read; an encoder from `pretrain` is whole."""
    if not (folder / _WEIGHTS).exists():
        return _load_esm(folder, layers)
    config = folders.read_config(folder, PretrainedConfig, "a finished encoder").encoder
    encoder = build_encoder(config)
    encoder.load_state_dict(load_file(folder / _WEIGHTS))
    return LoadedEncoder(encoder, config)


def load_published_encoder(folder: Path | None, layers: int) -> LoadedEncoder:
    folder = folder or hub.fetch_encoder()
    loaded = _load_esm(folder, layers)
    if not loaded.is_published:
        raise ModelError(
            f"{folder / hub.WEIGHTS}: damaged, or not the {hub.REPOSITORY} that this model "
            "needs; 'ecannotate download' fetches it once that copy is out of the way"
        )
    return loaded


def save_encoder(folder: Path, encoder: Encoder, config: PretrainedConfig) -> None:
    folders.write_tensors(folder / _WEIGHTS, encoder.state_dict())
    folders.seal(folder, config, [_WEIGHTS])


def _load_esm(folder: Path, layers: int) -> LoadedEncoder:
    files = sorted(folder.glob("model*.safetensors"))
    if not files or not (folder / folders.CONFIG).is_file():
        raise ModelError(
            f"{folder}: not an encoder folder; it needs config.json and model.safetensors "
            "(pickled .bin and .pt files are never read)"
        )
    try:
        esm = msgspec.json.decode((folder / folders.CONFIG).read_bytes(), type=_EsmConfig)
        if esm.position_embedding_type != "rotary":
            raise ModelError(f"{folder}: not ESM-2, which has rotary positions")
        layers = min(layers, esm.num_hidden_layers)
        config = EncoderConfig(
            "esm", layers, esm.hidden_size, esm.num_attention_heads, esm.intermediate_size
        )
        encoder = EsmEncoder(config)
        with ExitStack() as stack:
            opened = [stack.enter_context(safe_open(file, "pt")) for file in files]
            homes = {_usual(name): (file, name) for file in opened for name in file.keys()}  # noqa: SIM118
            encoder.load_published(lambda name: safe_open.get_tensor(*homes[name]))
    except (msgspec.DecodeError, SafetensorError, KeyError, RuntimeError) as error:
        cause = str(error).partition("\n")[0]
        raise ModelError(f"{folder}: damaged, or not an ESM-2 checkpoint ({cause})") from error
    return LoadedEncoder(encoder, config, folders.sha256(files[0]) == hub.WEIGHTS_SHA256)


def _usual(name: str) -> str:
    """`save_pretrained` can write a layer norm's weight and bias as gamma and beta."""
    return name.replace("LayerNorm.gamma", "LayerNorm.weight").replace(
        "LayerNorm.beta", "LayerNorm.bias"
    )
