"""What the benchmarks share."""

import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from pianobridge_models import datasets
from pianobridge_models.notes import read_midi
from pianobridge_models.sound import read_mono


def end_to_end(folder: Path, rate: int, rest: float = 0) -> tuple[np.ndarray, np.ndarray]:
    """A folder's recordings one after another, with `rest` seconds between; and their notes."""
    parts, notes, seconds = [], [], 0.0
    for pair in datasets.test_pairs(folder):
        parts.append(np.pad(read_mono(pair.audio, rate), (0, round(rest * rate))))
        notes.append(read_midi(pair.midi).moved(-seconds).notes)
        seconds += len(parts[-1]) / rate
    return np.concatenate(parts), np.concatenate(notes)


def times_us(work: Callable[[int], object], numbers: range) -> list[float]:
    times = []
    for number in numbers:
        began = time.perf_counter()
        work(number)
        times.append(1e6 * (time.perf_counter() - began))
    return times


def medians_us(works: dict[str, Callable[[int], object]], count: int) -> dict[str, float]:
    """They take turns, 250 calls at a time, so that a drifting machine treats all alike."""
    times: dict[str, list[float]] = {name: [] for name in works}
    for first in range(0, count, 250):
        for name, work in works.items():
            times[name] += times_us(work, range(first, min(count, first + 250)))
    return {name: float(np.median(each)) for name, each in times.items()}


@contextmanager
def private_home() -> Iterator[Path]:
    """Keeps a benchmark's daemons away from the user's settings, takes and JACK server."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update({f"XDG_{kind}_HOME": folder for kind in ("CONFIG", "DATA", "STATE")})
        os.environ.update(JACK_DEFAULT_SERVER=f"bench-{os.getpid()}", JACK_NO_START_SERVER="1")
        yield Path(folder)
