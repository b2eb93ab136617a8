"""One network feeding two judges: the mode's, for what is sent, and studio's, for the take."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from pianobridge.events import Event, Gap
from pianobridge.mapping import Mapper
from pianobridge.model import Model
from pianobridge.running import LiveJudge, decoder_for, listener_for
from pianobridge.settings import Settings


class Route:
    """One mode's events, mapped."""

    def __init__(self, mode: str, settings: Settings) -> None:
        self.mode, self.mapper = mode, Mapper(settings)
        self.events: list[Event] = []


class Hearing:
    def __init__(self, model: Model, settings: Settings, seconds: float = 0) -> None:
        """`seconds` is how much audio an earlier engine has heard."""
        self._model, self.settings, self.seconds = model, settings, seconds
        self._listener = listener_for(model, 48000, settings.tuning)
        self._sent = Route(settings.mode, settings)
        self._routes = [self._sent, *[Route("studio", settings)] * settings.takes]
        self._decoders: dict[str, LiveJudge] = {}
        self.configure(settings)

    def configure(self, settings: Settings) -> None:
        """Held notes ring on through a change of expression, and end at any deeper one."""
        settings = replace(settings, mode=self._model.mode_for(settings.mode))
        old, self.settings = self.settings, settings
        if (old.pedal, old.level, old.tuning) != (settings.pedal, settings.level, settings.tuning):
            self.finish()
            self._decoders.clear()
            self._listener.retune(settings.tuning)
        if settings.mode != old.mode:
            self.let_go()
            self._sent.mode = settings.mode
        self._decoders = {
            route.mode: self._decoders.get(route.mode)
            or decoder_for(self._model, settings, route.mode)
            for route in self._routes
        }
        for decoder in self._decoders.values():
            decoder.set_sensitivity(settings.sensitivity)
        for route in self._routes:
            route.mapper.configure(settings)

    def hear(self, block: np.ndarray, position: int, rate: int) -> int:
        """Returns how many hops that completed."""
        if rate != self._listener.intake.rate:
            self._judge(self._listener.flush())
            self._listener = listener_for(self._model, rate, self.settings.tuning)
        intake = self._listener.intake
        if position != intake.samples:
            self._skip_to(position, position / rate)
        before = intake.hops
        self._judge(self._listener.listen(block))
        self.seconds = (position + len(block)) / rate
        return intake.hops - before

    def finish(self) -> None:
        self._judge(self._listener.flush())
        for mode, decoder in self._decoders.items():
            self._route(mode, decoder.finish(self.seconds))

    def let_go(self) -> None:
        """Ends the notes that were sent. The take keeps them as they were played."""
        self._sent.events += self._sent.mapper.release(self.seconds)

    def collect(self) -> tuple[list[Event], list[Event]]:
        """The events to send, and those for the take."""
        found: list[list[Event]] = [[], []]
        for i, route in enumerate(self._routes):
            found[i], route.events = route.events, found[i]
        return found[0], found[1]

    def _skip_to(self, position: int, seconds: float) -> None:
        self.finish()
        self._listener.skip_to(position)
        for mode, decoder in self._decoders.items():
            decoder.resume(seconds)
            self._route(mode, [Gap(self.seconds, seconds)])

    def _judge(self, frames: Iterable[object]) -> None:
        for frame in frames:
            for mode, decoder in self._decoders.items():
                if events := decoder.step(frame):
                    self._route(mode, events)

    def _route(self, mode: str, events: list[Event]) -> None:
        for route in self._routes:
            if route.mode == mode:
                route.events += route.mapper.map(events)
