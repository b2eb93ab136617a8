"""The causal network as one streaming step in ONNX."""

from collections.abc import Iterator

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from pianobridge.assets import DEMO_CLIP
from pianobridge.heads import AGES, KEYS
from pianobridge.leveller import Leveller
from pianobridge.model import ModelSettings
from pianobridge.spectra import BINS, CONTEXT, HOP, RATE, SPECTRA, Spectra
from pianobridge_models.data import bleed, room
from pianobridge_models.data.timing import SAMPLES
from pianobridge_models.exporting.graph import traced, with_settings
from pianobridge_models.exporting.quantise import Feed, quantised
from pianobridge_models.growing import grown
from pianobridge_models.network import SEMITONES, Network, semitone_grid
from pianobridge_models.sound import read_mono


def lengthless(x: Tensor) -> Tensor:
    if torch.onnx.is_in_onnx_export():
        return torch.onnx.ops.symbolic("LpNormalization", [x], dtype=x.dtype, shape=x.shape)
    return nn.functional.normalize(x, dim=-1)


@torch.no_grad()
def unit_length(network: Network) -> Network:
    """The same function, with `lengthless` in place of the layer norm, which is slower."""
    network = grown(network, network.shape)  # that centres all that is added to the channels
    for layer in (network.head, *(block.up for block, _ in network.layers())):
        layer.weight *= network.shape.width**0.5
    return network


class Step(nn.Module):
    """One frame. The caller keeps each block's past inputs, so the graph copies no history."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network = unit_length(network)
        self.mixings = [block.mixing().detach() for block, _ in network.layers()]

    def forward(self, spectra: Tensor, *pasts: Tensor) -> tuple[Tensor, ...]:
        presents = [semitone_grid(spectra)]
        x = self.network.stem(presents[0], pasts[0])
        for (block, _), mixing, past in zip(
            self.network.layers(), self.mixings, pasts[1:], strict=True
        ):
            presents.append(lengthless(x))
            x = x + block(presents[-1], past, mixing)
        logits = self.network.head(lengthless(x))
        return logits[:, : AGES + 1].softmax(-1), logits, *presents


def calibration_audio() -> np.ndarray:
    """Silence, then the demo clip as it is and in several rooms, with other sounds beside it."""
    rng, piano = np.random.default_rng(0), read_mono(DEMO_CLIP)
    parts = [np.zeros(RATE // 4), 0.01 * piano[:SAMPLES], piano]
    for other in (bleed.singing, bleed.drums) * 3:
        dense = sum(np.resize(np.roll(piano, rng.integers(len(piano))), SAMPLES) for _ in range(2))
        sound = other(rng, SAMPLES)
        parts.append(
            room.captured(rng, dense + 0.2 * sound / room.rms(sound) * room.rms(piano), [], 0.2)
        )
    return np.concatenate(parts).astype(np.float32)


@torch.no_grad()
def calibration_feeds(
    step: Step, delays: tuple[int, ...], zeros: list[Tensor], names: list[str]
) -> Iterator[Feed]:
    spectra, leveller = Spectra(), Leveller()
    history = [[zero] * delay for zero, delay in zip(zeros, delays, strict=True)]
    frames = np.lib.stride_tricks.sliding_window_view(calibration_audio(), CONTEXT)[::HOP]
    for number, frame in enumerate(frames):
        now = torch.tensor(spectra.step(frame * 10 ** (leveller.step(frame) / 20)))
        inputs = [now, *(past.pop(0) for past in history)]
        for past, present in zip(history, step(*inputs)[2:], strict=True):
            past.append(present)
        if number % 13 == 0:
            yield {name: value.numpy() for name, value in zip(names, inputs, strict=True)}


def step_model(network: Network, int8: bool) -> onnx.ModelProto:
    step, delays = Step(network).eval(), (1, *network.shape.dilations)
    zeros = [torch.zeros(SEMITONES, 3 * SPECTRA)]
    zeros += [torch.zeros(KEYS, network.shape.width) for _ in network.blocks]
    states = {f"past_{i}": f"present_{i}" for i in range(len(delays))}
    inputs = ["spectra", *states]
    model = traced(
        step,
        (torch.zeros(SPECTRA, BINS), *zeros),
        input_names=inputs,
        output_names=["ages", "logits", *states.values()],
    )
    if int8:
        del states["past_0"]  # its difference from the present needs more than 8 bits
        model = quantised(model, calibration_feeds(step, delays, zeros, inputs), states)
    return with_settings(model, ModelSettings(delays=delays, hindsight=network.shape.hindsight))
