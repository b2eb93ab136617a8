"""A Standard MIDI File that grows by appending, so that saving a long take each second is cheap."""

import struct
from collections.abc import Iterable
from dataclasses import replace

from pianobridge.events import Event, Gap, NoteOff, NoteOn, midi_bytes, release_of

TICKS_PER_BEAT = 384  # 1.3 ms; any finer, and pretty_midi refuses a file of three hours
TICKS_PER_SECOND = 2 * TICKS_PER_BEAT
OPENING = b"\x00\xff\x03\x05Piano" + b"\x00\xff\x51\x03" + (500_000).to_bytes(3)  # name, 120 bpm
END_OF_TRACK = b"\x00\xff\x2f\x00"


def delta(ticks: int) -> bytes:
    groups = [ticks >> shift & 0x7F for shift in (21, 14, 7) if ticks >> shift]
    return bytes([*(0x80 | group for group in groups), ticks & 0x7F])


def in_time_order(events: Iterable[Event]) -> list[Event]:
    """Live events leave in another order than they happened. No note may outlast its key's next."""
    ordered: list[Event] = []
    last_off: dict[tuple[int, int], int] = {}
    for event in events:
        if isinstance(event, NoteOff):
            last_off[event.channel, event.note] = len(ordered)
        elif isinstance(event, NoteOn) and (index := last_off.get((event.channel, event.note))):
            ordered[index] = replace(ordered[index], time=min(ordered[index].time, event.time))
        ordered.append(event)
    return sorted(ordered, key=lambda event: event.time)


class MidiTrack:
    def __init__(self) -> None:
        self._data, self._tick = bytearray(OPENING), 0
        self._down: dict[bytes, int] = {}  # the message that will release it: when it went down
        self.notes = 0

    @property
    def holding(self) -> bool:
        return bool(self._down)

    def add(self, events: Iterable[Event]) -> None:
        """In order of `time`. Each is rounded from its own time, so errors never add up."""
        for event in events:
            tick = round(event.time * TICKS_PER_SECOND)
            if isinstance(event, Gap):
                for release in list(self._down):
                    self._append(release, tick)
            else:
                self._append(midi_bytes(event), tick)
                self.notes += isinstance(event, NoteOn)

    def _append(self, message: bytes, tick: int) -> None:
        tick = max(tick, self._tick)
        if message[2]:
            self._down[release_of(message)] = tick
        elif message in self._down:
            tick = max(tick, self._down.pop(message) + 1)  # readers drop a note of no length
        else:
            return
        self._data += delta(tick - self._tick) + message
        self._tick = tick

    def contents(self, seconds: float = 0) -> bytes:
        """A whole file, in which whatever is still down ends at `seconds`."""
        wait = max(1, round(seconds * TICKS_PER_SECOND) - self._tick)
        releases = b"".join(
            delta(0 if i else wait) + release for i, release in enumerate(self._down)
        )
        track = bytes(self._data) + releases + END_OF_TRACK
        return (
            struct.pack(">4sIHHH4sI", b"MThd", 6, 0, 1, TICKS_PER_BEAT, b"MTrk", len(track)) + track
        )
