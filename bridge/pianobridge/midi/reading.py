"""Reads a MIDI file, through mido."""

from pathlib import Path

import mido

from pianobridge.errors import BridgeError

SUFFIXES = (".mid", ".midi")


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
