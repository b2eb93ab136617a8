"""The key of a piece, and how its notes are spelt."""

import numpy as np
from music21 import key, note, pitch, stream

from pianobridge.levels.notes import Note


def key_of(notes: list[Note]) -> key.Key:
    weights = np.bincount(
        [n.on.note % 12 for n in notes], [min(1, n.end - n.on.time) for n in notes], 12
    )
    profile = stream.Part()
    for number, weight in enumerate(weights):
        profile.append(note.Note(60 + number, quarterLength=round(64 * weight / weights.max())))
    return profile.analyze("key.bellman")


def spelt(number: int, tonality: key.Key) -> pitch.Pitch:
    """The name that lies nearest to the key on the line of fifths. Minor keys lean sharp."""
    centre = tonality.sharps + (3.1 if tonality.mode == "minor" else 2.4)
    fifths = min(
        (7 * number % 12 + 12 * turn for turn in (-2, -1, 0, 1)), key=lambda f: abs(f - centre)
    )
    sharps, letter = divmod(fifths + 1, 7)
    name = "FCGDAEB"[letter] + "#" * sharps + "-" * -sharps
    return pitch.Pitch(name, octave=(number - sharps) // 12 - 1)
