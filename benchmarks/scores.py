"""Real two-staff piano writing, from music21's corpus, and a steady player for it."""

from dataclasses import dataclass

import numpy as np
from music21 import corpus

# Name: quarter notes a minute. Of a song or a trio, only the piano's two staves are used.
FITTED = {
    "chopin/mazurka06-2": 170,
    "cpebach/h186": 70,
    "schumann_clara/polonaise_op1n1": 96,
    "schumann_clara/polonaise_op1n3": 96,
    "schubert/Lindenbaum": 72,
    "schumann_robert/opus48no2": 60,
    "weber/concertino_clarinet": 90,
}
HELD_OUT = {
    "joplin/maple_leaf_rag": 90,
    "mozart/k545/movement1_exposition": 130,
    "schumann_clara/polonaise_op1n2": 96,
    "schumann_clara/polonaise_op1n4": 96,
    "schumann_clara/opus17/movement3": 56,
    "schumann_robert/dichterliebe_no2": 50,
    "verdi/laDonnaEMobile": 70,
    "beach/prayer_of_a_tired_child": 76,
}


@dataclass(frozen=True)
class Score:
    name: str
    tempo: float
    meter: str
    quarters: np.ndarray  # since the first bar line, or the one before an upbeat
    lengths: np.ndarray
    pitches: np.ndarray
    left: np.ndarray

    def played(self, seed: int = 0, jitter: float = 0.015, sway: float = 0.02) -> np.ndarray:
        """Each note's seconds: off by `jitter` at random, at a tempo that sways by that share."""
        rng = np.random.default_rng(seed)
        swayed = sway * 5 * np.sin(self.quarters / 5 + rng.uniform(0, 7))
        return 1.3 + (self.quarters + swayed) * 60 / self.tempo + rng.normal(0, jitter, len(swayed))


def read_score(name: str, tempo: float) -> Score:
    rows, staves = set(), list(corpus.parse(name).parts)[-2:]
    upbeat = staves[0].getElementsByClass("Measure")[0].paddingLeft
    for left, staff in enumerate(staves):
        for chord in staff.flatten().getElementsByClass(["Note", "Chord"]):
            rows |= {
                (float(chord.offset + upbeat), note.pitch.midi, float(chord.quarterLength), left)
                for note in (chord.notes if chord.isChord else [chord])
                if chord.quarterLength and not (note.tie and note.tie.type != "start")
            }
    table = np.array(sorted(rows))
    table = table[np.r_[True, np.diff(table[:, :2], axis=0).any(1)]]  # a key is struck only once
    quarters, pitches, lengths, left = table.T
    meter = staves[0].flatten().getElementsByClass("TimeSignature")[0].ratioString
    return Score(name, tempo, meter, quarters, lengths, pitches.astype(int), left.astype(bool))


def read_scores(tempos: dict[str, int]) -> list[Score]:
    return [read_score(name, tempo) for name, tempo in tempos.items()]
