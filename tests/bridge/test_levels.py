"""Frames, notes, hands and scores, from recordings and from takes."""

import csv
import json
import os
import subprocess
from pathlib import Path

import mido
import numpy as np
import pytest
import soundfile
from matplotlib.image import imread
from music21 import converter

from benchmarks.hands import wrong_hands, wrong_split
from benchmarks.scores import HELD_OUT, read_score
from pianobridge import BridgeError, NoteOn
from pianobridge.levels.notes import Note
from pianobridge.levels.score import score
from pianobridge.takes.folder import all_takes
from pianobridge_models.notes import read_midi, sustained
from pianobridge_models.passages import UNSEEN_FONT
from pianobridge_models.sound import synthesised, write_midi
from tests.rig.daemon import cli, note_ons, refusal
from tests.rig.music import SCORES, TUNE

SONATA = "mozart/k545/movement1_exposition"


def written(name):
    return read_score(name, HELD_OUT[name])


def performance(piece):
    times = piece.played()
    ends = times + 0.9 * piece.lengths * 60 / piece.tempo
    return sustained(np.c_[times, ends, ends, piece.pitches, 70 + 0 * times], np.zeros((0, 2)))


def notes_of(rows):
    return [Note(NoteOn(key, 64, start, start), end) for start, end, key in sorted(rows)]


def engraved(page):
    """(quarter, key, staff) of each note that is struck."""
    return {
        (float(chord.offset), note.pitch.midi, staff)
        for staff, part in enumerate(page.parts)
        for chord in part.flatten().notes
        for note in (chord.notes if chord.isChord else [chord])
        if not note.tie or note.tie.type == "start"
    }


def musescore(source, target):
    subprocess.run(
        ["mscore3", "-o", target, source],
        env=os.environ | {"QT_QPA_PLATFORM": "offscreen", "HOME": os.getcwd()},
        check=True,
    )


