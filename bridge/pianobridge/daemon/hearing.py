"""One network feeding two judges: the events to send, and studio mode's for the take."""

import numpy as np

from pianobridge.decoder import Decoder
from pianobridge.events import Event, Gap
from pianobridge.listener import Frame, Listener
from pianobridge.mapping import Mapper
from pianobridge.model import Model
from pianobridge.settings import Settings


class Judge:
    def __init__(self, model: Model, settings: Settings, mode: str) -> None:
        self.decoder, self.mapper = Decoder.of(model.settings, settings, mode), Mapper(settings)
        self._events: list[Event] = []

    def step(self, frame: Frame) -> None:
        if events := self.decoder.step(frame):
            self._events += self.mapper.map(events)

    def finish(self, seconds: float, gap_until: float | None = None) -> None:
        self._events += self.mapper.map(self.decoder.finish(seconds))
        if gap_until is not None:
            self._events.append(Gap(seconds, gap_until))
            self.decoder.resume(gap_until)

    def collect(self) -> list[Event]:
        events, self._events = self._events, []
        return events


class Hearing:
    def __init__(self, model: Model, settings: Settings, seconds: float = 0) -> None:
        """`seconds` is how much audio an earlier engine has heard."""
        self._model, self._settings, self.seconds = model, settings, seconds
        self._listener = Listener(48000, model, settings.tuning)
        self.judges = [Judge(model, settings, settings.mode)]
        if settings.takes and settings.mode != "studio":
            self.judges.append(Judge(model, settings, "studio"))

    def hear(self, block: np.ndarray, position: int, rate: int) -> int:
        """Returns how many hops that completed."""
        if rate != self._listener.intake.rate:
            self._listener = Listener(rate, self._model, self._settings.tuning)
        if position != self._listener.intake.samples:
            self._listener.skip_to(position)
            for judge in self.judges:
                judge.finish(self.seconds, position / rate)
        before = self._listener.intake.hops
        for frame in self._listener.listen(block):
            for judge in self.judges:
                judge.step(frame)
        self.seconds = (position + len(block)) / rate
        return self._listener.intake.hops - before

    def finish(self) -> None:
        for judge in self.judges:
            judge.finish(self.seconds)

    def collect(self) -> tuple[list[Event], list[Event]]:
        """The events to send, and those for the take."""
        found = [judge.collect() for judge in self.judges]
        return found[0], found[-1]
