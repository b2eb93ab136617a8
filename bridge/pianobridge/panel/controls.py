"""What the page may ask for. Each request is checked as a flag would be."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from pianobridge.daemon.supervisor import Supervisor
from pianobridge.errors import BridgeError
from pianobridge.settings import Settings
from pianobridge.settings_file import DEFAULT_PRESET, FIELDS, SettingsFile

# No setting that names a file is among them: a plugin or a model is code.
EDITABLE = (
    "input", "host_api", "input_channels", "midi_api", "port", "mode", "sensitivity", "pedal",
    "tuning", "midi_channel", "transpose", "split", "velocity_curve",
)  # fmt: skip
SAVED = (*EDITABLE, "level", "played_range", "velocity_range")
FIXED_FOR_A_RUN = ("takes", "record_audio", "instrument", "output")
ROUTING = ("input", "host_api", "input_channels", "buffer", "midi_api", "port_name", "port")
CALIBRATION_SECONDS = 30


class Controls:
    def __init__(
        self, daemon: Supervisor, path: Path | None, preset: str | None, say: Callable[[str], None]
    ):
        self._daemon, self._path, self.preset, self._say = daemon, path, preset, say
        self.presets = list(SettingsFile(path).presets)
        self._calibrating: Any = None
        self._calibrate_until = 0.0
        self._outcome: Future[tuple[dict[str, Any], str]] | None = None

    @property
    def calibration_left(self) -> int | None:
        """Seconds of listening; 0 while the result is worked out."""
        return (
            max(0, round(self._calibrate_until - time.monotonic())) if self._calibrating else None
        )

    def obey(self, request: Any) -> None:
        match request:
            case {"set": dict(texts)}:
                self._change({name: self._parsed(name, text) for name, text in texts.items()})
            case {"mute": bool(muted)}:
                self._daemon.change(self._daemon.plan.settings, muted)
            case {"panic": True}:
                self._daemon.panic()
            case {"preset": str(name)}:
                self._load(name)
            case {"save": str(name)} if 0 < len(name.strip()) <= 60 and name.isprintable():
                self._store(
                    name.strip(), {key: getattr(self._daemon.plan.settings, key) for key in SAVED}
                )
                self._say(f"Saved the preset {name.strip()!r}.")
            case {"calibrate": bool(start)}:
                self._begin_calibration(start)
            case _:
                raise BridgeError("The page asked for something that cannot be done. Reload it.")

    def go_on_calibrating(self) -> None:
        if self._outcome and self._outcome.done():
            outcome, self._outcome, self._calibrating = self._outcome, None, None
            values, report = outcome.result()
            self._change(values)
            self._store(self.preset or DEFAULT_PRESET, values)
            self._say(f"{report} Stored in the preset {self.preset!r}.")
        elif self._calibrating and not self._outcome:
            self._calibrating.listen()
            if time.monotonic() > self._calibrate_until:
                self._outcome = ThreadPoolExecutor(1).submit(
                    self._calibrating.result, self._daemon.plan.settings
                )

    def _begin_calibration(self, start: bool) -> None:
        from pianobridge.daemon.calibrating import Calibrating  # loads the model's libraries

        shared, self._outcome = self._daemon.shared, None
        self._calibrating = Calibrating(shared, shared.header.heard_seconds) if start else None
        self._calibrate_until = time.monotonic() + CALIBRATION_SECONDS

    @staticmethod
    def _parsed(name: str, text: object) -> Any:
        if (
            name not in EDITABLE
            or not isinstance(text, str)
            or (name, text.strip()) == ("input", "-")
        ):
            raise BridgeError(f"{name!r} cannot be set to that from the panel.")
        try:
            return FIELDS[name].metadata["parse"](text) if text else FIELDS[name].default
        except ValueError as error:
            raise BridgeError(f"For {name.replace('_', ' ')}, {error}.") from error

    def _change(self, values: dict[str, Any]) -> None:
        plan = self._daemon.plan
        self._daemon.change(replace(plan.settings, **values), plan.muted)

    def _load(self, name: str) -> None:
        """What the preset leaves out goes back to its default, except for the connections."""
        stored = SettingsFile(self._path).values(name)
        values = {key: value for key, value in vars(Settings()).items() if key not in ROUTING}
        values |= {"host_api": None, "input_channels": None} if "input" in stored else {}
        self._change(
            {key: value for key, value in (values | stored).items() if key not in FIXED_FOR_A_RUN}
        )
        self.preset = name

    def _store(self, name: str, values: dict[str, Any]) -> None:
        SettingsFile(self._path).store(name, values)
        self.preset, self.presets = name, list(SettingsFile(self._path).presets)
