"""The one annotation that every data set and every figure uses.

Notes are rows of (strike s, key release s, damper fall s, MIDI pitch, velocity), and the pedal is
rows of (down s, up s). The sustain pedal lengthens a note until pedal-up or the key's next strike.
"""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from pianobridge.heads import KEYS, LOWEST_NOTE
from pianobridge.midi.reading import DRUM_CHANNEL, read_messages

ON, UP, OFF, PITCH, VEL = range(5)


@dataclass(frozen=True)
class Performance:
    notes: np.ndarray = field(default_factory=lambda: np.zeros((0, 5)))
    pedal: np.ndarray = field(default_factory=lambda: np.zeros((0, 2)))

    def moved(self, zero: float = 0.0, speed: float = 1.0, semitones: int = 0) -> "Performance":
        """Counted from `zero` and played `speed` times as fast, on the keys that exist."""
        notes = self.notes.astype(float)
        notes[:, :PITCH] = (notes[:, :PITCH] - zero) / speed
        notes[:, PITCH] += semitones
        on_keyboard = (notes[:, PITCH] >= LOWEST_NOTE) & (notes[:, PITCH] < LOWEST_NOTE + KEYS)
        return Performance(notes[on_keyboard], (self.pedal - zero) / speed)


def sustained(notes: np.ndarray, pedal: np.ndarray) -> Performance:
    """Works out when each damper falls. The notes come back in order of strike."""
    notes = notes[np.lexsort((notes[:, ON], notes[:, PITCH]))]
    notes[:, OFF] = notes[:, UP]
    for down, up in pedal:
        notes[(notes[:, UP] >= down) & (notes[:, UP] < up), OFF] = up
    again = np.flatnonzero(notes[1:, PITCH] == notes[:-1, PITCH])
    for end in (UP, OFF):
        notes[again, end] = np.minimum(notes[again, end], notes[again + 1, ON])
    notes = notes[notes[:, OFF] > notes[:, ON]]
    return Performance(notes[np.argsort(notes[:, ON], kind="stable")], pedal)


def read_midi(path: Path) -> Performance:
    rows: list[list[float]] = []
    held: dict[tuple[int, int], list[float]] = {}
    pedal_times: list[float] = []
    now = 0.0
    for message in read_messages(path):
        now += message.time
        if message.type in ("note_on", "note_off") and message.channel != DRUM_CHANNEL:
            if row := held.pop((message.channel, message.note), None):
                row[UP] = now
            if message.type == "note_on" and message.velocity:
                rows.append([now, np.inf, 0, message.note, message.velocity])
                held[message.channel, message.note] = rows[-1]
        elif message.is_cc(64) and (message.value >= 64) != len(pedal_times) % 2:
            pedal_times.append(now)
    notes = np.array(rows).reshape(-1, 5)
    notes[:, UP] = np.minimum(notes[:, UP], now)
    notes[:, UP] = np.maximum(notes[:, UP], notes[:, ON] + 1e-3)
    pedal = np.reshape(pedal_times + [now] * (len(pedal_times) % 2), (-1, 2))
    return sustained(notes, pedal).moved()
