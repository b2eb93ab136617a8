"""Muon in float32. Torch's own works in bfloat16, and emulating that took a fifth of each step."""

from typing import Any

import torch
from torch import Tensor


def orthogonalised(matrix: Tensor, polynomial: tuple[float, float, float], rounds: int) -> Tensor:
    """Moves every singular value towards 1, by applying an odd polynomial to them repeatedly."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T, polynomial, rounds).T
    linear, cubic, quintic = polynomial
    x = matrix / matrix.norm().clamp(min=1e-7)
    for _ in range(rounds):
        squared = x @ x.T
        x = linear * x + (cubic * squared + quintic * squared @ squared) @ x
    return x


class Muon(torch.optim.Muon):
    """Its steps are as large as AdamW's at the same rate."""

    def __init__(self, matrices: list[torch.nn.Parameter], weight_decay: float) -> None:
        super().__init__(matrices, weight_decay=weight_decay, adjust_lr_fn="match_rms_adamw")

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        rate, momentum = group["lr"], group["momentum"]
        for matrix in group["params"]:
            mean = self.state[matrix].setdefault("momentum_buffer", torch.zeros_like(matrix))
            ahead = matrix.grad.lerp(mean.lerp_(matrix.grad, 1 - momentum), momentum)
            direction = orthogonalised(ahead, group["ns_coefficients"], group["ns_steps"])
            matrix.mul_(1 - rate * group["weight_decay"])
            matrix.sub_(direction, alpha=0.2 * rate * max(matrix.shape) ** 0.5)
