"""Piano rolls to events, at one constant delay. Every note-on gets exactly one note-off."""

import numpy as np

from pianobridge.events import Event, NoteOff, NoteOn
from pianobridge.heads import KEYS, LOWEST_NOTE
from pianobridge.strikes import eased
from pianobridge.windowed.listener import Rolls, live_delay
from pianobridge.windowed.onsets import CONTEXT_FRAMES, peaks, rises, summit
from pianobridge.windowed.settings import WindowSettings

USUAL_VELOCITY = 64  # from a network that gives none
USUAL_SECONDS = 0.5  # the length of a note, from a network that gives no endings
SHORTEST_SECONDS = 0.005


class RollDecoder:
    """With a `frame` roll this is Onsets and Frames' decoder, and without, Onsets & Velocities'."""

    def __init__(self, settings: WindowSettings, sensitivity: float = 0.5) -> None:
        self._settings, self._delay = settings, live_delay(settings)
        self._held: dict[int, float] = {}  # key: when it was struck
        self._free_from = [0.0] * KEYS  # regression can put an ending after the next strike
        self._rolls: dict[str, np.ndarray] = {}  # what is not yet judged, after some context
        self._first, self._next, self._since = 0, 0, 0.0
        self.set_sensitivity(sensitivity)

    def set_sensitivity(self, sensitivity: float) -> None:
        self._threshold = eased(self._settings.threshold, sensitivity)

    def step(self, new: Rolls) -> list[Event]:
        silence = np.zeros((CONTEXT_FRAMES, KEYS), np.float32)
        earlier = self._rolls or dict.fromkeys(new.rolls, silence)
        self._first = new.first - len(earlier["onset"])
        rolls = {name: np.concatenate([earlier[name], roll]) for name, roll in new.rolls.items()}
        self._rolls = {name: roll[-2 * CONTEXT_FRAMES :] for name, roll in rolls.items()}
        self._next = new.first + len(new.rolls["onset"])
        return sorted(self._events(rolls), key=lambda event: event.time)

    def finish(self, seconds: float) -> list[Event]:
        """The audio stops at `seconds`: judges what is pending, and lets go of everything."""
        events = []
        if self._rolls:
            last = {name: roll[-1:].repeat(CONTEXT_FRAMES, 0) for name, roll in self._rolls.items()}
            events = self.step(Rolls(self._next, last))
        self._rolls = {}
        return events + [self._ended(key, seconds) for key in list(self._held)]

    def resume(self, seconds: float) -> None:
        """Audio returns at `seconds`. Strings that rang all along will seem to start there."""
        self._since = seconds + 2 * self._settings.hop_seconds

    def _events(self, rolls: dict[str, np.ndarray]) -> list[Event]:
        events: list[Event] = []
        onset, ringing = rolls["onset"], None
        if "frame" in rolls:
            struck = rises(onset, self._threshold)
            ringing = (rolls["frame"] >= self._settings.threshold) | (onset >= self._threshold)
        else:
            struck = peaks(onset, self._settings.smoothing, self._threshold)
        for row in range(CONTEXT_FRAMES, len(onset) - CONTEXT_FRAMES):
            for key, began in list(self._held.items()):
                if ringing is None:
                    if self._seconds(row + 1) >= began + USUAL_SECONDS:
                        events.append(self._ended(key, self._seconds(row)))
                elif not ringing[row, key]:
                    events.append(self._ended(key, self._when(rolls, "offset", row, key)))
            for key in struck[row].nonzero()[0].tolist():
                time = max(0.0, self._when(rolls, "onset", row, key))
                if time < self._since:
                    continue
                if key in self._held:
                    events.append(self._ended(key, time))
                time = max(time, self._free_from[key])
                velocity = (
                    127 * rolls["velocity"][row, key] if "velocity" in rolls else USUAL_VELOCITY
                )
                self._held[key] = time
                events.append(
                    NoteOn(LOWEST_NOTE + key, max(1, round(velocity)), time, time + self._delay)
                )
        return events

    def _when(self, rolls: dict[str, np.ndarray], edge: str, row: int, key: int) -> float:
        nearness = rolls.get(f"{edge}_nearness")
        return self._seconds(row if nearness is None else summit(nearness[:, key], row))

    def _seconds(self, row: float) -> float:
        return (self._first + row) * self._settings.hop_seconds + self._settings.shift

    def _ended(self, key: int, time: float) -> NoteOff:
        self._free_from[key] = time = max(time, self._held.pop(key) + SHORTEST_SECONDS)
        return NoteOff(LOWEST_NOTE + key, time, time + self._delay)
