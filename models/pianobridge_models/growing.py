"""Makes the causal network wider, without changing what it computes."""

import math
from typing import TypeVar

import torch
from torch import Tensor

from pianobridge.errors import BridgeError
from pianobridge_models.network import PROFILES, Network, Shape

Grown = TypeVar("Grown", bound=Network)


@torch.no_grad()
def grown(old: Grown, shape: Shape) -> Grown:
    """A network of `shape` that starts from what `old` knows.

    With the same dilations it computes the same function: new channels start at zero, which only
    rescales a layer norm's output once everything written to the old channels has zero mean.
    """
    was, width = old.shape.width, shape.width
    if width < was or len(shape.dilations) < len(old.shape.dilations):
        raise BridgeError(
            f"These weights are {was} wide and can only grow. Use --width {was} or more."
        )
    new, scale = type(old)(shape), math.sqrt(was / width)

    def written(target: Tensor, source: Tensor, axis: int) -> None:
        target.zero_()
        target[tuple(map(slice, source.shape))] = source - source.mean(axis, keepdim=True)

    new.stem.local.load_state_dict(old.stem.local.state_dict())
    new.stem.place.copy_(old.stem.place)
    written(new.stem.gather.weight, old.stem.gather.weight, 0)
    written(new.stem.gather.bias, old.stem.gather.bias, 0)
    written(new.stem.key, old.stem.key, -1)
    channels, share = torch.arange(was), was // PROFILES
    heard = channels // share * (width // PROFILES) + channels % share
    inputs = torch.cat([channels, width + channels, 2 * width + heard])
    for block, _ in new.layers():
        block.down.bias.zero_()
    for (block, _), (source, _) in zip(new.layers(), old.layers(), strict=False):
        block.profiles.copy_(source.profiles)
        block.up.weight[: 2 * was] = 0
        block.up.weight[: 2 * was, inputs] = scale * source.up.weight
        block.up.bias[: 2 * was] = source.up.bias
        written(block.down.weight, source.down.weight, 0)
        written(block.down.bias, source.down.bias, 0)
    new.head.weight.zero_()
    new.head.weight[:, :was] = scale * old.head.weight
    new.head.bias.copy_(old.head.bias)
    return new
