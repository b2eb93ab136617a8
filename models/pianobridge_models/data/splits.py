"""Cuts recordings into pieces that begin and end at zero crossings, away from notes."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from pianobridge.spectra import RATE
from pianobridge_models.data.corpus import Corpus, Recording
from pianobridge_models.data.timing import LEAD_IN
from pianobridge_models.notes import OFF, ON, PITCH, Performance

STEP = 160  # samples between the moments that are tried
CLEAR_SECONDS = 0.05  # that a cut should leave before the next strike


@dataclass(frozen=True)
class Split(Recording):
    """LEAD_IN samples of silence, the piece, and silence ever after."""

    first: int

    def read(self, start: int, count: int) -> np.ndarray:
        audio = np.pad(super().read(self.first, self.samples - LEAD_IN), (LEAD_IN, start + count))
        return audio[start:][:count]


def cut_between(recording: Recording, earliest: int, latest: int) -> int:
    """The last moment at which the fewest notes sound, moved back to a zero crossing."""
    notes, moments = recording.performance.notes, np.arange(latest, earliest, -STEP)
    begun = np.searchsorted(np.sort(notes[:, ON]), moments / RATE + CLEAR_SECONDS)
    ended = np.searchsorted(np.sort(notes[:, OFF]), moments / RATE, "right")
    start = int(moments[np.argmin(begun - ended)]) - STEP
    signs = np.sign(recording.read(start, STEP))
    crossings = np.flatnonzero(signs[:-1] * signs[1:] <= 0) + 1
    return start + int(crossings[-1] if len(crossings) else STEP)


def splits(recording: Recording, longest: int) -> list[Split]:
    """All but the last are at least three quarters of `longest` samples."""
    cuts = [0]
    while recording.samples - cuts[-1] > longest:
        cuts.append(cut_between(recording, cuts[-1] + longest * 3 // 4, cuts[-1] + longest))
    pieces = []
    for first, last in pairwise([*cuts, recording.samples]):
        notes, start, end = recording.performance.notes, first / RATE, last / RATE
        notes = notes[(notes[:, OFF] > start) & (notes[:, ON] < end)]
        notes[:, :PITCH] = notes[:, :PITCH].clip(max=end)
        labels = Performance(notes, recording.performance.pedal).moved((first - LEAD_IN) / RATE)
        weight = recording.weight * (last - first) / recording.samples
        pieces.append(Split(recording.path, LEAD_IN + last - first, labels, weight, first))
    return pieces


def split_corpus(corpus: Corpus, longest: int) -> Corpus:
    pieces: list[Recording] = [
        piece for recording in corpus.recordings for piece in splits(recording, longest)
    ]
    return replace(corpus, recordings=pieces)
