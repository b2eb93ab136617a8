"""Training clips. Clip number n depends on the seed and n alone, so a run resumes exactly."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator

from pianobridge.heads import DB_PER_VELOCITY
from pianobridge.leveller import TARGET_DB, WINDOW, Leveller
from pianobridge.spectra import HOP
from pianobridge_models.data import bleed, piano, room, scores
from pianobridge_models.data.corpus import Bank, Corpus, Piece, Recording
from pianobridge_models.data.timing import LEAD_IN, end_seconds, sample_at
from pianobridge_models.data.warp import excerpt
from pianobridge_models.notes import ON, PITCH, VEL, Performance

Weighted = TypeVar("Weighted", Bank, Piece, Recording)
Played = tuple[np.ndarray, Performance, np.ndarray]  # audio, notes, each note's level in dB


def pick(rng: Generator, items: Sequence[Weighted]) -> Weighted:
    weights = np.array([item.weight for item in items])
    return items[rng.choice(len(items), p=weights / weights.sum())]


@dataclass(frozen=True)
class Clip:
    audio: np.ndarray  # from LEAD_IN samples before time zero
    gain_db: np.ndarray  # the leveller's, at time zero and after each further hop
    score: Performance
    levels_db: np.ndarray  # of each note; NaN where it is not known
    recorded: bool


class Clips:
    def __init__(self, corpus: Corpus, samples: int, recorded_share: float, seed: int) -> None:
        self.corpus, self.samples, self.seed = corpus, samples, seed
        self.recorded_share = recorded_share * bool(corpus.recordings) if corpus.banks else 1.0

    def __getitem__(self, number: int) -> Clip:
        rng = np.random.default_rng([self.seed, number])
        silent, entrance = rng.random() < 0.05, rng.random() < 0.16
        recorded = rng.random() < self.recorded_share
        entrance &= not recorded
        if silent:
            audio, score, levels_db = np.zeros(self.samples, np.float32), Performance(), np.zeros(0)
        else:
            audio, score, levels_db = (
                self.recorded(rng) if recorded else self.rendered(rng, entrance)
            )
        if rng.random() < (0.9 if silent else 0.1 if entrance else 0.38):
            audio = audio + self.other_sound(rng, audio, score)
        dry = 0.7 if recorded else 0.4 if entrance else 0.15
        audio = room.captured(
            rng, audio, self.corpus.rooms, dry, noiseless=0.4 if entrance else 0.1
        )
        # A stream may open on a noise. Not on a piano: that would teach it to doubt first chords.
        if silent and rng.random() < 0.3:
            audio[: int(sample_at(rng.uniform(0.1, 1.5)))] = 0
        gain_db = self.gains(rng, audio, fresh=0.7 if entrance else 0.2)
        return Clip(audio, gain_db, score, levels_db, recorded)

    def rendered(self, rng: Generator, entrance: bool) -> Played:
        """With `entrance`, the playing begins within the clip."""
        end = end_seconds(self.samples)
        if rng.random() < (0.5 if entrance else 0.22) or not self.corpus.pieces:
            score = scores.improvised(rng, end)
        else:
            score = scores.performed(rng, pick(rng, self.corpus.pieces).performance, end)
        if entrance:
            onsets = score.notes[:, ON]
            breaks = onsets[(onsets > rng.uniform(0.1, 1)) & (np.diff(onsets, prepend=-9) > 0.015)]
            score = Performance(score.notes[onsets >= breaks.min(initial=end)], score.pedal)
        audio, levels_db = piano.play(rng, score, pick(rng, self.corpus.banks), self.samples)
        if self.corpus.knocks and rng.random() < 0.6:
            piano.add_knocks(rng, audio, score, self.corpus.knocks)
        return audio, score, levels_db

    def recorded(self, rng: Generator) -> Played:
        """One excerpt, or two at once: that makes chords and textures that neither contains."""
        tuning, layers = np.clip(piano.random_tuning(rng), -0.4, 0.4), []
        for _ in range(1 + (rng.random() < 0.3)):
            stretch = np.exp(rng.uniform(-0.25, 0.2)) if rng.random() < 0.12 else None
            layers.append(
                excerpt(
                    rng,
                    pick(rng, self.corpus.recordings),
                    self.samples,
                    rng.integers(-4, 6) + tuning,
                    stretch,
                )
            )
        audio = 0.45 * np.sum([audio for audio, _ in layers], 0)
        notes = np.concatenate([score.notes for _, score in layers])
        notes = notes[np.lexsort((notes[:, ON], notes[:, PITCH]))]
        unison = (np.diff(notes[:, PITCH]) == 0) & (np.diff(notes[:, ON]) < 0.03)
        notes[1:][unison, ON] = notes[:-1][unison, ON]
        pedal = np.concatenate([score.pedal for _, score in layers])
        levels_db = (
            DB_PER_VELOCITY * (notes[:, VEL] - 64)
            if len(layers) == 1
            else np.full(len(notes), np.nan)
        )
        return audio, Performance(notes, pedal), levels_db

    def other_sound(self, rng: Generator, audio: np.ndarray, score: Performance) -> np.ndarray:
        level, draw = max(room.rms(audio), 0.01), rng.random()
        if draw < 0.14 and len(score.notes):
            synth = bleed.doubling_synth(rng, score, self.samples)
            return synth * (room.rms(audio) / room.rms(synth) * 10 ** (rng.uniform(-20, -6) / 20))
        if draw < 0.82 and self.corpus.noises:
            sound = excerpt(rng, pick(rng, self.corpus.noises), self.samples, rng.uniform(-5, 5))[0]
        else:
            sound = (bleed.singing, bleed.singing, bleed.drums, bleed.drums, bleed.click)[
                rng.integers(5)
            ](rng, self.samples)
        return sound * (
            level / max(float(np.abs(sound).max()), 1e-4) * 10 ** (rng.triangular(-10, 9, 17) / 20)
        )

    @staticmethod
    def gains(rng: Generator, audio: np.ndarray, fresh: float) -> np.ndarray:
        """The leveller's gain for each frame, which unless it is fresh has heard louder things."""
        loudest_db = 20 * np.log10(room.rms(audio) * 2.5)
        earlier_db = rng.uniform(-3, 10) if rng.random() < 0.75 else rng.uniform(5, 26)
        leveller = (
            Leveller() if rng.random() < fresh else Leveller(TARGET_DB - loudest_db - earlier_db)
        )
        windows = sliding_window_view(audio[LEAD_IN - WINDOW :], WINDOW)[::HOP]
        return np.array([leveller.step(window) for window in windows], np.float32)
