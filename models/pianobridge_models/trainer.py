"""One step of learning, for any of the networks."""

import copy
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor
from torch.utils.data import Dataset

from pianobridge_models.data.clips import Clips
from pianobridge_models.machine import has_bfloat16
from pianobridge_models.recipe import Recipe
from pianobridge_models.systems.base import Batch, System


class Examples(Dataset[dict[str, np.ndarray]]):
    def __init__(self, system: type[System], clips: Clips) -> None:
        self.system, self.clips = system, clips

    def __getitem__(self, number: int) -> dict[str, np.ndarray]:
        return self.system.example(self.clips[number])


class Trainer:
    def __init__(self, network: System, recipe: Recipe, accelerator: Accelerator) -> None:
        self.recipe, self.accelerator, self.step = recipe, accelerator, 0
        self.network = network.to(accelerator.device)
        self.average = copy.deepcopy(self.network).eval()
        self.shared = accelerator.prepare(self.network)
        self.optimisers = network.optimisers()

    def losses(self, network: torch.nn.Module, batch: Batch) -> Tensor:
        device = self.accelerator.device
        batch = {name: value.to(device, non_blocking=True) for name, value in batch.items()}
        inputs = self.network.inputs(batch, self.recipe)
        with torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device.type)):
            outputs = network(*inputs)
        return self.network.losses(outputs, batch, self.recipe)

    def learn(self, batch: Batch) -> Tensor:
        # So that dropout too is the same after a resume.
        torch.manual_seed(hash((self.recipe.seed, self.step, self.accelerator.process_index)))
        parts = self.losses(self.shared, batch)
        self.accelerator.backward(parts.sum())
        if torch.nn.utils.clip_grad_norm_(self.network.parameters(), 5.0).isfinite():
            for optimiser, share in self.optimisers.values():
                optimiser.param_groups[0]["lr"] = share * self.network.rate_at(
                    self.step, self.recipe
                )
                optimiser.step()
        self.network.zero_grad()
        self.step += 1
        latest = self.network.state_dict()
        for name, mean in self.average.state_dict().items():
            if mean.is_floating_point():
                mean.lerp_(latest[name], max(0.003, 10 / (self.step + 10)))
            else:  # a batch norm's count of steps
                mean.copy_(latest[name])
        return parts.detach()

    @torch.no_grad()
    def validate(self, batches: list[Batch]) -> Tensor:
        mine = batches[self.accelerator.process_index :: self.accelerator.num_processes]
        total = torch.stack([self.losses(self.average, batch) for batch in mine]).sum(0)
        return self.accelerator.reduce(total, "sum") / len(batches)

    def parts(self) -> dict[str, Any]:
        optimisers = {name: optimiser for name, (optimiser, _) in self.optimisers.items()}
        return {"network": self.network, "average": self.average} | optimisers
