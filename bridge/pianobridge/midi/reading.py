"""Reads a MIDI file, through mido."""

from pathlib import Path

import mido

from pianobridge.errors import BridgeError
from pianobridge.events import Event, NoteOff, NoteOn, Pedal

SUFFIXES = (".mid", ".midi")
DRUM_CHANNEL = 9


def read_messages(path: Path) -> list[mido.Message]:
    """Each message's `time` is seconds since the one before."""
    try:
        return list(mido.MidiFile(path, clip=True))
    except (
        OSError,
        EOFError,
        ValueError,
        TypeError,
        IndexError,
        ZeroDivisionError,
        mido.KeySignatureError,
    ) as error:
        problem = getattr(error, "strerror", None) or str(error) or "it is cut off"
        raise BridgeError(
            f"Cannot read {path} as MIDI ({problem}). Check the path, or export it again."
        ) from error


def strikes_in(messages: list[mido.Message]) -> list[tuple[float, int]]:
    """(seconds, note) of each note-on."""
    now, strikes = 0.0, []
    for message in messages:
        now += message.time
        if message.type == "note_on" and message.velocity:
            strikes.append((now, message.note))
    return strikes


def events_in(messages: list[mido.Message]) -> list[Event]:
    """With exactly one note-off for each note-on. Drums are left out, if there is anything else."""
    channels = {message.channel for message in messages if message.type == "note_on"}
    drums = DRUM_CHANNEL if channels != {DRUM_CHANNEL} else None
    events: list[Event] = []
    now, sounding = 0.0, dict[tuple[int, int], None]()
    for message in messages:
        now += message.time
        if message.is_cc(64):
            events.append(Pedal(message.value >= 64, now, now, message.channel + 1))
        elif message.type in ("note_on", "note_off") and message.channel != drums:
            note, channel = key = message.note, message.channel + 1
            if key in sounding:
                del sounding[key]
                events.append(NoteOff(note, now, now, channel))
            if message.type == "note_on" and message.velocity:
                sounding[key] = None
                events.append(NoteOn(note, message.velocity, now, now, channel))
    return events + [NoteOff(note, now, now, channel) for note, channel in sounding]
