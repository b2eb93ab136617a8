"""Note names, with middle C as C4."""

import re

NOTE_NAME = r"([A-Ga-g])([#sb]?)(-?\d)"
NAMES = ("C", "C#", "D", "D#", "E", "F", "F#", "G", "G#", "A", "A#", "B")


def note_number(text: str) -> int:
    """From a name or a MIDI number."""
    if not (name := re.fullmatch(NOTE_NAME, text)):
        return int(text)
    letter, accidental, octave = name.groups()
    return (
        12 * (int(octave) + 1) + NAMES.index(letter.upper()) + {"": 0, "b": -1}.get(accidental, 1)
    )


def note_name(number: int) -> str:
    return f"{NAMES[number % 12]}{number // 12 - 1}"
