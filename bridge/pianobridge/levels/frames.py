"""What the network thought of each key in each frame, before any note was decided."""

import io

import numpy as np

from pianobridge import heads
from pianobridge.events import Event
from pianobridge.levels.notes import Note
from pianobridge.listener import Frame
from pianobridge.model import ModelSettings
from pianobridge.spectra import HOP_SECONDS
from pianobridge.windowed.listener import Rolls
from pianobridge.windowed.settings import WindowSettings

ONSET_AGE = 6  # hops after which the causal network is asked about a strike
Arrays = dict[str, np.ndarray]


class Activations:
    """Stands among the decoders, and only watches."""

    def __init__(self, settings: ModelSettings | WindowSettings) -> None:
        self._settings = settings
        self._rows: dict[str, list[np.ndarray]] = {}
        self.arrays: Arrays = {}

    def step(self, heard: Frame | Rolls) -> list[Event]:
        if isinstance(heard, Rolls):
            rolls = {name: roll[max(0, -heard.first) :] for name, roll in heard.rolls.items()}
        else:
            chances = 0.5 + 0.5 * np.tanh(heard.logits[None] / 2)
            rolls = {
                "onset": heard.ages[None, :, ONSET_AGE - 1 : ONSET_AGE + 2].sum(2),
                "frame": chances[..., heads.SOUNDED],
                "velocity": chances[..., heads.VELOCITY],
            }
        for name, roll in rolls.items():
            self._rows.setdefault(name, []).append(roll.astype(np.float16))
        return []

    def finish(self, seconds: float) -> list[Event]:
        rolls = {name: np.concatenate(self._rows.pop(name)) for name in list(self._rows)}
        if isinstance(self._settings, WindowSettings):
            self.arrays = with_axes(rolls, self._settings.hop_seconds)
            return []
        for name, roll in rolls.items():  # from when it was said to what it was said about
            late = (self._settings.hindsight if name == "frame" else ONSET_AGE) - 1
            rolls[name] = np.pad(roll, ((0, late), (0, 0)))[late:]
        self.arrays = with_axes(rolls, HOP_SECONDS)
        return []


def with_axes(rolls: Arrays, hop_seconds: float) -> Arrays:
    rolls = {"onset": np.zeros((0, heads.KEYS), np.float16)} | rolls
    pitches = heads.LOWEST_NOTE + np.arange(heads.KEYS)
    return rolls | {"times": np.arange(len(rolls["onset"])) * hop_seconds, "pitches": pitches}


def from_notes(notes: list[Note]) -> Arrays:
    """For a take that has no audio."""
    frames = round(max((note.end for note in notes), default=0) / HOP_SECONDS) + 1
    onset, frame, velocity = np.zeros((3, frames, heads.KEYS), np.float16)
    for note in notes:
        if 0 <= (key := note.on.note - heads.LOWEST_NOTE) < heads.KEYS:
            first = round(note.on.time / HOP_SECONDS)
            onset[first, key], velocity[first, key] = 1, note.on.velocity / 127
            frame[first : round(note.end / HOP_SECONDS), key] = 1
    return with_axes({"onset": onset, "frame": frame, "velocity": velocity}, HOP_SECONDS)


def archive(arrays: Arrays) -> bytes:
    file = io.BytesIO()
    np.savez_compressed(file, allow_pickle=False, **arrays)
    return file.getvalue()
