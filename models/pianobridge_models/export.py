"""Weights to a model file."""

import json
from pathlib import Path

from pianobridge.errors import BridgeError
from pianobridge.files import replacing
from pianobridge.model import ABOUT_KEY
from pianobridge_models.exporting.step import step_model
from pianobridge_models.exporting.window import window_model
from pianobridge_models.systems.causal import Causal
from pianobridge_models.systems.onsets_velocities import STAGES, OnsetsVelocities
from pianobridge_models.systems.windowed import Windowed
from pianobridge_models.weights import load_weights


def export(
    weights: Path, out: Path, int8: bool = True, force: bool = False, stages: int = STAGES
) -> None:
    if out.exists() and not force:
        raise BridgeError(
            f"{out} already exists. Add --force to overwrite it, or choose another -o."
        )
    network = load_weights(weights)
    if isinstance(network, OnsetsVelocities):
        del network.stages[stages:]
    elif stages != STAGES:
        raise BridgeError(
            f"{weights} is not Onsets & Velocities, so it has no stages. Leave out --stages."
        )
    assert isinstance(network, Causal | Windowed)
    model = (
        step_model(network, int8) if isinstance(network, Causal) else window_model(network, int8)
    )
    about = {"parameters": sum(p.numel() for p in network.parameters()), "budget": network.budget}
    model.metadata_props.add(key=ABOUT_KEY, value=json.dumps(about))
    with replacing(out) as file:
        file.write(model.SerializeToString())
