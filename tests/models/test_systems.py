"""The paper's two networks, as the paper describes them."""

from pathlib import Path

import numpy as np
import pytest
import torch

from pianobridge import Model
from pianobridge.windowed.mel import BANDS
from pianobridge_models.data.corpus import load_corpus
from pianobridge_models.data.splits import splits
from pianobridge_models.data.timing import LEAD_IN
from pianobridge_models.export import export
from pianobridge_models.recipe import Recipe
from pianobridge_models.systems.onsets_frames import OnsetsFrames, Shape
from pianobridge_models.systems.onsets_velocities import OnsetsVelocities
from pianobridge_models.systems.tuning import best_decoder
from pianobridge_models.weights import save_weights

NOTE = np.array([[2.3, 9, 9.2, 0, 127]])  # in frames, on the lowest key


def test_onsets_and_velocities_has_the_published_size_labels_and_masked_loss():
    network = OnsetsVelocities()
    assert sum(p.numel() for p in network.parameters()) == 3_127_168
    labels = OnsetsVelocities.labels(NOTE, (12, 88))["velocity"]
    assert labels[:, 0].tolist() == [0, 0, 1, 1, 1] + [0] * 7
    logits = {"onset": torch.zeros(3, 1, 12, 88), "velocity": torch.zeros(1, 12, 88)}
    onset, velocity = network.losses(logits, {"velocity": torch.tensor(labels[None])}, Recipe())
    assert onset == pytest.approx(3 * np.log(2) * (1 + 7 * 3 / labels.size))
    assert velocity == pytest.approx(10 * np.log(2) * 3 / labels.size)


def test_the_rate_warms_up_and_restarts_every_thousand_steps():
    network, recipe = OnsetsVelocities(), Recipe(steps=43_500, rate=0.008)
    rates = [network.rate_at(step, recipe) for step in (249, 500, 1000, 1499, 1500)]
    assert rates == pytest.approx([0.004, 0.008, 0.004, 0, 0.008], abs=1e-6)


def test_onsets_and_frames_has_the_published_labels_and_weights():
    labels = {name: roll[:, 0] for name, roll in OnsetsFrames.labels(NOTE, (12, 88)).items()}
    assert np.flatnonzero(labels["onset"]).tolist() == [2, 3]
    assert np.flatnonzero(labels["frame"]).tolist() == list(range(2, 10))
    assert labels["weight"][:9] == pytest.approx([1, 1, 5, 5, 5 / 2, 5 / 3, 5 / 4, 1, 1])
    assert labels["onset_nearness"][:6] == pytest.approx([0, 0.35, 0.85, 0.65, 0.15, 0])


def test_the_frame_stack_sends_no_gradient_into_the_onset_stack():
    network = OnsetsFrames(Shape())
    network(torch.randn(1, 8, BANDS))["frame"].sum().backward()
    for name, parameter in network.named_parameters():
        assert (parameter.grad is None) == name.startswith("onset"), name


def test_splits_fall_on_zero_crossings_between_notes_and_lose_nothing(tiny_corpus):
    (recording,) = load_corpus([tiny_corpus]).recordings
    notes = recording.performance.notes
    notes[:, 1:3] = notes[:, :1] + 0.1
    whole, pieces = recording.read(0, recording.samples), splits(recording, 32000)
    sounds = [piece.read(LEAD_IN, piece.samples - LEAD_IN) for piece in pieces]
    assert np.array_equal(np.concatenate(sounds), whole) and max(map(len, sounds)) <= 32000
    assert sum(len(piece.performance.notes) for piece in pieces) == len(notes)
    assert len(pieces) > 3
    for piece in pieces[1:]:
        assert whole[piece.first - 1] * whole[piece.first] <= 0
        own = piece.performance.notes[:, 0] + (piece.first - LEAD_IN) / 16000
        assert np.isin(own.round(4), notes[:, 0].round(4)).all()


def test_tuning_finds_the_threshold_and_shift_that_the_rolls_need():
    roll, truth = np.zeros((100, 88)), np.array([[0.48, 1, 1, 60, 64], [1.2, 2, 2, 60, 64]])
    roll[21:24, 39] = roll[51:54, 39] = 0.6
    roll[70:73, 39] = 0.45
    best = best_decoder(OnsetsVelocities.SETTINGS, [roll], [truth])
    assert 0.4 < best.threshold < 0.6 and best.shift == pytest.approx(-0.048)


@pytest.mark.slow
@pytest.mark.parametrize("name, stages", [("velocities", 3), ("velocities", 1), ("frames", 3)])
def test_a_model_file_computes_what_the_network_does_at_any_length(name, stages):
    torch.manual_seed(0)
    network = OnsetsVelocities() if name == "velocities" else OnsetsFrames(Shape(regression=True))
    mel = torch.randn(77, BANDS) * 10 - 40
    for _ in range(20):  # so that the batch norms pass the signal on
        network(mel[None])
    save_weights(network.eval(), Path("weights"))
    with torch.no_grad():
        expected = network.rolls(mel)
        if stages == 1:
            expected = {"onset": network(mel[None])["onset"][0, 0].sigmoid()}
    for int8, tolerance in ((False, 0.001), (True, 0.15)):
        export(Path("weights"), Path("a.onnx"), int8, force=True, stages=stages)
        rolls = Model("a.onnx").session(1).run(list(expected), {"mel": mel.numpy()})
        for roll, wanted in zip(rolls, expected.values(), strict=True):
            assert np.abs(roll - wanted.numpy()).mean() < tolerance * wanted.std()
