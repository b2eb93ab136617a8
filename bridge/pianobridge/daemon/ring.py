"""The bounded queue of audio: one writer, who never waits, and readers, who may fall behind."""

import time

import numpy as np

from pianobridge.daemon.shared import RING_FLOATS, Shared
from pianobridge.resampler import hops_in


def frames_of(shared: Shared, channels: int) -> np.ndarray:
    floats = np.ctypeslib.as_array(shared.floats)
    return floats[: RING_FLOATS - RING_FLOATS % channels].reshape(-1, channels)


class RingWriter:
    def __init__(self, shared: Shared, rate: int, channels: int) -> None:
        self._header, self._bell = shared.header, shared.bell
        self._frames, self._rate, self._end = frames_of(shared, channels), rate, -1

    def write(self, block: np.ndarray, position: int) -> None:
        header, frames = self._header, self._frames
        if position != self._end:
            header.written = -1  # a reader that sees half of these changes reads nothing
            header.rate, header.channels, header.start = self._rate, frames.shape[1], position
        index = position % len(frames)
        room = len(frames) - index
        if len(block) <= room:
            frames[index : index + len(block)] = block
        else:
            frames[index:], frames[: len(block) - room] = block[:room], block[room:]
        header.written_at = time.perf_counter()
        header.written = self._end = position + len(block)
        if hops_in(self._end, self._rate) != hops_in(position, self._rate):
            self._bell.write()


class RingReader:
    def __init__(self, shared: Shared, longest_seconds: float, seconds: float = 0) -> None:
        """More than `longest_seconds` behind, it skips to the present."""
        self._shared, self._longest = shared, longest_seconds
        self._frames = frames_of(shared, 1)
        self.rate, self._position, self._seconds = 0, 0, seconds

    def read(self, most_seconds: float = 1) -> tuple[int, np.ndarray] | None:
        """The position of the next samples, and a view of them as [samples, channels]."""
        header = self._shared.header
        start, written, rate, channels = header.start, header.written, header.rate, header.channels
        if written <= start or header.written < 0 or header.start != start:
            return None
        if rate != self.rate or channels != self._frames.shape[1]:
            self.rate, self._frames = rate, frames_of(self._shared, channels)
            self._position = round(self._seconds * rate)
        position = max(start, self._position)
        if written - position > min(self._longest * rate, 0.8 * len(self._frames)):
            position = written - 1
        if position >= written:
            return None
        block = self._frames[position % len(self._frames) :][
            : min(written - position, int(most_seconds * rate))
        ]
        self._position = position + len(block)
        self._seconds = self._position / rate
        return position, block
