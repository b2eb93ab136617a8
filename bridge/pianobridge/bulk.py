"""For a recording that is all there: the Listener's very frames, made many at a time."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import numpy as np

from pianobridge.intake import Intake
from pianobridge.listener import Frame
from pianobridge.model import Model
from pianobridge.spectra import BINS, CONTEXT, NOTCH_LAG, SPECTRA, Spectra

BATCH = 256  # hops
LANES = 8
STEP = 8  # frames to a step of the network; more would fall out of the cache


class BulkListener:
    def __init__(self, sample_rate: float, model: Model, tuning_hz: float = 440) -> None:
        self.intake, self._spectra = Intake(sample_rate), Spectra((LANES,), tuning_hz=tuning_hz)
        self._input = np.zeros((STEP if model.takes_many_frames else 1, SPECTRA, BINS), np.float32)
        self._stream, self._hops = model.stream(self._input), 0

    def listen(self, blocks: Iterable[np.ndarray]) -> Iterator[Frame]:
        """The network works on one batch, on a second core, while the next is prepared."""
        with ThreadPoolExecutor(1) as network:
            earlier = None
            for spectra, gains_db in self._batches(blocks):
                latest = network.submit(self._judged, spectra, gains_db)
                yield from earlier.result() if earlier else ()
                earlier = latest
            yield from earlier.result() if earlier else ()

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

    def _judged(self, spectra: np.ndarray, gains_db: list[float]) -> list[Frame]:
        frames, step = [], len(self._input)
        for first in range(0, len(gains_db), step):
            self._input[:] = spectra[first : first + step]
            self._stream.step()
            outputs = self._stream.ages.copy(), self._stream.logits.copy()
            for ages, logits, gain_db in zip(
                *outputs, gains_db[first : first + step], strict=False
            ):
                self._hops += 1
                frames.append(Frame(self._hops, ages, logits, gain_db))
        return frames
