"""Samples in; piano rolls out, a window at a time."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from onnxruntime import InferenceSession

from pianobridge.intake import Intake
from pianobridge.spectra import HOP, RATE, check_tuning
from pianobridge.windowed.mel import FFT, Mel
from pianobridge.windowed.onsets import CONTEXT_FRAMES
from pianobridge.windowed.settings import WindowSettings

LIVE_STEP, FILE_STEP = 32, 640  # frames from one window to the next


@dataclass(frozen=True)
class Rolls:
    first: int  # the frame of their first row, which is centred `first` hops into the stream
    rolls: dict[str, np.ndarray]  # [frames, KEYS] probabilities


def live_delay(settings: WindowSettings) -> float:
    """A frame waits for its window to fill, and one more step for the network to finish with it."""
    frames = 2 * LIVE_STEP + settings.margin + CONTEXT_FRAMES + 2
    return frames * settings.hop_seconds + FFT / 2 / RATE - min(0, settings.shift)


class WindowListener:
    """The network has a thread of its own, so that notes can leave on time while it works.

    Its answer is fetched when the next window is full, and never sooner: what comes out depends on
    the audio alone.
    """

    def __init__(
        self,
        sample_rate: float,
        session: InferenceSession,
        settings: WindowSettings,
        tuning_hz: float,
        step: int,
    ) -> None:
        self.intake, self._session, self._settings = Intake(sample_rate), session, settings
        self._step, self._network = step, ThreadPoolExecutor(1)
        self._names = [output.name for output in session.get_outputs()]
        self.retune(tuning_hz)
        self._begin()

    def retune(self, tuning_hz: float) -> None:
        check_tuning(tuning_hz)
        self._mel = Mel(self._settings, tuning_hz)

    def listen(self, samples: np.ndarray) -> Iterator[Rolls]:
        for frame, gain_db in self.intake.frames(samples):
            self._hops.append((frame[-HOP:] / 10 ** (gain_db / 20), gain_db))
            if self._frames() == self._done + self._step + self._settings.margin:
                self._submit(self._step)
                yield from self._answers(leaving=1)

    def flush(self) -> Iterator[Rolls]:
        """Judges all that has been heard, without waiting for what follows it."""
        if self._frames() > self._done:
            self._submit(self._frames() - self._done)
        yield from self._answers(leaving=0)

    def skip_to(self, sample: int) -> None:
        self.intake.skip_to(sample)
        self._begin()

    def _begin(self) -> None:
        """After silence, in which a note at the very start has something to rise from."""
        self._pending: deque[tuple[int, slice, Future[list[np.ndarray]]]] = deque()
        per_frame = self._settings.hop // HOP
        self._first = self._done = self.intake.hops // per_frame - CONTEXT_FRAMES
        silent = self.intake.hops - self._first * per_frame + FFT // 2 // HOP
        self._hops = [(np.zeros(HOP, np.float32), 0.0)] * silent

    def _frames(self) -> int:
        """The number of the first frame that is not yet complete."""
        return self._first + (len(self._hops) * HOP - FFT) // self._settings.hop + 1

    def _submit(self, count: int) -> None:
        per_frame, start = self._settings.hop // HOP, self._done - self._first
        hops, gains_db = zip(*self._hops, strict=True)
        gains = np.array(gains_db[FFT // HOP - 1 :: per_frame], np.float32)
        answer = self._network.submit(self._judged, np.concatenate(hops), gains)
        self._pending.append((self._done, slice(start, start + count), answer))
        self._done += count
        spent = max(0, self._done - self._settings.margin - self._first)
        del self._hops[: spent * per_frame]
        self._first += spent

    def _judged(self, audio: np.ndarray, gains_db: np.ndarray) -> list[np.ndarray]:
        return self._session.run(self._names, {"mel": self._mel.of(audio, gains_db)})

    def _answers(self, leaving: int) -> Iterator[Rolls]:
        while len(self._pending) > leaving:
            first, kept, answer = self._pending.popleft()
            rolls = zip(self._names, answer.result(), strict=True)
            yield Rolls(first, {name: roll[kept] for name, roll in rolls})
