"""Float weights on disk: safetensors, with the network's name and shape inside."""

import json
from dataclasses import asdict
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from pianobridge.errors import BridgeError
from pianobridge.files import replacing
from pianobridge.heads import SOUNDED, SOUNDING
from pianobridge_models.network import Shape
from pianobridge_models.systems.base import System
from pianobridge_models.systems.causal import Causal
from pianobridge_models.systems.onsets_frames import OnsetsFrames
from pianobridge_models.systems.onsets_velocities import OnsetsVelocities

FORMAT = 2  # names its network. The causal one is written as format 1, which older releases open.
SHIPPED = Path(__file__).with_name("shipped.safetensors")
PROTOTYPE = Shape(width=48, dilations=(1, 2, 4, 8, 16, 32, 64, 1, 2, 4), hindsight=2)
SYSTEMS: dict[str, type[System]] = {
    system.NAME: system for system in (Causal, OnsetsVelocities, OnsetsFrames)
}


def save_weights(network: System, path: Path) -> None:
    about = {"format": 1, "shape": asdict(network.shape), "budget": network.budget}
    if not isinstance(network, Causal):
        about |= {"format": FORMAT, "network": network.NAME}
    state = {name: value.contiguous() for name, value in network.state_dict().items()}
    with replacing(path) as file:
        file.write(save(state, {"pianobridge": json.dumps(about)}))


def load_weights(path: Path) -> System:
    """Our own files, and the prototype's, which has no shape inside and no SOUNDED output."""
    path = SHIPPED if str(path) == "shipped" else path
    try:
        with safe_open(path, "pt") as file:
            state = {name: file.get_tensor(name) for name in list(file.keys())}
            about = json.loads((file.metadata() or {}).get("pianobridge", "{}"))
        if about.get("format", FORMAT) > FORMAT:
            raise BridgeError(f"{path} was made by a newer pianobridge. Upgrade to use it.")
        if not about:
            about = {"shape": asdict(PROTOTYPE)}
            for name in ("head.weight", "head.bias"):
                state[name][SOUNDED] = state[name][SOUNDING]
        network = SYSTEMS[about.get("network", Causal.NAME)].of_shape(about["shape"])
        network.load_state_dict(state)
        network.budget.update(about.get("budget", {}))
    except (OSError, SafetensorError, KeyError, RuntimeError) as error:
        raise BridgeError(
            f"Cannot load weights from {path}: {str(error).splitlines()[0]} "
            "Give a weights.safetensors written by `pianobridge-models train`."
        ) from error
    return network
