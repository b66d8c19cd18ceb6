"""Everything that one stage of training needs to go on exactly where it stopped."""

from dataclasses import dataclass, field
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from ecannotate.errors import ModelError
from ecannotate.formats.folders import FORMAT_VERSION, write_tensors


@dataclass
class TrainingState:
    parameters: dict[str, nn.Parameter]
    optimizer: torch.optim.Optimizer
    step: int = 0
    best_score: float = -torch.inf
    best: dict[str, Tensor] = field(default_factory=dict)

    def keep_if_best(self, score: float) -> None:
        if score > self.best_score:
            self.best_score = score
            self.best = {
                name: value.detach().cpu().clone() for name, value in self.parameters.items()
            }

    def finish(self) -> None:
        """Goes back to the best weights, if any were kept, and drops all else."""
        self._assign(self.best)
        self.best = {}
        self.optimizer.state.clear()

    def save(self, path: Path) -> None:
        tensors = {
            "format_version": torch.tensor(FORMAT_VERSION),
            "step": torch.tensor(self.step),
            "best_score": torch.tensor(self.best_score, dtype=torch.float64),
        }
        for name, parameter in self.parameters.items():
            tensors[f"weights/{name}"] = parameter
            for key, value in self.optimizer.state.get(parameter, {}).items():
                tensors[f"optimizer/{name}/{key}"] = value
        write_tensors(path, tensors | {f"best/{name}": value for name, value in self.best.items()})

    def restore(self, path: Path) -> None:
        try:
            tensors = load_file(path)
        except SafetensorError as error:
            raise ModelError(f"{path}: damaged; delete it to redo that stage") from error
        if tensors["format_version"] > FORMAT_VERSION:
            raise ModelError(f"{path}: needs a newer ecannotate")

        def under(prefix: str) -> dict[str, Tensor]:
            names = [name for name in tensors if name.startswith(prefix)]
            return {name.removeprefix(prefix): tensors[name].float().clone() for name in names}

        self.step, self.best_score = int(tensors["step"]), float(tensors["best_score"])
        self.best = under("best/")
        self._assign(under("weights/"))
        for name, parameter in self.parameters.items():
            moments = under(f"optimizer/{name}/")
            self.optimizer.state[parameter] = {
                k: v.to(parameter.device) for k, v in moments.items()
            }

    @torch.no_grad()
    def _assign(self, weights: dict[str, Tensor]) -> None:
        for name, value in weights.items():
            self.parameters[name].copy_(value)
