import json
import subprocess
from dataclasses import replace

import numpy as np
import onnx
import pytest
import soundfile
import torch
from safetensors.torch import load_file, save_file

from pianobridge import Model, assets
from pianobridge.leveller import Leveller
from pianobridge.spectra import CONTEXT, HOP, NOTCH_LAG, Spectra
from pianobridge_models.cli import main
from pianobridge_models.features import clip_spectra
from pianobridge_models.growing import grown
from pianobridge_models.weights import SHIPPED, load_weights
from tests.rig.daemon import COMMAND
from tests.rig.music import TUNE, audio, transcribe


@pytest.fixture(scope="module")
def spectra():
    """[frames, SPECTRA, BINS], hop by hop in numpy; and the same from torch."""
    samples = np.pad(audio("tune", 16000), (CONTEXT, 0))[: CONTEXT + (383 + NOTCH_LAG) * HOP]
    frames, leveller, stream = (
        np.lib.stride_tricks.sliding_window_view(samples, CONTEXT)[::HOP],
        Leveller(),
        Spectra(),
    )
    gains = np.float32([leveller.step(frame) for frame in frames])
    live = np.stack(
        [stream.step(f * 10 ** (g / 20)).copy() for f, g in zip(frames, gains, strict=True)]
    )
    return torch.tensor(live[NOTCH_LAG:]), clip_spectra(
        torch.tensor(samples)[None], torch.tensor(gains[NOTCH_LAG:])[None]
    )[0]


def test_training_and_listening_see_the_same_spectra(spectra):
    assert (spectra[0] - spectra[1]).abs().max() < 0.05


@torch.no_grad()
def test_the_network_is_causal_and_neither_a_stride_nor_growing_changes_it(spectra):
    network, frames = load_weights(SHIPPED), spectra[0][None, :160]
    out = network(frames)
    assert torch.allclose(network(frames[:, :100]), out[:, :, :100], atol=1e-3)
    assert torch.allclose(network(frames, stride=4), out[:, :, 3::4], atol=1e-3)
    assert torch.allclose(grown(network, replace(network.shape, width=96))(frames), out, atol=1e-2)


def streamed_ages(model, frames):
    now = np.zeros(frames.shape[1:], np.float32)
    stream, ages = model.stream(now), []
    for now[:] in frames.numpy():
        stream.step()
        ages.append(stream.ages.copy())
    return np.stack(ages, 1)


@torch.no_grad()
def test_the_exported_and_the_shipped_model_say_what_the_weights_say(spectra, capsys):
    frames = torch.cat([spectra[0][:1].expand(150, -1, -1), spectra[0][:200]])
    expected = load_weights(SHIPPED)(frames[None])[:, 0, 150:, :17].softmax(-1).numpy()
    assert main(["export", "shipped", "--float", "-o", "float.onnx"]) == 0
    assert np.abs(streamed_ages(Model("float.onnx"), frames[150:]) - expected).max() < 1e-3
    assert np.abs(streamed_ages(Model(), frames[150:]) - expected).max() < 0.15
    assert main(["export", "shipped", "-o", "float.onnx"]) == main(["export", "float.onnx"]) == 1
    errors = capsys.readouterr().err
    assert "--force" in errors and "Cannot load weights" in errors


def test_the_shipped_weights_cannot_saturate_16_bit_sums():
    constants = map(onnx.numpy_helper.to_array, onnx.load(assets.MODEL).graph.initializer)
    weights = np.concatenate([c.ravel() for c in constants if c.dtype == np.int8]).astype(int)
    assert len(weights) > 500_000 and 2 * 255 * np.abs(weights).max() < 2**15


@pytest.mark.slow
def test_a_processor_with_avx2_but_no_vnni_hears_the_same():
    soundfile.write("short.wav", audio("tune")[19200:57600], 48000)

    def events(*prefix):
        command = [*prefix, *COMMAND, "transcribe", "short.wav", "--events", "-"]
        lines = subprocess.run(
            command, capture_output=True, text=True, check=True
        ).stdout.splitlines()
        return np.array(
            [
                (e["note"], e["velocity"] / 1000, e["time"])
                for e in map(json.loads, lines)
                if e["type"] == "note_on"
            ]
        )

    old = events("qemu-x86_64", "-cpu", "Haswell")
    assert old[:, 0].tolist() == TUNE[:3]
    assert old == pytest.approx(events(), abs=0.0021)


def test_format_1_files_open_with_nothing_but_what_that_format_requires():
    shape = {
        "width": 80,
        "dilations": [1, 2, 4, 8, 16, 32, 64, 4, 8, 4],
        "local": 32,
        "hindsight": 12,
    }
    save_file(
        load_file(SHIPPED), "weights", {"pianobridge": json.dumps({"format": 1, "shape": shape})}
    )
    assert torch.equal(load_weights("weights").head.weight, load_weights(SHIPPED).head.weight)
    graph, settings = onnx.load(assets.MODEL), {"delays": [1, *shape["dilations"]], "hindsight": 12}
    onnx.helper.set_model_props(graph, {"pianobridge": json.dumps(settings | {"format": 1})})
    onnx.save(graph, "model.onnx")
    assert transcribe(audio("tune"), model="model.onnx") == transcribe(audio("tune"))
