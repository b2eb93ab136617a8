"""What the network is trained to get right."""

import torch
import torch.nn.functional as F
from torch import Tensor

from pianobridge import heads

NAMES = ("onset", "velocity", "level", "sounding", "held", "pedal")
SETTLING = 8  # a clip's first frames have no history and carry no loss
REMEMBERING = 64  # what still rings is judged only once there is some history to judge by


def losses(logits: Tensor, clips: dict[str, Tensor], stride: int) -> Tensor:
    """One term for each of NAMES, from the network's output at that stride."""
    out = logits.float().transpose(0, 1)[:, :, SETTLING // stride :]
    frames = slice(SETTLING + stride - 1, None, stride)
    label = {name: value[..., frames] for name, value in clips.items() if name != "recorded"}
    ages, velocity, level, sounding, held, pedal, sounded, _ = out.split(
        [heads.AGES + 1] + [1] * 7, -1
    )
    age = label["age"].long()
    struck = age < heads.AGES
    onset = -ages.log_softmax(-1).gather(-1, age[..., None])[..., 0]
    true_level = (label["level_db"] + label["gain_db"][:, None]) / heads.LEVEL_SPAN_DB
    known = struck & ~true_level.isnan()
    level_error = (level[..., 0] - true_level.nan_to_num()) * known
    # Nobody knows a recording's gain, so only the differences between its notes count.
    gain_error = level_error.sum((1, 2), True) / known.sum((1, 2), True).clamp(min=1)
    level_error = (level_error - gain_error * known * clips["recorded"][:, None, None]).abs()

    def binary(logit: Tensor, name: str) -> Tensor:
        first = (REMEMBERING - SETTLING) // stride
        return F.binary_cross_entropy_with_logits(
            logit[..., first:, 0], label[name][..., first:].float()
        )

    return 100 * torch.stack(
        [
            (onset * torch.where(struck & (age >= 5), 0.7, 1.0)).mean(),
            2.5 * ((velocity[..., 0].sigmoid() - label["velocity"]).abs() * struck).mean(),
            4 * level_error.mean(),
            0.08 * binary(sounding, "sounding") + 0.12 * binary(sounded, "sounded"),
            0.07 * binary(held, "held"),
            0.006 * binary(pedal.mean(1), "pedal"),
        ]
    )
