"""Finds audio devices, through sounddevice."""

import os
import re
import sys
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from pianobridge.errors import BridgeError
from pianobridge.names import find_by_name

PREFERRED = ("JACK", "WASAPI", "Core Audio", "ALSA")  # host APIs with the lowest latency first


def sounddevice(host_api: str | None = None) -> ModuleType:
    if host_api and "asio" in host_api.lower():
        os.environ["SD_ENABLE_ASIO"] = "1"  # only on request: loading it seizes some drivers
    try:
        import sounddevice
    except OSError as error:
        raise BridgeError(
            "PortAudio is missing. Install it: sudo apt-get install libportaudio2"
        ) from error
    return sounddevice


@dataclass(frozen=True)
class Device:
    index: int
    name: str
    host_api: str
    channels: int
    rate: int
    default: bool

    @property
    def lasting_name(self) -> str:
        """Without ALSA's card number, which changes when a device is plugged in again."""
        return re.sub(r"\(hw:\d+,", "(hw:", self.name)

    @property
    def on_jack(self) -> bool:
        return "JACK" in self.host_api


def devices(direction: str, host_api: str | None) -> list[Device]:
    """For "input" or "output", best host API first."""
    sd = sounddevice(host_api)
    apis = sd.query_hostapis()
    wanted = (
        host_api
        and apis[
            find_by_name(
                host_api.replace("coreaudio", "core audio"), [a["name"] for a in apis], "host API"
            )
        ]
    )
    found = []
    for info in sd.query_devices():
        api, channels = apis[info["hostapi"]], info[f"max_{direction}_channels"]
        if channels and (not wanted or api == wanted):
            # JACK has no default of its own, and PortAudio would name any client that has a port.
            default = (
                info["name"] == "system"
                if "JACK" in api["name"]
                else api[f"default_{direction}_device"] == info["index"]
            )
            found.append(
                Device(
                    info["index"],
                    info["name"],
                    api["name"],
                    channels,
                    round(info["default_samplerate"]),
                    default,
                )
            )
    return sorted(
        found,
        key=lambda d: next(
            (i for i, name in enumerate(PREFERRED) if name in d.host_api), len(PREFERRED)
        ),
    )


def find_device(
    direction: str, part: str | None, host_api: str | None, exact: bool = False
) -> Device:
    """One device often appears under several host APIs. That is no ambiguity: the best one wins."""
    found = devices(direction, host_api)
    if part is None:
        if not found:
            raise BridgeError(
                f"There is no audio {direction}. Connect a device or start JACK; "
                "`pianobridge demo` needs neither."
            )
        if default := next((device for device in found if device.default), None):
            return default
        raise BridgeError(
            f"No audio {direction} is the default. "
            f"Choose one of {[d.name for d in found]} with --{direction}."
        )
    if same := [device for device in found if part in (device.name, device.lasting_name)]:
        found, part = same, "" if "(hw:" in part else part
    elif exact:
        raise BridgeError(f"The audio device {part!r} is not there. Plug it in, or start it again.")
    best = next((d.host_api for d in found if part.casefold() in d.name.casefold()), None)
    found = [device for device in found if best in (None, device.host_api)]
    return found[find_by_name(part, [device.name for device in found], f"audio {direction}")]


def stream_options(device: Device, buffer: int | None) -> dict[str, Any]:
    """At the device's own rate, which it cannot refuse."""
    options = {"device": device.index, "samplerate": device.rate, "dtype": "float32"}
    if sys.platform == "win32" and "WASAPI" in device.host_api:
        options["extra_settings"] = sounddevice().WasapiSettings(auto_convert=True)
    return options | {
        "blocksize": buffer or 0,
        "latency": buffer / device.rate if buffer else "low",
    }
