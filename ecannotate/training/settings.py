"""Training settings: a preset, overridden by a TOML file, overridden by options."""

import math
import tomllib
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from ecannotate.errors import InputError
from ecannotate.formats.text import open_text
from ecannotate.network.config import Count, EncoderConfig, HeadConfig, Settings, Share

Amount = Annotated[int, Meta(ge=0)]
Weight = Annotated[float, Meta(ge=0)]


class Schedule(Settings, frozen=True):
    epochs: Count
    batch_size: Count
    lr: Annotated[float, Meta(gt=0)]
    decay: Literal["cosine", "step", "inverse-sqrt"]
    warmup_steps: Amount = 0
    weight_decay: Weight = 0.0
    betas: tuple[Share, Share] = (0.9, 0.999)
    max_steps: Amount = 0
    """0 is no limit."""
    level_2_epoch_share: Weight = 1.0

    def rate(self, step: int, total: int) -> float:
        # A short run must get past its warm-up.
        warmup = min(self.warmup_steps, total // 4)
        if step < warmup:
            return self.lr * (step + 1) / warmup
        if self.decay == "step":
            return self.lr * math.pow(0.95, step // 100)
        if self.decay == "inverse-sqrt":
            return self.lr * math.sqrt(max(warmup, 1) / (step + 1))
        return self.lr * (1 + math.cos(math.pi * (step - warmup) / (total - warmup))) / 2


class DataSettings(Settings, frozen=True):
    validation_share: Annotated[float, Meta(gt=0, lt=1)]
    test_share: Share = 0.0
    one_per_cluster: bool = False
    max_non_enzymes: Amount = 0
    """0 is no limit."""
    synthetic_share: Share = 0.0


class Preset(Settings, frozen=True):
    seed: Amount
    frozen: bool
    min_confidence: Share
    site_weight: Weight
    encoder: EncoderConfig
    head: HeadConfig
    data: DataSettings
    training: Schedule
    sites: Schedule | None = None
    classifier: Schedule | None = None
    classifier_dropout: Share = 0.0
    pretraining: Schedule | None = None
    checkpoint_seconds: Weight = 120

    def __post_init__(self) -> None:
        if self.head.kind == "pooled" and self.classifier is None:
            raise ValueError("a pooled head needs a [classifier] table")


def load_preset(
    name: str, config: Path | None = None, overrides: Mapping[str, Any] | None = None
) -> Preset:
    """`overrides` is nested like the file; its `None` values change nothing."""
    resource = files("ecannotate.training").joinpath("presets", f"{name}.toml")
    if not resource.is_file():
        raise InputError(f"there is no preset named {name!r}")
    values = tomllib.loads(resource.read_text("utf-8"))
    try:
        if config:
            with open_text(config) as text:
                values = _merged(values, tomllib.loads(text.read()))
        return msgspec.convert(_merged(values, overrides or {}), Preset)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise InputError(f"{config or 'settings'}: {error}") from error


def _merged(base: dict[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        if isinstance(value, Mapping) and isinstance(base.get(key), dict):
            merged[key] = _merged(base[key], value)
        elif value is not None:
            merged[key] = value
    return merged
