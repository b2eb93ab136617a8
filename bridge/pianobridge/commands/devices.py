"""`pianobridge devices`."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial

from pianobridge.audio.portaudio import devices
from pianobridge.errors import BridgeError
from pianobridge.midi import binding
from pianobridge.quiet import silenced_stderr


def audio(direction: str, host_api: str | None) -> Iterator[str]:
    for device in devices(direction, host_api):
        default = ", default" if device.default else ""
        yield (
            f"{device.name}  ({device.host_api}, {device.channels} channels, {device.rate} "
            f"Hz{default})"
        )


def section(title: str, lines: Callable[[], Iterator[str] | list[str]]) -> None:
    try:
        with silenced_stderr():
            found = list(lines())
    except BridgeError as error:
        found = [str(error)]
    print(title, *(f"  {line}" for line in found or ["none"]), sep="\n")


def main(args: Namespace) -> None:
    if args.host_api:
        with silenced_stderr():
            devices("input", args.host_api)  # a wrong name is an error, not a line of the list
    for direction in ("input", "output"):
        section(f"Audio {direction}s (--{direction}):", partial(audio, direction, args.host_api))
    for api in binding.APIS:
        section(f"Existing MIDI ports (--midi-api {api} --port):", partial(binding.port_names, api))
