"""What every source of audio has, and the two ways that one keeps time."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from threading import Event

import numpy as np

from pianobridge.daemon.shared import Header
from pianobridge.errors import BridgeError

Deliver = Callable[[np.ndarray, int], None]  # [samples, channels], and the first one's position
LOST_SECONDS = 0.15  # audio this much later than its clock says has a hole before it
DRIFT = 0.02  # how fast our idea of a device's clock may follow it
BLOCK_SECONDS = 0.004


class Source(ABC):
    name: str
    rate: int
    channels: int
    block_seconds = BLOCK_SECONDS
    paced = True

    def pinned(self) -> dict[str, str]:
        return {}

    @abstractmethod
    def run(self, deliver: Deliver, header: Header, stopping: Event) -> None:
        """Returns when the audio ends or `stopping` is set. Raises BridgeError if it is lost."""


def chosen_columns(wanted: tuple[int, ...] | None, available: int, name: str) -> list[int]:
    if wanted and max(wanted) > available:
        raise BridgeError(
            f"{name} has {available} channel(s), so there is no channel {max(wanted)}. "
            "Correct --input-channels."
        )
    return [channel - 1 for channel in wanted] if wanted else list(range(available))


class DeviceClock:
    """Gives positions to blocks that come at a device's own pace, leaving room for lost ones."""

    def __init__(self, header: Header, rate: int) -> None:
        self._header, self._rate = header, rate
        self._position = -(-header.written * rate // header.rate) if header.rate else 0

    def place(self, count: int) -> int:
        header, seconds = self._header, count / self._rate
        origin = time.perf_counter() - self._position / self._rate - seconds
        late = origin - (header.origin or origin)
        if late > LOST_SECONDS + 2 * seconds:
            self._position += round(late * self._rate)
        else:
            header.origin = origin - max(0, late - DRIFT * seconds)
        self._position += count
        return self._position - count


def in_real_time(
    chunks: Iterable[np.ndarray], rate: int, deliver: Deliver, header: Header, stopping: Event
) -> None:
    """Plays as a device would: what could not be delivered in time is lost."""
    header.origin = origin = header.origin or time.perf_counter()
    position, size, done = 0, round(BLOCK_SECONDS * rate), header.written
    for chunk in chunks:
        for first in range(0, len(chunk), size):
            block = chunk[first : first + size]
            wait = origin + (position + len(block)) / rate - time.perf_counter()
            if wait > 0:
                time.sleep(wait)
            if stopping.is_set():
                return
            if wait > -LOST_SECONDS and position >= done:
                deliver(block, position)
            position += len(block)
