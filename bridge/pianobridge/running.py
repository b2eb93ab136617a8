"""The listener and the decoder that a model file calls for."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, Protocol

import numpy as np

from pianobridge.bulk import BulkListener
from pianobridge.decoder import Decoder
from pianobridge.events import Event
from pianobridge.listener import Listener
from pianobridge.model import Model
from pianobridge.settings import Settings
from pianobridge.spectra import HOP_SECONDS
from pianobridge.strikes import STUDIO_DELAY
from pianobridge.windowed.decoder import RollDecoder
from pianobridge.windowed.listener import FILE_STEP, LIVE_STEP, WindowListener, live_delay
from pianobridge.windowed.settings import WindowSettings


class Judge(Protocol):
    """Takes whatever the model's listener gives."""

    def step(self, judgement: Any, /) -> list[Event]: ...

    def finish(self, seconds: float) -> list[Event]: ...


class LiveJudge(Judge, Protocol):
    def set_sensitivity(self, sensitivity: float) -> None: ...

    def resume(self, seconds: float) -> None: ...


def listener_for(
    model: Model, rate: float, tuning_hz: float, step: int = LIVE_STEP
) -> Listener | WindowListener:
    if isinstance(model.settings, WindowSettings):
        return WindowListener(rate, model.session(1), model.settings, tuning_hz, step)
    return Listener(rate, model, tuning_hz)


def decoder_for(model: Model, settings: Settings, mode: str | None = None) -> LiveJudge:
    if isinstance(model.settings, WindowSettings):
        return RollDecoder(model.settings, settings.sensitivity)
    return Decoder(
        model.settings, mode or settings.mode, settings.sensitivity, settings.pedal, settings.level
    )


def constant_delay(model: Model) -> float:
    """In studio mode, which is the only one that a windowed model has."""
    if isinstance(model.settings, WindowSettings):
        return live_delay(model.settings)
    return STUDIO_DELAY * HOP_SECONDS


def decoded(
    blocks: Iterable[np.ndarray],
    rate: int,
    model: Model,
    decoders: Sequence[Judge],
    tuning_hz: float = 440,
    as_if_live: bool = False,
    threads: int = 1,
) -> list[list[Event]]:
    """Each decoder's events, from one pass of the network over a whole recording."""
    judgements: Iterable[object]
    listener: BulkListener | Listener | WindowListener
    if as_if_live or model.windowed:
        listener = listener_for(model, rate, tuning_hz, LIVE_STEP if as_if_live else FILE_STEP)
        judgements = chain(chain.from_iterable(map(listener.listen, blocks)), listener.flush())
    else:
        listener = BulkListener(rate, model, tuning_hz, threads)
        judgements = listener.listen(blocks)
    events: list[list[Event]] = [[] for _ in decoders]
    for judgement in judgements:
        for decoder, found in zip(decoders, events, strict=True):
            found += decoder.step(judgement)
    for decoder, found in zip(decoders, events, strict=True):
        found += decoder.finish(listener.intake.samples / rate)
    return events
