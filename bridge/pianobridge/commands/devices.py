"""`pianobridge devices`."""

import json
from argparse import Namespace
from dataclasses import asdict
from typing import Any

from pianobridge.audio.portaudio import devices
from pianobridge.errors import BridgeError
from pianobridge.midi import binding
from pianobridge.quiet import silenced_stderr


def listing(host_api: str | None) -> dict[str, Any]:
    found: dict[str, Any] = {"midi": {}, "problems": {}}
    for direction in ("input", "output"):
        found[direction] = [asdict(device) for device in devices(direction, host_api)]
    for api in binding.APIS:
        try:
            found["midi"][api] = binding.port_names(api)
        except BridgeError as error:
            found["problems"][api] = str(error)
    return found


def section(title: str, lines: list[str]) -> None:
    print(title, *(f"  {line}" for line in lines or ["none"]), sep="\n")


def main(args: Namespace) -> None:
    with silenced_stderr():
        found = listing(args.host_api)
    if args.json:
        print(json.dumps(found))
        return
    for direction in ("input", "output"):
        form = "{name}  ({host_api}, {channels} channels, {rate} Hz)"
        lines = [
            form.format(**device) + "  default" * device["default"] for device in found[direction]
        ]
        section(f"Audio {direction}s (--{direction}):", lines)
    for api in binding.APIS:
        lines = found["midi"][api] if api in found["midi"] else [found["problems"][api]]
        section(f"Existing MIDI ports (--midi-api {api} --port):", lines)
