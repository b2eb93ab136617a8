"""Piano for the tests: FluidSynth with TimGM6mb, which no model was trained on."""

from functools import cache

import numpy as np

from pianobridge import NoteOff, NoteOn, Pedal, Transcriber
from pianobridge_models.notes import PITCH, sustained
from pianobridge_models.passages import FAST, UNSEEN_FONT, in_turn
from pianobridge_models.sound import synthesised

TUNE = [60, 64, 67, 72, 53, 69, 62, 74, 57, 65]
VELOCITIES = [45, 110, 60, 100, 75, 40, 115, 55, 90, 70]
CHORD = [57, 64, 73]


def chords(starts, seconds, pedal=()):
    notes = [(start, start + seconds, 0, key, 90) for start in starts for key in CHORD]
    return sustained(np.array(notes, float), np.reshape(pedal, (-1, 2)))


SCORES = FAST | {
    "tune": in_turn(TUNE, 4, VELOCITIES),
    "long tune": in_turn(TUNE * 3, 4, VELOCITIES),
    "held": chords([0.3], 5),
    "chords": chords([0.3, 0.8, 1.3, 1.8], 0.3),
    "long trill": in_turn([64, 66] * 110, 14, held=0.9),
    "long repeat": in_turn([67] * 130, 9),
    "one note": in_turn([67], 4, 100),
}


@cache
def audio(name, rate=48000):
    score = SCORES[name]
    return synthesised(score, UNSEEN_FONT, rate)[: round((score.notes[:, 2].max() + 0.7) * rate)]


def keys(name):
    return [int(key) for key in SCORES[name].notes[:, PITCH]]


def transcribe(samples, rate=48000, **options):
    transcriber = Transcriber(rate, **options)
    return transcriber.process(samples) + transcriber.finish()


def struck(events):
    return [event for event in events if isinstance(event, NoteOn)]


def assert_balanced(events):
    """Whatever goes down comes up exactly once, on its own channel."""
    down = set()
    for event in events:
        if isinstance(event, NoteOn | NoteOff | Pedal):
            what = event.channel, getattr(event, "note", "pedal")
            assert (what in down) != (isinstance(event, NoteOn) or getattr(event, "down", False)), (
                event
            )
            down ^= {what}
    assert not down


def left_down(messages):
    """The same for MIDI bytes; returns what is still down."""
    down = set()
    for status, number, value in messages:
        what = status & 15, number if status < 0xA0 else "pedal"
        assert (what in down) != (value > 0 and status >= 0x90), (status, number, value)
        down ^= {what}
    return down
