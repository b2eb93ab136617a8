"""For a recording that is all there: the Listener's very frames, made many at a time."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import count, islice

import numpy as np

from pianobridge.intake import Intake
from pianobridge.listener import Frame
from pianobridge.model import Model
from pianobridge.spectra import BINS, CONTEXT, NOTCH_LAG, SPECTRA, Spectra

BATCH = 256  # hops whose spectra are made together
LANES = 8
STEP = 8  # frames to a step of the network; more would fall out of the cache
TURN = 4  # batches that a thread takes in a row, when there are several threads


class Runner:
    """One stream of the network, on a thread of its own."""

    def __init__(self, model: Model) -> None:
        self._input = np.zeros((STEP if model.takes_many_frames else 1, SPECTRA, BINS), np.float32)
        self._stream, self.thread = model.stream(self._input), ThreadPoolExecutor(1)
        self.memory = -(-self._stream.memory // STEP) * STEP

    def judged(self, spectra: np.ndarray, gains_db: list[float], before: int) -> list[Frame]:
        frames, step = list[Frame](), len(self._input)
        for first in range(0, len(gains_db), step):
            self._input[:] = spectra[first : first + step]
            self._stream.step()
            outputs = self._stream.ages.copy(), self._stream.logits.copy()
            frames += map(
                Frame, count(before + first + 1), *outputs, gains_db[first : first + step]
            )
        return frames


class BulkListener:
    """Threads take turns at the recording. The network's memory is finite, so one that first hears
    the end of the turn before gives exactly what a single stream would."""

    def __init__(
        self, sample_rate: float, model: Model, tuning_hz: float = 440, threads: int = 1
    ) -> None:
        self.intake, self._spectra = Intake(sample_rate), Spectra((LANES,), tuning_hz=tuning_hz)
        self._model, self._runners = model, [Runner(model)]
        self._threads = threads if self._runners[0].memory <= BATCH else 1

    def listen(self, blocks: Iterable[np.ndarray]) -> Iterator[Frame]:
        pending: deque[Future[list[Frame]]] = deque()
        runner, last = self._runners[0], np.zeros(0)
        for number, (spectra, gains_db) in enumerate(self._batches(blocks)):
            if number and number % TURN == 0 and self._threads > 1:
                if len(self._runners) < self._threads:
                    self._runners.append(Runner(self._model))
                runner = self._runners[number // TURN % self._threads]
                runner.thread.submit(runner.judged, last[-runner.memory :], [0] * runner.memory, 0)
            pending.append(runner.thread.submit(runner.judged, spectra, gains_db, number * BATCH))
            last = spectra
            if len(pending) > 1 + TURN * self._threads * (self._threads > 1):
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()

    def _batches(self, blocks: Iterable[np.ndarray]) -> Iterator[tuple[np.ndarray, list[float]]]:
        hops = (hop for block in blocks for hop in self.intake.frames(block))
        frames = np.zeros((NOTCH_LAG + BATCH, CONTEXT), np.float32)
        while True:
            frames[:NOTCH_LAG], gains_db = frames[-NOTCH_LAG:], []
            for row, (frame, gain_db) in enumerate(islice(hops, BATCH), NOTCH_LAG):
                frames[row] = frame
                gains_db.append(gain_db)
            if not gains_db:
                return
            yield self._spectra.side_by_side(frames), gains_db
