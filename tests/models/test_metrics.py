import json

import mido
import numpy as np
import pytest

from pianobridge_models.cli import main
from pianobridge_models.metrics import Tally
from pianobridge_models.notes import read_midi
from tests.models.conftest import write_pair


def test_the_pedal_lengthens_a_note_until_it_lifts_or_the_key_is_struck_again(tmp_path):
    def at(tenths, kind, **fields):
        return mido.Message(kind, time=96 * tenths, **fields)

    track = [
        at(0, "note_on", note=60, velocity=50), at(1, "control_change", control=64, value=70),
        at(1, "note_off", note=60), at(1, "note_on", note=60, velocity=90),
        at(1, "note_on", note=60, velocity=0), at(3, "control_change", control=64, value=63),
        at(1, "note_on", note=62, velocity=9), at(1, "note_off", note=62),
    ]  # fmt: skip
    mido.MidiFile(tracks=[mido.MidiTrack(track)]).save(tmp_path / "a.mid")
    expected = [[0, 0.2, 0.3, 60, 50], [0.3, 0.4, 0.7, 60, 90], [0.8, 0.9, 0.9, 62, 9]]
    assert read_midi(tmp_path / "a.mid").notes == pytest.approx(np.array(expected))


def test_a_wrong_key_is_one_substitution_and_not_a_deletion_and_an_insertion():
    truth = np.array([[t, t + 0.5, t + 0.5, 60, 64] for t in (1, 2, 3, 4, 5)], float)
    heard = [(1, 60), (2, 62), (3.5, 60), (5, 60)]
    tally = Tally()
    tally.add(truth, np.array([[t, t + 0.5, t + 0.5, key, 64, t] for t, key in heard]))
    rates = ("deletions", "insertions", "substitutions", "error_rate")
    assert [tally.figures()[name] for name in rates] == [40, 20, 20, 80]


def test_the_figures_on_a_case_small_enough_for_paper():
    truth = np.array(
        [[1, 2, 2, 60, 30], [2, 3, 3, 62, 60], [3, 4, 4, 64, 90], [4, 5, 5, 65, 60]], float
    )
    heard = np.array([
        [1.0, 2.0, 2.0, 60, 30, 1.02],
        [2.0, 2.5, 2.5, 62, 60, 2.03],  # ends early
        [3.0, 4.0, 4.0, 64, 90, 3.07],  # leaves late
        [4.1, 5.0, 5.0, 65, 60, 4.12],  # mistimed
    ])  # fmt: skip
    tally = Tally()
    tally.add(truth, heard)
    expected = {
        "f1": 75,
        "on_time_f1": 50,
        "end_f1": 50,
        "velocity_f1": 75,
        "frame_f1": 200 * 340 / 740,
        "delay_median_ms": 30,
    }
    assert {name: tally.figures()[name] for name in expected} == pytest.approx(expected)


def test_evaluate_scores_a_folder_in_both_modes(tmp_path, capsys):
    write_pair(tmp_path / "set/tune.flac")
    assert main(["evaluate", "set", "--json"]) == 0
    live, studio = json.loads(capsys.readouterr().out)
    assert live["f1"] == studio["f1"] == live["on_time_f1"] == 100
    assert live["delay_median_ms"] < 25 and studio["delay_median_ms"] == pytest.approx(104, abs=8)
    assert main(["evaluate", "set", "--errors"]) == 0
    assert "velocity 80 to 127" in capsys.readouterr().out
    assert main(["evaluate", "nowhere"]) == 1
    assert "nothing to score" in capsys.readouterr().err
