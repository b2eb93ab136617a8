"""A virtual MIDI port of our own, or an existing one found by name."""

import re
import time
from collections.abc import Callable
from typing import Any

from pianobridge.errors import BridgeError
from pianobridge.midi import binding
from pianobridge.names import find_by_name

WINDOWS_LOOPBACK = re.compile(r"loopmidi|loopbe|loopback(?!.*\(B\))", re.IGNORECASE)
DRAIN_SECONDS = 0.1  # for the last messages to reach their readers before the port goes


def windows_loopback(names: list[str], preferred: str) -> str:
    """Windows cannot make a port, and its first one is a synth, so look for a loopback."""
    found = [name for name in names if preferred.casefold() in name.casefold()]
    found += filter(WINDOWS_LOOPBACK.search, names)
    if not found:
        raise BridgeError(
            f"Windows needs a loopback MIDI port. Make one called {preferred!r} in loopMIDI or in "
            "the MIDI Settings app, or choose another port with --port."
        )
    return found[0]


def renumbered(stored: str, names: list[str]) -> str:
    """On Windows a name ends in its place in the list, which moves as devices come and go."""
    unnumbered = {name.rpartition(" ")[0]: name for name in names}
    stem, _, number = stored.rpartition(" ")
    moved = number.isdigit() and not any(stored in name for name in names)
    return unnumbered.get(stem, stored) if moved else stored


def taken(name: str) -> BridgeError:
    return BridgeError(
        f"The MIDI port {name!r} is already in use: another pianobridge is running. "
        "Stop that one, or give this one another --port-name."
    )


class Port:
    def __init__(self, api: str, name: str, existing: str | None) -> None:
        self.api = api
        if api == "winmm" and not existing:
            existing = windows_loopback(binding.port_names(api), name)
        if api == "coremidi" and not name.isascii():  # RtMidi would garble it, or crash
            raise BridgeError(
                f"On macOS, {name!r} cannot name a port. Give --port-name no accents."
            )
        if not existing and any(
            other.partition(":")[0] == name for other in binding.port_names(api, "in")
        ):
            raise taken(name)
        self._out = binding.client(api, name)
        try:
            if existing:
                names = self._out.get_ports()
                if api == "winmm":
                    existing = renumbered(existing, names)
                index = find_by_name(existing, names, "MIDI port")
                self._out.open_port(index, "out")
                self.name: str = names[index]
            else:
                # CoreMIDI shows a port's own name alone; the others put the client's before it.
                self._out.open_virtual_port(name if api == "coremidi" else "out")
                self.name = name if api == "coremidi" else f"{name}:out"
        except binding.RtMidiError as error:
            raise BridgeError(
                f"Cannot open the MIDI port ({error}). Close any program that holds it."
            ) from error

    def send(self, message: bytes) -> None:
        try:
            self._out.send_message(list(message))
        except binding.RtMidiError as error:
            raise BridgeError(f"The MIDI port {self.name!r} is gone ({error}).") from error

    def close(self) -> None:
        time.sleep(DRAIN_SECONDS)
        self._out.close_port()
        self._out.delete()


def listen(api: str, part: str, receive: Callable[[bytes], None]) -> Any:
    """Calls `receive`, on RtMidi's thread, for as long as the result is kept."""
    reader = binding.client(api, "midi-reader", "in")
    reader.open_port(find_by_name(part, reader.get_ports(), "MIDI source"), "in")
    if binding.rtmidi.__name__ == "rtmidi":
        reader.set_callback(lambda event, _: receive(bytes(event[0])))
    else:
        reader.set_callback(lambda message, *_: receive(bytes(message)))
    return reader
