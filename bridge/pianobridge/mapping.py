"""Expression: which note, channel and velocity a heard note becomes."""

from dataclasses import replace

from pianobridge.events import Event, NoteOff, NoteOn, Pedal
from pianobridge.hands import Hands
from pianobridge.settings import Settings


def velocity_table(settings: Settings) -> list[int]:
    (softest, loudest), (low, high) = settings.played_range, settings.velocity_range
    shares = (min(1, max(0, (v - softest) / max(1, loudest - softest))) for v in range(128))
    power = 2**-settings.velocity_curve
    return [settings.fixed_velocity or round(low + (high - low) * share**power) for share in shares]


class Mapper:
    """Remembers where each held note went, so that changing a setting never strands one."""

    def __init__(self, settings: Settings) -> None:
        self._held: dict[int, tuple[int, int]] = {}  # key: (note, channel)
        self._pedalled: list[int] = []
        self._hands = Hands()
        self.configure(settings)

    def configure(self, settings: Settings) -> None:
        self._settings, self._velocities = settings, velocity_table(settings)

    def map(self, events: list[Event]) -> list[Event]:
        mapped: list[Event] = []
        for event in events:
            if isinstance(event, NoteOn):
                mapped += self._started(event)
            elif isinstance(event, NoteOff):
                mapped += self._ended(event.note, event)
            elif isinstance(event, Pedal):
                if event.down:
                    low = self._channel(bool(self._settings.split or self._settings.hands))
                    self._pedalled = sorted({self._channel(False), low})
                mapped += [replace(event, channel=channel) for channel in self._pedalled]
                self._pedalled *= event.down
            else:
                mapped.append(event)
        return mapped

    def release(self, seconds: float) -> list[Event]:
        """Ends everything now. The ends that come later for these notes are then dropped."""
        ends: list[Event] = [NoteOff(key, seconds, seconds) for key in self._held]
        return self.map([*ends, Pedal(False, seconds, seconds)])

    def _channel(self, lower: bool) -> int:
        return self._settings.split_channel if lower else self._settings.midi_channel

    def _is_lower(self, event: NoteOn) -> bool:
        if self._settings.hands:
            return self._hands.is_left(event.note, event.time)
        return event.note < (self._settings.split or 0)

    def _started(self, event: NoteOn) -> list[Event]:
        low, high = self._settings.key_range
        note, channel = event.note + self._settings.transpose, self._channel(self._is_lower(event))
        if not (low <= event.note <= high and 0 <= note <= 127):
            return []
        # After a change of transposition, another key may still be holding this very note.
        ended = [
            key for key, to in self._held.items() if to == (note, channel) or key == event.note
        ]
        events = [end for key in ended for end in self._ended(key, event)]
        self._held[event.note] = note, channel
        return [
            *events,
            NoteOn(note, self._velocities[event.velocity], event.time, event.sent, channel),
        ]

    def _ended(self, key: int, cause: NoteOn | NoteOff) -> list[Event]:
        if key not in self._held:
            return []
        note, channel = self._held.pop(key)
        return [NoteOff(note, cause.time, cause.sent, channel)]