def rows(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def test_one_pass_writes_the_same_notes_at_every_level(tune_file):
    names = ("a.mid", "a.CSV", "a.npz", "a.png", "a.musicxml")
    done = cli("transcribe", tune_file, *(f"--out={name}" for name in names), "--tempo", 120)
    assert done.stdout.splitlines() == [f"{name}: 10 notes" for name in names]
    table, notes = rows("a.CSV"), read_midi(Path("a.mid")).notes
    assert list(table[0]) == ["onset", "offset", "pitch", "name", "velocity", "channel", "hand"]
    numbers = [[float(r[c]) for c in ("onset", "offset", "pitch", "velocity")] for r in table]
    assert numbers == pytest.approx(notes[:, [0, 2, 3, 4]], abs=0.002)

    frames = np.load("a.npz")
    assert frames["onset"].shape == frames["frame"].shape == (len(frames["times"]), 88)
    for start, _, end, key, _ in SCORES["tune"].notes:
        (column,) = np.flatnonzero(frames["pitches"] == key)
        assert frames["times"][frames["onset"][:, column].argmax()] == pytest.approx(
            start, abs=0.02
        )
        ringing = frames["times"][frames["frame"][:, column] > 0.5]
        assert ringing[0] == pytest.approx(start, abs=0.03) and end - 0.05 < ringing[-1] < end + 0.2

    colours = imread("a.png")[..., :3]
    grey = np.ptp(colours, axis=2) < 0.02
    assert (grey & (colours[..., 0] < 0.8)).mean() > 0.05 and 0.003 < (~grey).mean() < 0.05
    found = sorted(engraved(converter.parse("a.musicxml")))
    assert [note[:2] for note in found] == [(n / 2, key) for n, key in enumerate(TUNE)]


@pytest.mark.parametrize("audio", ["--record-audio", "--no-record-audio"])
def test_a_take_exports_with_or_without_its_audio(audio, tune_file):
    raw = soundfile.read(tune_file, dtype="int16")[0].tobytes()
    cli("run", "--input", "-", "--no-port", "--split", "C4", audio, input=raw)
    (take,) = all_takes()
    kept = [path.read_bytes() for path in take.files]
    formats = [f"--format={name}" for name in ("csv", "npz", "png", "musicxml")]
    assert cli("takes", "export", take.name, *formats).stdout.count("10 notes") == 4
    assert [(int(r["pitch"]), r["channel"], r["hand"]) for r in rows(f"{take.name}.csv")] == [
        (key, *(("2", "left") if key < 60 else ("1", "right"))) for key in TUNE
    ]
    onset = np.load(f"{take.name}.npz")["onset"]
    assert set(np.flatnonzero(onset.max(0) > 0.5) + 21) == set(TUNE)
    assert (len(np.unique(onset)) > 2) == (audio == "--record-audio")
    assert "input itself" in refusal("transcribe", take.files[0], "--force")
    assert "nothing was exported" in refusal("takes", "export", "yesterday")
    assert kept == [path.read_bytes() for path in take.files]


def test_hands_make_a_third_fewer_errors_than_a_split_at_middle_c():
    pieces = [written(name) for name in list(HELD_OUT)[:4]]
    assert sum(map(wrong_hands, pieces)) < 2 / 3 * sum(map(wrong_split, pieces))


def test_hands_go_to_two_channels_live_and_no_note_is_later_for_it():
    piece = written(SONATA)
    sound = synthesised(performance(piece), UNSEEN_FONT, 16000)[: 16000 * 12]
    live = ("run", "--input", "-", "--raw-rate", 16000, "--raw-format", "f32", "--no-port")
    plain, parted = (
        note_ons(cli(*live, "--events", "-", flag, input=sound.tobytes()).stdout)
        for flag in ("--no-hands", "--hands")
    )
    channels = np.array([note.pop("channel", 1) for note in parted])
    assert parted == plain
    keys = np.array([note["note"] for note in parted])
    assert set(channels[keys > 72]) == {1} and set(channels[keys < 63]) == {2}


def test_a_steadily_played_sonata_is_written_as_it_was_composed():
    piece = written(SONATA)
    soundfile.write("K 545 & <b>.wav", synthesised(performance(piece), UNSEEN_FONT, 16000), 16000)
    cli("transcribe", "K 545 & <b>.wav", "-o", "score.musicxml", "--tempo", piece.tempo)
    page = converter.parse("score.musicxml")
    truth = set(zip(piece.quarters, piece.pitches, piece.left, strict=True))
    assert len(truth & engraved(page)) > 0.9 * len(truth)
    assert (
        page.metadata.bestTitle == "K 545 & <b>"
        and "<staves>2" in Path("score.musicxml").read_text()
    )


def test_tempo_meter_upbeat_key_and_spelling_are_estimated():
    melody = [67, 68, 71, 72, 75, 74] * 6  # in C minor
    played = [(0, 0.5, 67)] + [(0.6 * n, 0.6 * n + 0.5, key) for n, key in enumerate(melody, 1)]
    played += [(0.6 + 1.8 * bar, 2.3 + 1.8 * bar, (36, 48, 43, 36)[bar % 4]) for bar in range(12)]
    page = converter.parse(score(notes_of(played), "", None, None).decode()).flatten()
    assert page["TimeSignature"][0].ratioString == "3/4"
    assert page["MetronomeMark"][0].number == 100
    assert page["KeySignature"][0].sharps == -3
    assert {pitch.name for pitch in page.pitches} == {"G", "A-", "B", "C", "E-", "D"}
    assert page.notes[0].offset == 2


@pytest.mark.parametrize("meter", [None, (6, 8), (2, 2), (5, 8)])
@pytest.mark.parametrize("count", [1, 120])
def test_any_playing_gives_full_bars_and_keeps_every_key(meter, count):
    rng = np.random.default_rng(count)
    starts, keys = rng.uniform(0, 20, count), rng.permutation(128)[:count].tolist()
    notes = notes_of(zip(starts, starts + rng.exponential(0.4, count) + 0.001, keys, strict=True))
    page = converter.parse(score(notes, "", None, meter).decode())
    assert sorted(key for _, key, _ in engraved(page)) == sorted(keys)
    assert len({bar.duration.quarterLength for bar in page["Measure"]}) == 1


def test_what_cannot_be_written_is_explained_and_the_rest_still_is():
    soundfile.write("silence.wav", np.zeros(8000), 16000)
    formats = [f"--format={name}" for name in ("musicxml", "csv", "npz", "png")]
    assert "No notes" in refusal("transcribe", "silence.wav", *formats)
    assert {path.suffix for path in Path().glob("silence.*")} == {".wav", ".csv", ".npz", ".png"}
    assert ".musicxml" in refusal("transcribe", "silence.wav", "-o", "score.pdf")
    assert "6/8" in refusal("transcribe", "silence.wav", "--meter", "4/3")
    Path("text.mid").write_text("not MIDI")
    assert "as MIDI" in refusal("transcribe", "text.mid", "-o", "a.csv")
    with pytest.raises(BridgeError, match="Cut the recording"):
        score(notes_of([(0, 1, 60), (9000, 9001, 60)]), "", None, None)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["joplin/maple_leaf_rag", "schumann_clara/opus17/movement3"])
def test_musescore_opens_the_score_and_plays_the_same_notes(name):
    piece = written(name)
    write_midi(performance(piece), Path("played.mid"))
    cli(
        "transcribe",
        "played.mid",
        "-o",
        "a.musicxml",
        "--tempo",
        piece.tempo,
        "--meter",
        piece.meter,
    )
    musescore("a.musicxml", "back.mid")
    back, found = mido.MidiFile("back.mid"), set()
    for track in back.tracks:
        quarters = np.cumsum([message.time for message in track]) / back.ticks_per_beat
        found |= {
            (round(quarter, 2), message.note)
            for quarter, message in zip(quarters, track, strict=True)
            if message.type == "note_on" and message.velocity
        }
    assert len(found & set(zip(piece.quarters.round(2), piece.pitches, strict=True))) > 0.95 * len(
        piece.pitches
    )


@pytest.mark.slow
@pytest.mark.parametrize("meter", [(4, 4), (6, 8), (2, 2)])
def test_musescore_finds_no_fault_in_the_bars_of_the_wildest_playing(meter):
    rng = np.random.default_rng(0)
    starts = rng.uniform(0, 100, 900)
    played = zip(
        starts,
        starts + rng.exponential(0.2, 900) + 0.01,
        rng.integers(30, 100, 900).tolist(),
        strict=True,
    )
    Path("a.musicxml").write_bytes(score(notes_of(played), "", 60, meter))
    musescore("a.musicxml", "check.mlog")
    assert json.loads(Path("check.mlog").read_text()) == {"result": 0}
