"""The paper's networks as users run them, and their decoders on rolls small enough to check."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest

from pianobridge import BridgeError, Model, NoteOff, Transcriber
from pianobridge.daemon.hearing import Hearing
from pianobridge.settings import Settings
from pianobridge.windowed.decoder import RollDecoder
from pianobridge.windowed.listener import Rolls
from pianobridge.windowed.settings import WindowSettings
from pianobridge_models.metrics import heard_notes, matches
from pianobridge_models.notes import read_midi
from tests.rig.daemon import cli, saved_take, until
from tests.rig.music import SCORES, TUNE, assert_balanced, audio, struck, transcribe

PAPER = Path(__file__).parents[2] / "paper"
VELOCITIES, FRAMES = PAPER / "onsets-velocities.onnx", PAPER / "onsets-frames.onnx"


def found(notes, score):
    """Indices of the score's notes among `notes`. These networks also add the odd octave."""
    truth = SCORES[score].notes
    pairs = matches(truth, notes, notes[:, 0], 0.04)
    assert len(pairs) == len(truth) >= 0.8 * len(notes)
    return pairs[:, 1]


def decoded(settings, cut, **columns):
    """Middle C's columns, given to the decoder in two parts."""
    rolls = {name: np.zeros((30, 88), np.float32) for name in columns}
    for name, column in columns.items():
        rolls[name][10 : 10 + len(column), 39] = column
    decoder, events = RollDecoder(settings), []
    for part in (slice(0, cut), slice(cut, 30)):
        events += decoder.step(
            Rolls(part.start, {name: roll[part] for name, roll in rolls.items()})
        )
    events += decoder.finish(30 * settings.hop_seconds)
    assert_balanced(events)
    return events


@pytest.mark.parametrize("cut", [3, 11, 12, 17])
def test_a_peak_is_one_note_and_a_lone_spike_is_smoothed_away(cut):
    settings = WindowSettings(384, 50, 72, threshold=0.74, smoothing=1, shift=-0.01)
    onset = [1, 1, 1, 0, 0, 0, 0, 1]
    (note,) = struck(decoded(settings, cut, onset=onset, velocity=[0, 0.4]))
    assert (note.note, note.velocity, note.time) == (60, 51, pytest.approx(11 * 0.024 - 0.01))


@pytest.mark.parametrize("cut", [3, 11, 12, 17])
def test_only_an_onset_starts_a_note_and_regression_places_it_between_frames(cut):
    settings = WindowSettings(512, 30, 128, threshold=0.5)
    rolls = {"onset": [1, 1, 0, 0, 0.6], "frame": [0, 1, 1, 1, 1, 1, 1, 0, 0, 1, 1]}
    assert [e.time / 0.032 for e in decoded(settings, cut, **rolls)] == pytest.approx(
        [10, 14, 14, 17]
    )
    rolls["onset_nearness"] = np.maximum(0, 1 - np.abs(np.arange(4) - 1.3) / 2)
    rolls["offset_nearness"] = np.maximum(0, 1 - np.abs(np.arange(10) - 6.6) / 2)
    events = decoded(settings, cut, **rolls)
    assert (events[0].time / 0.032, events[-1].time / 0.032) == pytest.approx((11.3, 16.6))


def test_any_rolls_give_one_note_off_for_each_note_on():
    names = ("onset", "frame", "onset_nearness", "offset_nearness")
    rolls = dict(zip(names, np.random.default_rng(0).random((4, 200, 88)) ** 2, strict=True))
    decoder = RollDecoder(WindowSettings(512, 30, 128, threshold=0.5))
    events = decoder.step(Rolls(0, rolls)) + decoder.finish(6.4)
    assert len(events) > 1000
    assert_balanced(events)


@pytest.mark.parametrize("path", [VELOCITIES, FRAMES], ids=lambda path: path.stem)
def test_transcribe_takes_either_network(path, tune_file):
    assert (
        cli("transcribe", tune_file, "--model", path, "-o", "a.mid", "-o", "a.npz").returncode == 0
    )
    assert len(found(read_midi(Path("a.mid")).notes, "tune")) == 10
    frames = np.load("a.npz")
    assert frames["times"][frames["onset"][:, TUNE[1] - 21].argmax()] == pytest.approx(
        SCORES["tune"].notes[1, 0], abs=0.06
    )


def test_windows_lose_no_note_at_a_seam_or_an_end_and_no_note_is_due_before_it_is_known():
    model, score = Model(VELOCITIES), SCORES["long tune"].notes
    first, last = (round(48000 * seconds) for seconds in (score[0, 0] - 0.01, score[-1, 0] + 0.25))
    sound, transcriber, events = audio("long tune")[first:last], Transcriber(48000, model=model), []
    for start in range(0, len(sound), 480):
        new = transcriber.process(sound[start : start + 480])
        assert all(event.sent >= start / 48000 for event in new)
        events += new
    assert len(events) > 30
    events += transcriber.finish()
    assert events == transcribe(sound, model=model)
    notes = heard_notes(events)
    notes[:, 0] += first / 48000
    assert len(found(notes, "long tune")) == 30
    assert_balanced(events)


def test_lost_audio_and_changed_settings_strand_no_note_and_keep_the_clock():
    hearing, sound = Hearing(Model(VELOCITIES), Settings()), audio("tune")
    hearing.hear(sound[:60000], 0, 48000)
    hearing.hear(sound[:94000], 480000, 48000)
    hearing.configure(Settings(tuning=441, midi_channel=3))
    hearing.hear(sound[94000:], 574000, 48000)
    hearing.finish()
    for events in hearing.collect():
        assert_balanced(events)
        later = heard_notes(events) - [10, 0, 0, 0, 0, 0]
        assert len(found(later[later[:, 0] > 0], "tune")) == 10
        assert max(e.time for e in events if isinstance(e, NoteOff) and e.time < 10) <= 1.26


def test_live_the_notes_come_at_the_delay_that_is_printed(bridged, piano, receiver):
    daemon = bridged("--model", VELOCITIES)
    piano.play(audio("tune"))
    until(lambda: TUNE[-1] in receiver.notes and not receiver.down)
    assert daemon.stop() == 0
    take = saved_take().notes
    assert sorted(receiver.notes) == sorted(take[:, 3]) and not receiver.down
    printed = float(daemon.said.split("Delay: ")[1].split()[0])
    assert printed > 1700 and "constant" in daemon.said
    arrived = np.array(
        [((at - piano.began) / 48000, 0, 0, m[1]) for at, m in receiver.timed if m[2]]
    )
    arrived[:, 0] -= printed / 1000
    assert len(found(arrived, "tune")) == 10


def test_a_file_with_impossible_settings_is_refused():
    graph = onnx.load(VELOCITIES)
    stored = next(item for item in graph.metadata_props if item.key == "pianobridge")
    stored.value = json.dumps(json.loads(stored.value) | {"hop": 0})
    onnx.save(graph, "damaged.onnx")
    with pytest.raises(BridgeError, match="damaged"):
        Model("damaged.onnx")
