"""Float weights on disk (safetensors, with the network's shape inside), and growing them wider."""

import json
import math
from dataclasses import asdict
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from pianobridge.errors import BridgeError
from pianobridge.files import replacing
from pianobridge.heads import SOUNDED, SOUNDING
from pianobridge_models.network import PROFILES, Network, Shape

FORMAT = 1
SHIPPED = Path(__file__).with_name("shipped.safetensors")
PROTOTYPE = Shape(width=48, dilations=(1, 2, 4, 8, 16, 32, 64, 1, 2, 4), hindsight=2)


def save_weights(network: Network, path: Path) -> None:
    about = json.dumps({"format": FORMAT, "shape": asdict(network.shape)})
    with replacing(path) as file:
        file.write(save(network.state_dict(), {"pianobridge": about}))


def load_weights(path: Path) -> Network:
    """Our own files, and the prototype's, which has no shape inside and no SOUNDED output."""
    path = SHIPPED if str(path) == "shipped" else path
    try:
        with safe_open(path, "pt") as file:
            state = {name: file.get_tensor(name) for name in list(file.keys())}
            about = json.loads((file.metadata() or {}).get("pianobridge", "{}"))
        if about.get("format", FORMAT) > FORMAT:
            raise BridgeError(f"{path} was made by a newer pianobridge. Upgrade to use it.")
        if about:
            shape = Shape(**about["shape"] | {"dilations": tuple(about["shape"]["dilations"])})
        else:
            shape = PROTOTYPE
            for name in ("head.weight", "head.bias"):
                state[name][SOUNDED] = state[name][SOUNDING]
        network = Network(shape)
        network.load_state_dict(state)
    except (OSError, SafetensorError, KeyError, RuntimeError) as error:
        raise BridgeError(
            f"Cannot load weights from {path}: {str(error).splitlines()[0]} "
            "Give a weights.safetensors written by `pianobridge-models train`."
        ) from error
    return network


@torch.no_grad()
def grown(old: Network, shape: Shape) -> Network:
    """A network of `shape` that starts from what `old` knows.

    With the same dilations it computes the same function: new channels start at zero, which only
    rescales a layer norm's output once everything written to the old channels has zero mean.
    """
    was, width = old.shape.width, shape.width
    if width < was or len(shape.dilations) < len(old.shape.dilations):
        raise BridgeError(
            f"These weights are {was} wide and can only grow. Use --width {was} or more."
        )
    new, scale = Network(shape), math.sqrt(was / width)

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
