"""Notes to MusicXML on a grand staff, with one voice to a hand. music21 does the engraving."""

from copy import deepcopy
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby

import numpy as np
from music21 import (
    chord,
    clef,
    instrument,
    key,
    layout,
    metadata,
    meter,
    note,
    pitch,
    stream,
    tempo,
    tie,
)
from music21.musicxml.m21ToXml import GeneralObjectExporter

from pianobridge.errors import BridgeError
from pianobridge.levels.beats import TICKS, rhythm
from pianobridge.levels.notes import Note, left_hand
from pianobridge.levels.pulse import bar_lines, estimated_beat

MOST_NOTES, MOST_SECONDS = 40_000, 2 * 3600
LEGATO = 0.6  # a note that lasts this share of the way to the next is written up to it


@dataclass(frozen=True)
class Barring:
    ticks: np.ndarray  # of each note, from the first bar line
    lengths: np.ndarray  # in ticks, as played
    beat: Fraction  # in quarter notes
    beats: int  # in a bar
    meter: str
    tempo: float  # quarter notes a minute


def barring(notes: list[Note], bpm: float | None, time: tuple[int, int] | None) -> Barring:
    above, below = time or (None, 4)
    compound = above is not None and below >= 8 and above % 3 == 0
    beat, beats = (
        Fraction(4 * (3 if compound else 1), below),
        above and above // (3 if compound else 1),
    )
    seconds = np.array([note.on.time for note in notes])
    found = rhythm(
        seconds, float(60 * beat / bpm) if bpm else estimated_beat(notes, compound), compound
    )
    beats, unplayed = bar_lines(notes, found.ticks, beats)
    return Barring(
        found.ticks + unplayed * TICKS,
        (np.array([note.end for note in notes]) - seconds) / found.beat_seconds * TICKS,
        beat,
        beats,
        f"{above or beats}/{below}",
        bpm or round(float(60 * beat / np.median(found.beat_seconds))),
    )


def key_of(notes: list[Note]) -> key.Key:
    weights = np.bincount(
        [n.on.note % 12 for n in notes], [min(1, n.end - n.on.time) for n in notes], 12
    )
    profile = stream.Part()
    for number, weight in enumerate(weights):
        profile.append(note.Note(60 + number, quarterLength=round(64 * weight / weights.max())))
    return profile.analyze("key.bellman")


def spelt(number: int, tonality: key.Key) -> pitch.Pitch:
    """The name that lies nearest to the key on the line of fifths. Minor keys lean sharp."""
    centre = tonality.sharps + (3.1 if tonality.mode == "minor" else 2.4)
    fifths = min(
        (7 * number % 12 + 12 * turn for turn in (-2, -1, 0, 1)), key=lambda f: abs(f - centre)
    )
    sharps, letter = divmod(fifths + 1, 7)
    name = "FCGDAEB"[letter] + "#" * sharps + "-" * -sharps
    return pitch.Pitch(name, octave=(number - sharps) // 12 - 1)


def written_end(start: int, played: float, following: int, beat: Fraction) -> int:
    """Up to the hand's next chord, or if there is a clear rest, to a simple part of a beat."""
    if played >= LEGATO * (following - start) or following - start <= TICKS // 2:
        return following
    thirds = beat.numerator == 3 or start % 3 or (following % 3 and following < start + 2 * TICKS)
    unit = TICKS if played > 0.6 * TICKS else TICKS // (3 if thirds else 2)
    return min(following, unit * max(start // unit + 1, round((start + played) / unit + 0.2)))


def staff(
    notes: list[Note], bars: Barring, chosen: list[int], tonality: key.Key
) -> stream.PartStaff:
    part, bar = stream.PartStaff(), bars.beats * TICKS
    last = max(bars.ticks.max() + 1, (bars.ticks + 0.75 * bars.lengths).max())
    close = bar * int(np.ceil(last / bar))
    groups = [(int(tick), list(group)) for tick, group in groupby(chosen, bars.ticks.__getitem__)]
    position = 0

    def add(written: note.GeneralNote, end: int) -> None:
        nonlocal position
        written.quarterLength = bars.beat * (end - position) / TICKS
        part.coreInsert(bars.beat * position / TICKS, written)
        position = end

    def rest_until(end: int) -> None:
        while position < end:
            whole = position % bar == 0 and end - position >= bar
            add(note.Rest(), position + bar if whole else min(end, (position // TICKS + 1) * TICKS))

    for (start, group), following in zip(
        groups, [tick for tick, _ in groups[1:]] + [close], strict=False
    ):
        rest_until(start)
        end = written_end(start, bars.lengths[group].max(), following, bars.beat)
        pitches = [spelt(number, tonality) for number in sorted({notes[i].on.note for i in group})]
        for stop, joined in tied(start, end, bars):
            written = (
                chord.Chord(deepcopy(pitches))
                if len(pitches) > 1
                else note.Note(deepcopy(pitches[0]))
            )
            written.tie = joined
            add(written, stop)
    rest_until(close)
    part.coreElementsChanged()
    for sign in (key.Key(tonality.tonic, tonality.mode), meter.TimeSignature(bars.meter)):
        part.insert(0, sign)
    return part


def tied(start: int, end: int, bars: Barring) -> list[tuple[int, tie.Tie | None]]:
    """Where each written part of a note ends. It is cut at beats that it would otherwise hide."""
    next_beat, last_beat = -(-start // TICKS) * TICKS, end // TICKS * TICKS
    dotted = start % TICKS == 0 and end - start == 3 * TICKS // 2 and bars.beat.numerator != 3
    cuts = [] if dotted else sorted({cut for cut in (next_beat, last_beat) if start < cut < end})
    kinds = ["start", *["continue"] * (len(cuts) - 1), "stop"]
    return list(zip([*cuts, end], map(tie.Tie, kinds) if cuts else [None], strict=True))


def score(notes: list[Note], title: str, bpm: float | None, time: tuple[int, int] | None) -> bytes:
    if not notes:
        raise BridgeError("No notes were heard, so there is no score. Check the recording.")
    if len(notes) > MOST_NOTES or notes[-1].end - notes[0].on.time > MOST_SECONDS:
        raise BridgeError(
            f"A score holds at most {MOST_NOTES} notes and {MOST_SECONDS // 3600} hours. "
            "Cut the recording into pieces."
        )
    bars, tonality, lefts = barring(notes, bpm, time), key_of(notes), np.array(left_hand(notes))
    upper, lower = (
        staff(notes, bars, np.flatnonzero(hand).tolist(), tonality) for hand in (~lefts, lefts)
    )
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
