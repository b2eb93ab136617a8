"""Notes to MusicXML on a grand staff, with one voice to a hand. music21 does the engraving."""

import math
from fractions import Fraction

import numpy as np
from music21 import (
    chord,
    clef,
    duration,
    instrument,
    key,
    layout,
    metadata,
    meter,
    note,
    stream,
    tempo,
    tie,
)
from music21.musicxml.m21ToXml import GeneralObjectExporter

from pianobridge.errors import BridgeError
from pianobridge.levels.beats import TICKS
from pianobridge.levels.notes import Note, left_hand
from pianobridge.levels.pulse import Barring, barring
from pianobridge.levels.tonality import key_of, spelt
from pianobridge.levels.values import Value, Voice

MOST_NOTES, MOST_SECONDS = 40_000, 2 * 3600


def engraved(value: Value, keys: list[int], beat: Fraction, tonality: key.Key) -> note.GeneralNote:
    pitches = [spelt(number, tonality) for number in sorted({keys[i] for i in value.notes})]
    written: note.GeneralNote = note.Rest()
    if pitches:
        written = chord.Chord(pitches) if len(pitches) > 1 else note.Note(pitches[0])
    quarters = beat * (value.end - value.start) / TICKS
    written.duration = duration.Duration(quarters * Fraction(3, 2) if value.triplet else quarters)
    if value.triplet:
        unit = duration.Duration(beat * Fraction(3, 2) * value.triplet / TICKS)
        written.duration.appendTuplet(duration.Tuplet(3, 2, unit.type))
        written.duration.expressionIsInferred = False
    written.tie = tie.Tie(value.tie) if value.tie else None
    return written


def staff(
    notes: list[Note], bars: Barring, hand: np.ndarray, tonality: key.Key
) -> stream.PartStaff:
    part, bar = stream.PartStaff(), bars.beats * TICKS
    last = max(bars.ticks.max() + 2, (bars.ticks + 0.75 * bars.lengths).max())
    voice = Voice(bars.ticks[hand], bars.lengths[hand], bar, bars.beat.numerator == 3)
    keys = [notes[i].on.note for i in np.flatnonzero(hand)]
    for value in voice.values(bar * math.ceil(last / bar)):
        part.coreInsert(bars.beat * value.start / TICKS, engraved(value, keys, bars.beat, tonality))
    part.coreElementsChanged()
    for sign in (key.Key(tonality.tonic, tonality.mode), meter.TimeSignature(bars.meter)):
        part.insert(0, sign)
    return part


def score(notes: list[Note], title: str, bpm: float | None, time: tuple[int, int] | None) -> bytes:
    if not notes:
        raise BridgeError("No notes were heard, so there is no score. Check the recording.")
    if len(notes) > MOST_NOTES or max(n.end for n in notes) - notes[0].on.time > MOST_SECONDS:
        raise BridgeError(
            f"A score holds at most {MOST_NOTES} notes and {MOST_SECONDS // 3600} hours. "
            "Cut the recording into pieces."
        )
    bars, tonality, lefts = barring(notes, bpm, time), key_of(notes), np.array(left_hand(notes))
    upper, lower = (staff(notes, bars, hand, tonality) for hand in (~lefts, lefts))
    mark = tempo.MetronomeMark(number=round(bars.tempo / bars.beat, 1), referent=bars.beat)
    mark.placement = "above"  # type: ignore[assignment]
    upper.insert(0, mark)
    page = stream.Score([metadata.Metadata(title=title, composer="")])
    for part, sign in ((upper, clef.TrebleClef()), (lower, clef.BassClef())):
        part.insert(0, instrument.Piano())
        part.insert(0, sign)
        page.insert(0, part)
    page.insert(0, layout.StaffGroup([upper, lower], symbol="brace", barTogether=True))
    return GeneralObjectExporter(page).parse()
