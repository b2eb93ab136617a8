"""Sampled pianos (SFZ, SoundFont, or a folder of notes) as samples that all start alike."""

import re
from pathlib import Path

import numpy as np

from pianobridge.audio_file import audio_files
from pianobridge.pitch import NOTE_NAME, note_number
from pianobridge.spectra import RATE
from pianobridge_models.data.corpus import ATTACK
from pianobridge_models.notes import Performance
from pianobridge_models.prepare.sfz import struck_notes
from pianobridge_models.prepare.writer import Sample
from pianobridge_models.sound import read_mono, synthesised

SECONDS = 4
DYNAMICS = {"ppp": 16, "pp": 32, "p": 48, "mp": 60, "mf": 76, "f": 96, "ff": 112, "fff": 124}


def trimmed(audio: np.ndarray) -> np.ndarray:
    strike = int(np.argmax(np.abs(audio) > 0.05 * np.abs(audio).max()))
    audio = np.pad(audio, (ATTACK, 0))[strike : strike + SECONDS * RATE]
    return 0.9 * audio / np.abs(audio).max()


def named_notes(folder: Path) -> list[tuple[int, int, Path]]:
    """From names such as C4.wav, F#2v8.ogg (layers 1 to 16), Piano.mf.Bb3.aiff or 060_100.wav."""
    found = []
    for file in audio_files(folder):
        words = re.split(r"[^a-z]+", file.stem.lower())
        velocity = next((DYNAMICS[word] for word in words if word in DYNAMICS and word != "f"), 76)
        if layer := re.search(r"v(\d+)$", file.stem):
            velocity = int(layer[1]) * 8 - 4 if int(layer[1]) <= 16 else int(layer[1])
        if name := re.search(rf"(?<![A-Za-z]){NOTE_NAME}(?!\d)", file.stem):
            found.append((note_number(name[0]), velocity, file))
        elif numbers := re.fullmatch(r"(\d+)(?:\D(\d+))?", file.stem):
            found.append((int(numbers[1]), int(numbers[2] or velocity), file))
    return found


def played_one_by_one(
    font: Path, keys: list[tuple[int, int]], seconds: int, channel: int = 0
) -> list[Sample]:
    slot = seconds + 1
    rows = [(i * slot + 0.1, i * slot + 0.1 + seconds, 0, *key) for i, key in enumerate(keys)]
    audio = synthesised(Performance(np.array(rows)), font, channel=channel)
    return [Sample(*key, audio[i * slot * RATE :][: slot * RATE]) for i, key in enumerate(keys)]


def read_piano(path: Path) -> list[Sample]:
    if path.is_dir() or path.suffix.lower() == ".sfz":
        notes = named_notes(path) if path.is_dir() else struck_notes(path)
        samples = [Sample(pitch, velocity, read_mono(file)) for pitch, velocity, file in notes]
    else:
        keys = [(pitch, velocity) for pitch in range(21, 109, 2) for velocity in (36, 76, 116)]
        samples = played_one_by_one(path, keys, SECONDS)
    return [
        Sample(s.pitch, s.velocity, trimmed(s.audio))
        for s in samples
        if np.abs(s.audio).max() > 1e-5
    ]
