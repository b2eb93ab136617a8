"""Pitch shift and time stretch for real recordings, with labels that follow exactly."""

import numpy as np
from numpy.random import Generator
from scipy.signal import correlate

from pianobridge.spectra import RATE
from pianobridge_models.data.corpus import Recording, oversampled
from pianobridge_models.data.timing import LEAD_IN
from pianobridge_models.data.voice import resampled
from pianobridge_models.notes import OFF, ON, PITCH, Performance

CLEAR_OF_ATTACK = 960  # samples after a strike that a splice leaves alone
CROSSFADE = 640
SEARCH = 120


def excerpt(
    rng: Generator,
    recording: Recording,
    samples: int,
    semitones: float,
    stretch: float | None = None,
) -> tuple[np.ndarray, Performance]:
    """A random clip of `recording`, `semitones` higher and `stretch` times as long.

    With no stretch given, tempo follows pitch as on tape, which adds no artefact at all.
    """
    speed = 2 ** (semitones / 12)
    longer = 1.0 if stretch is None else stretch * speed
    count = int(samples / min(1.0, longer)) + RATE // 4
    needed = int(count * speed) + 8
    begin = int(rng.integers(max(1, recording.samples - samples)))
    audio = resampled(oversampled(recording.read(begin, needed)), speed, count)
    labels = recording.performance.moved(begin / RATE, speed, round(semitones))
    notes = labels.notes[(labels.notes[:, OFF] > -1) & (labels.notes[:, ON] < count / RATE)]
    labels = Performance(notes, labels.pedal)
    if stretch is not None:
        audio, labels = stretched(audio, labels, longer)
    return np.pad(audio, (0, samples))[:samples], labels.moved(LEAD_IN / RATE)


def stretched(
    audio: np.ndarray, labels: Performance, factor: float
) -> tuple[np.ndarray, Performance]:
    """About `factor` times as long at the same pitch.

    A phase vocoder would smear the attacks, which are what the network has to learn. So this cuts
    or repeats sound only between strikes, at the lag where the waveforms agree best.
    """
    onsets = np.sort(labels.notes[:, ON] * RATE).astype(int)
    edges = np.r_[0, onsets[(onsets > 0) & (onsets < len(audio))], len(audio)]
    fade = np.linspace(0, 1, CROSSFADE, dtype=np.float32)
    parts, position, added, cuts, shifts = [], 0, 0, [], [0]
    for start, end in zip(edges[:-1] + CLEAR_OF_ATTACK, edges[1:] - CROSSFADE, strict=True):
        room = end - start - 2 * SEARCH
        jump = int(np.clip((factor - 1) * end - added, -room, room))
        if room <= 0 or abs(jump) < SEARCH:
            continue
        leave = start + SEARCH + max(0, jump)
        outgoing, earliest = audio[leave : leave + CROSSFADE], leave - jump - SEARCH
        candidates = audio[earliest : earliest + 2 * SEARCH + CROSSFADE]
        enter = earliest + int(np.argmax(correlate(candidates, outgoing, "valid")))
        parts += [
            audio[position:leave],
            outgoing * (1 - fade) + audio[enter : enter + CROSSFADE] * fade,
        ]
        position, added = enter + CROSSFADE, added + leave - enter
        cuts.append((leave + enter + CROSSFADE) / 2 / RATE)
        shifts.append(added)

    def followed(times: np.ndarray) -> np.ndarray:
        return times + np.array(shifts)[np.searchsorted(cuts, times)] / RATE

    notes = labels.notes.copy()
    notes[:, :PITCH] = followed(notes[:, :PITCH])
    return np.concatenate([*parts, audio[position:]]), Performance(notes, followed(labels.pedal))
