"""Runs the effects on a thread of their own, so that the audio callback only hands samples over."""

import time
from collections.abc import Sequence
from queue import SimpleQueue

import numpy as np

from pianobridge.audio.source import Deliver
from pianobridge.downmix import Downmix, clean
from pianobridge.errors import BridgeError
from pianobridge.resampler import hops_in
from pianobridge_plugins.effects import Effects

BACKLOG = 30  # hops; past this, audio is dropped and shows as a gap
HUNG_SECONDS = 4.0


class Chain:
    def __init__(self, specs: Sequence[str], rate: int, channels: int, deliver: Deliver) -> None:
        self._specs, self._rate, self._deliver = specs, rate, deliver
        self._effects, self._downmix = Effects(specs, rate), Downmix(channels)
        self.latency_seconds = self._effects.latency / rate
        self._queue: SimpleQueue[tuple[list[np.ndarray], int] | None] = SimpleQueue()
        self._blocks: list[np.ndarray] = []
        self._start = self._end = 0
        self._channels, self._busy_since = channels, 0.0

    def hand_over(self, block: np.ndarray, position: int) -> None:
        """Plugins are called once a hop, not once a block: nothing is heard any sooner."""
        if position != self._end:
            self._blocks, self._start = [], position
        self._blocks.append(block.copy())
        self._end, late = position + len(block), self._effects.latency
        if hops_in(self._end - late, self._rate) != hops_in(self._start - late, self._rate):
            if self._queue.qsize() < BACKLOG:
                self._queue.put((self._blocks, self._start))
            self._blocks, self._start = [], self._end

    def finish(self) -> None:
        tail = np.zeros((self._effects.latency, self._channels), np.float32)
        self._queue.put(([*self._blocks, tail], self._start))
        self._queue.put(None)

    def check(self) -> None:
        if 0 < self._busy_since < time.monotonic() - HUNG_SECONDS:
            raise BridgeError(
                f"A plugin has hung: {', '.join(self._specs)}. Update it or leave it out."
            )

    def run(self) -> None:
        expected = written = 0
        while work := self._queue.get():
            block, position = np.concatenate(work[0]), work[1]
            written, expected = written + position - expected, position + len(block)
            self._busy_since = time.monotonic()
            out = self._effects.process(
                self._downmix.step(clean(block))
            )  # a NaN would stay in a filter
            self._busy_since = 0.0
            if len(out):
                self._deliver(out[:, None], written)
            written += len(out)
