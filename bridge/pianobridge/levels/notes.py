"""Events paired into notes, and the table of them."""

import csv
import io
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import mean

from pianobridge.events import Event, NoteOff, NoteOn
from pianobridge.hands import Hands
from pianobridge.pitch import note_name

SHORTEST_SECONDS = 0.001


@dataclass(slots=True)
class Note:
    on: NoteOn
    end: float


def paired(events: Iterable[Event]) -> list[Note]:
    """In order of strike."""
    notes, sounding = [], {}
    for event in events:
        if isinstance(event, NoteOn):
            sounding[event.channel, event.note] = note = Note(event, event.time)
            notes.append(note)
        elif isinstance(event, NoteOff):
            note = sounding.pop((event.channel, event.note))
            note.end = max(event.time, note.on.time + SHORTEST_SECONDS)
    return sorted(notes, key=lambda note: note.on.time)


def left_hand(notes: list[Note]) -> list[bool]:
    """Notes that are already on two channels stay so divided."""
    channels = {note.on.channel for note in notes}
    if len(channels) == 2:
        lower = min(channels, key=lambda c: mean(n.on.note for n in notes if n.on.channel == c))
        return [note.on.channel == lower for note in notes]
    return Hands().in_hindsight([(note.on.note, note.on.time, note.end) for note in notes])


def table(notes: list[Note]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(("onset", "offset", "pitch", "name", "velocity", "channel", "hand"))
    for note, left in zip(notes, left_hand(notes), strict=True):
        on, hand = note.on, "left" if left else "right"
        seconds = f"{on.time:.4f}", f"{note.end:.4f}"
        writer.writerow((*seconds, on.note, note_name(on.note), on.velocity, on.channel, hand))
    return text.getvalue().encode()
