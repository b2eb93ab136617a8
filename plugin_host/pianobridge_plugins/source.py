"""A hosted instrument, played from a MIDI file or port, as the source."""

from collections import deque
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from threading import Event

import numpy as np

from pianobridge.audio.source import BLOCK_SECONDS, Deliver, Source, in_real_time
from pianobridge.daemon.shared import Header
from pianobridge.midi.reading import SUFFIXES, read_messages
from pianobridge_plugins.instrument import Instrument

RINGING_SECONDS = 1.5  # played on after a file's last message


class InstrumentSource(Source):
    rate, channels = 48000, 1

    def __init__(self, spec: str, midi: str, api: str | None) -> None:
        self._waiting: deque[tuple[bytes, float]] = deque()
        self._seconds = np.inf
        if Path(midi).suffix.lower() in SUFFIXES:
            messages = read_messages(Path(midi))
            times = list(accumulate(message.time for message in messages))
            self._waiting += (
                (bytes(m.bytes()), t)
                for m, t in zip(messages, times, strict=True)
                if hasattr(m, "channel") and not m.is_meta
            )
            self._seconds = max(times, default=0) + RINGING_SECONDS
        else:
            from pianobridge.midi import binding, port

            self._reader = port.listen(
                binding.working_api(api), midi, lambda data: self._waiting.append((data, 0.0))
            )
        self._instrument = Instrument(spec, self.rate)
        self.name = f"{self._instrument.name}, played from {midi}"

    def run(self, deliver: Deliver, header: Header, stopping: Event) -> None:
        in_real_time(self._blocks(), self.rate, deliver, header, stopping)

    def _blocks(self) -> Iterator[np.ndarray]:
        position, waiting = 0, self._waiting
        while position < self._seconds * self.rate:
            due, end = [], position + round(BLOCK_SECONDS * self.rate)
            while waiting and (next_at := round(waiting[0][1] * self.rate)) < end:
                if next_at > position:
                    end = next_at
                else:
                    due.append(waiting.popleft()[0])
            yield self._instrument.render(due, end - position).mean(1, keepdims=True)
            position = end
