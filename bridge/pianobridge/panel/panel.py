"""Joins a run to its page. Everything here happens on the supervisor's main thread."""

import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from pianobridge.daemon.display import Display, delay_ms
from pianobridge.daemon.health import decibels
from pianobridge.daemon.messages import Heard, Meter
from pianobridge.daemon.supervisor import Message, Supervisor
from pianobridge.errors import BridgeError
from pianobridge.events import as_dict
from pianobridge.files import replacing
from pianobridge.folders import state_folder
from pianobridge.mapping import velocity_table
from pianobridge.panel.controls import EDITABLE, Controls
from pianobridge.panel.server import Server


class Panel:
    def __init__(
        self, daemon: Supervisor, display: Display, settings_file: Path | None, preset: str | None
    ):
        self._daemon, self._health, self._server = daemon, display.health, Server()
        self._controls = Controls(
            daemon, settings_file, preset, lambda text: self._server.send({"done": text})
        )
        self.address = self._server.address
        self._shown: dict[str, Any] = {}
        display.on_warning = self._warn

    def __enter__(self) -> "Panel":
        return self

    def __exit__(self, *_: object) -> None:
        self._server.close()

    def open_browser(self) -> None:
        """Through a private file: on a command line, other users could read the token."""
        door = state_folder() / "panel.html"
        with suppress(OSError):
            with replacing(door, 0o600) as file:
                file.write(f'<meta http-equiv="refresh" content="0; url={self.address}">'.encode())
            threading.Thread(target=webbrowser.open, args=[door.as_uri()], daemon=True).start()

    def attend(self, message: Message) -> None:
        if isinstance(message, Heard) and message.sent:
            self._server.send({"events": [as_dict(event) for event in message.sent]})
        elif isinstance(message, Meter):
            meter = {
                "seconds": message.seconds,
                "level": decibels(self._health.peak),
                "load": self._health.load,
            }
            self._server.send({"meter": meter | {"dropouts": self._daemon.shared.header.dropouts}})
        elif message is None:
            while self._server.requests:
                self._try(partial(self._controls.obey, self._server.requests.popleft()))
                self._shown = {}  # so that a control that was refused goes back
            self._try(self._controls.go_on_calibrating)
            if (state := self._state()) != self._shown:
                self._shown = state
                self._server.send({"state": state}, greeting=True)

    def _try(self, action: Callable[[], None]) -> None:
        try:
            action()
        except (BridgeError, OSError) as error:
            self._warn(str(error))

    def _warn(self, text: str) -> None:
        self._server.send({"warning": text})

    def _state(self) -> dict[str, Any]:
        daemon, controls = self._daemon, self._controls
        plan, listening = daemon.plan, daemon.listening
        delay = listening and delay_ms(listening, plan.settings, daemon.shared.header.spread)
        return {
            "settings": {name: getattr(plan.settings, name) for name in EDITABLE},
            "velocities": velocity_table(plan.settings),
            "source": listening and listening.input.name,
            "device": not (
                plan.input_file
                or plan.input_instrument
                or plan.virtual_input
                or plan.settings.input == "-"
            ),
            "port": listening and listening.port.name,
            "api": listening and listening.port.api,
            "delay": delay and round(sum(delay.values())),
            "muted": plan.muted,
            "troubles": [said[-1] for said in daemon.troubles.values()],
            "preset": controls.preset,
            "presets": controls.presets,
            "calibrating": controls.calibration_left,
        }
