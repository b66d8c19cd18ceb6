"""A trained model on disk: JSON, safetensors and a reference table, with checksums."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
from safetensors.torch import load_file

import ecannotate
from ecannotate.errors import ModelError
from ecannotate.formats import folders, references
from ecannotate.formats.encoder_folder import load_published_encoder
from ecannotate.formats.references import References
from ecannotate.network.classifiers import Network, build_encoder, build_network
from ecannotate.network.config import EncoderConfig, HeadConfig

WEIGHTS = "model.safetensors"
LABELS = "labels.json"


class ModelConfig(folders.FolderConfig, frozen=True, kw_only=True):
    name: str
    encoder: EncoderConfig
    frozen_encoder: bool
    published_encoder: bool
    """If so, the encoder's weights come from the hub and are not in the folder."""
    head: HeadConfig
    min_confidence: float
    motif_cutoff: float
    training: dict[str, Any]

    @property
    def checksum(self) -> str:
        """Covers every file of the model."""
        return hashlib.sha256(msgspec.json.encode(self, order="sorted")).hexdigest()


@dataclass(frozen=True)
class Model:
    config: ModelConfig
    network: Network
    references: References | None


def default_model_folder() -> Path:
    package = Path(ecannotate.__file__).parent
    in_wheel = package / "default_model"
    return in_wheel if in_wheel.is_dir() else package.parent / "models" / "default"


def load_model(
    folder: Path | None = None, encoder_folder: Path | None = None, *, with_references: bool = True
) -> Model:
    folder = folder or default_model_folder()
    config = folders.read_config(folder, ModelConfig, "a finished model folder")
    if config.published_encoder:
        encoder = load_published_encoder(encoder_folder, config.encoder.layers).module
    else:
        encoder = build_encoder(config.encoder)
    labels = msgspec.json.decode((folder / LABELS).read_bytes(), type=list[str])
    network = build_network(encoder, config.head, labels, frozen=config.frozen_encoder)
    weights = load_file(folder / WEIGHTS)
    try:
        if weights.keys() != _own_weights(config, network).keys():
            raise RuntimeError("other tensors")
        network.load_state_dict(weights, strict=False)
    except RuntimeError as error:
        raise ModelError(f"{folder}: {WEIGHTS} does not fit {folders.CONFIG}") from error
    has_references = with_references and references.TABLE in config.checksums
    network.eval().requires_grad_(False)
    return Model(config, network, references.load_references(folder) if has_references else None)


def save_model(folder: Path, model: Model) -> None:
    folders.write_tensors(folder / WEIGHTS, _own_weights(model.config, model.network))
    folders.write_json(folder / LABELS, model.network.tree.numbers)
    files = [WEIGHTS, LABELS]
    if model.references is not None:
        references.save_references(model.references, folder)
        files += [references.TABLE, references.EMBEDDINGS]
    folders.seal(folder, model.config, files)


def _own_weights(config: ModelConfig, network: Network) -> dict[str, Any]:
    """Each tensor once, even if nodes share it, and none that the hub supplies."""
    state = network.state_dict()
    unique = dict(network.named_parameters()).keys() | dict(network.named_buffers()).keys()
    return {
        name: tensor
        for name, tensor in state.items()
        if name in unique and not (config.published_encoder and "encoder" in name.split("."))
    }
