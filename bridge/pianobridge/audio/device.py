"""An audio device as the source."""

import time
from collections.abc import Callable
from threading import Event
from typing import Any

import numpy as np

from pianobridge.audio.portaudio import Device, find_device, sounddevice, stream_options
from pianobridge.audio.source import Deliver, DeviceClock, Source, chosen_columns
from pianobridge.daemon.messages import Linked, Notice
from pianobridge.daemon.shared import Header
from pianobridge.errors import BridgeError
from pianobridge.links import JackPatchbay, Link, Links
from pianobridge.settings import Settings

POLL_SECONDS = 0.2
SILENT_POLLS = 5  # counted, not timed: a process that was stopped must not blame the device


class WatchedStream:
    """A started PortAudio stream that notices its own death, which PortAudio often does not."""

    def __init__(
        self,
        kind: str,
        device: Device,
        channels: int,
        buffer: int | None,
        callback: Callable[..., None],
        links: set[Link],
        report: Callable[[object], None],
    ) -> None:
        sd, self._name, self.calls, self._links = sounddevice(), device.name, 0, None
        self._report, self._away = report, False
        patchbay = JackPatchbay() if device.on_jack else None
        others = set(patchbay.ports()) if patchbay else set()

        def counted(*arguments: Any) -> None:
            self.calls += 1
            callback(*arguments)

        try:
            self._stream = getattr(sd, kind)(
                channels=channels, callback=counted, **stream_options(device, buffer)
            )
            self._stream.start()
        except sd.PortAudioError as error:
            raise BridgeError(
                f"Cannot open {device.name!r} ({error.args[0]}). Close any program that holds it, "
                "or try another --host-api or --buffer."
            ) from error
        if patchbay:
            own = [
                name
                for name in patchbay.ports()
                if name not in others and name.startswith("PortAudio")
            ]
            patchbay.rewire(own, device.name)
            self._links = Links(patchbay, own, links, lambda made: report(Linked(made)))
            self._links.review()

    def watch(self, stopping: Event, each_poll: Callable[[], None] = lambda: None) -> None:
        calls, silent = self.calls, 0
        while not stopping.wait(POLL_SECONDS):
            each_poll()
            if self._links:
                self._links.review()
                # On JACK a device is a client, and the stream runs on in silence when it goes.
                away = any(peer.startswith(f"{self._name}:") for peer in self._links.absent)
                if away and not self._away:
                    self._report(
                        Notice(f"The audio device {self._name!r} has gone. Waiting for it.", True)
                    )
                self._away = away
            calls, silent = self.calls, silent + 1 if calls == self.calls else 0
            if silent >= SILENT_POLLS:
                raise BridgeError(
                    f"The audio device {self._name!r} has stopped. Check its cable and its driver."
                )
        self._stream.abort()
        self._stream.close()


class DeviceSource(Source):
    def __init__(
        self, settings: Settings, exact: bool, links: set[Link], report: Callable[[object], None]
    ) -> None:
        self._device = device = find_device("input", settings.input, settings.host_api, exact)
        wanted = settings.input_channels or (1, 2)[: device.channels]
        self._columns = chosen_columns(wanted, device.channels, repr(device.name))
        self.name, self.rate, self.channels = device.name, device.rate, len(wanted)
        self._opened, self._frames = max(wanted), 0
        self._all = self._columns == list(range(self._opened))
        self._target: tuple[Deliver, DeviceClock, Header] | None = None
        self._stream = WatchedStream(
            "RawInputStream", device, self._opened, settings.buffer, self._callback, links, report
        )
        for _ in range(300):
            if self._stream.calls > 1:
                break
            time.sleep(0.01)
        else:
            raise BridgeError(
                f"{device.name!r} opened but delivers no audio. Try another --input or --host-api."
            )
        self.block_seconds = self._frames / self.rate

    def pinned(self) -> dict[str, str]:
        return {"input": self._device.lasting_name, "host_api": self._device.host_api}

    def _callback(self, data: Any, frames: int, _: Any, status: Any) -> None:
        self._frames = frames
        if self._target and frames:
            deliver, clock, header = self._target
            if status:
                header.dropouts += 1
            block = np.ndarray((frames, self._opened), np.float32, data)
            deliver(block if self._all else block[:, self._columns], clock.place(frames))

    def run(self, deliver: Deliver, header: Header, stopping: Event) -> None:
        self._target = deliver, DeviceClock(header, self.rate), header
        self._stream.watch(stopping)
