"""Makes and removes the sound server's side of the virtual input.

As a child process it does nothing but wait, and remove the device when the supervisor goes,
however that happens.
"""

import subprocess

from pianobridge.daemon.child import Parent
from pianobridge.errors import BridgeError

MARK = "pianobridge.virtual=1"


def missing_tools() -> BridgeError:
    return BridgeError(
        "--virtual-input needs Linux with pactl and parec: sudo apt-get install pulseaudio-utils"
    )


def pactl(*arguments: str) -> list[list[str]]:
    try:
        done = subprocess.run(
            ["pactl", *arguments], capture_output=True, text=True, check=True, timeout=3
        )
    except FileNotFoundError as error:
        raise missing_tools() from error
    except subprocess.SubprocessError as error:
        raise BridgeError(
            "--virtual-input needs PipeWire or PulseAudio, and neither answers. Start one."
        ) from error
    return [line.split() for line in done.stdout.splitlines()]


def our_modules(name: str) -> list[str]:
    rows = pactl("list", "short", "modules")
    return [
        row[0] for row in rows if f"sink_name={name}" in row and any(MARK in word for word in row)
    ]


def create_sink(name: str) -> None:
    """One that we left behind is used again, so whatever plays into it stays connected."""
    if our_modules(name):
        return
    if any(name in row[1:2] for row in pactl("list", "short", "sinks")):
        raise BridgeError(
            f"An audio device called {name!r} already exists. Give --virtual-input another name."
        )
    # The lowest priority keeps the session manager from making it the default output.
    properties = f"device.description={name} priority.session=0 priority.driver=0 {MARK}"
    pactl(
        "load-module",
        "module-null-sink",
        f"sink_name={name}",
        "rate=48000",
        "channels=2",
        f"sink_properties='{properties}'",
    )


def main(parent: Parent, name: str) -> None:
    parent.stopping.wait()
    for module in our_modules(name):
        pactl("unload-module", module)
