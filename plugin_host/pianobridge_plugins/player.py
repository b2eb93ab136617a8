"""The instrument process: plays our notes on a hosted instrument, to an audio output."""

import select
from collections import deque
from typing import Any

import numpy as np

from pianobridge.audio.device import WatchedStream
from pianobridge.audio.portaudio import find_device
from pianobridge.daemon.child import Parent, settle
from pianobridge.daemon.messages import Alive, InstrumentOpen
from pianobridge.daemon.plan import Plan
from pianobridge.daemon.shared import Shared
from pianobridge.links import Link
from pianobridge_plugins.instrument import Instrument


def main(parent: Parent, plan: Plan, shared: Shared, links: set[Link]) -> None:
    settings = plan.settings
    assert settings.instrument
    device = find_device("output", settings.output, settings.host_api)
    instrument, line = Instrument(settings.instrument, device.rate), shared.notes.reader
    waiting: deque[bytes] = deque()
    while select.select([line], [], [], 0)[0]:  # what was played while no instrument listened
        line.recv(3 * 1024)

    def receive() -> None:
        with line.makefile("rb") as messages:
            while message := messages.read(3):
                waiting.append(message)

    def play(out: np.ndarray, frames: int, *_: Any) -> None:
        messages = [waiting.popleft() for _ in range(len(waiting))]
        sound = np.nan_to_num(instrument.render(messages, frames)[:, : out.shape[1]]).clip(-1, 1)
        out[: frames - len(sound)], out[frames - len(sound) :] = 0, sound  # short while it fills

    parent.thread(receive, "notes")
    stream = WatchedStream(
        "OutputStream",
        device,
        min(2, device.channels),
        settings.buffer,
        play,
        links,
        parent.tell,
    )
    settle()
    parent.tell(InstrumentOpen(f"{instrument.name}, out of {device.name}"))
    stream.watch(parent.stopping, lambda: parent.tell(Alive()))
