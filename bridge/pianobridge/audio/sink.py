"""Makes and removes the sound server's side of the virtual input.

As a child process it does nothing but wait, and remove the device when the supervisor goes,
however that happens.
"""

import os
import re
import subprocess
from multiprocessing import parent_process
from pathlib import Path

from pianobridge.daemon.child import Parent
from pianobridge.errors import BridgeError

OWNER = "pianobridge.owner"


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


def modules(name: str) -> dict[str, int]:
    """The modules of that name which a pianobridge loaded, and the process that owns each."""
    rows = [row for row in pactl("list", "short", "modules") if f"sink_name={name}" in row]
    owners = ((row[0], re.search(rf"{OWNER}=(\d+)", " ".join(row))) for row in rows)
    return {module: int(owner[1]) for module, owner in owners if owner}


def create_sink(name: str) -> None:
    """Our own outlives this process, so whatever plays into it stays connected."""
    for module, owner in modules(name).items():
        if owner == os.getppid():
            return
        if not Path(f"/proc/{owner}").exists():
            pactl("unload-module", module)
    if any(name in row[1:2] for row in pactl("list", "short", "sinks")):
        raise BridgeError(
            f"An audio device called {name!r} already exists. Give --virtual-input another name."
        )
    # The lowest priority keeps the session manager from making it the default output.
    properties = (
        f"device.description={name} priority.session=0 priority.driver=0 {OWNER}={os.getppid()}"
    )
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
    supervisor = parent_process()
    for module, owner in modules(name).items():
        if supervisor and owner == supervisor.pid:
            pactl("unload-module", module)
