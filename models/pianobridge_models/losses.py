"""What the network is trained to get right."""

import torch
import torch.nn.functional as F
from torch import Tensor

from pianobridge import heads

NAMES = ("onset", "velocity", "level", "sounding", "held", "pedal")
SETTLING = 8  # a clip's first frames have no history and carry no loss
REMEMBERING = 64  # what still rings is judged only once there is some history to judge by
EXACTNESS = 0.3  # the share of the onset loss that wants the very age, not one within a frame of it


def onset_loss(ages: Tensor, age: Tensor) -> Tensor:
    """Whether a key was struck matters more than in which of two frames, which labels blur too."""
    chances = ages.log_softmax(-1)
    exact = chances.gather(-1, age[..., None])[..., 0]
    struck = age < heads.AGES
    distance = torch.arange(heads.AGES + 1, device=age.device) - age[struck][:, None]
    near = chances[struck].masked_fill(distance.abs() > 1, -torch.inf).logsumexp(-1)
    return -exact.lerp(exact.masked_scatter(struck, near), 1 - EXACTNESS)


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
    onset = onset_loss(ages, age)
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
            3 * level_error.mean(),
            0.025 * binary(sounding, "sounding") + 0.04 * binary(sounded, "sounded"),
            0.035 * binary(held, "held"),
            0.0015 * binary(pedal.mean(1), "pedal"),
        ]
    )
