"""`pianobridge demo`."""

import os
from argparse import Namespace
from itertools import count
from pathlib import Path

from pianobridge.assets import DEMO_CLIP
from pianobridge.daemon.display import Display
from pianobridge.daemon.messages import Heard
from pianobridge.daemon.plan import Plan
from pianobridge.daemon.supervisor import Supervisor
from pianobridge.errors import BridgeError
from pianobridge.events import NoteOn
from pianobridge.midi import binding
from pianobridge.midi.file import MidiTrack
from pianobridge.pitch import note_name
from pianobridge.quiet import silenced_stderr
from pianobridge.settings import Settings


def free_port_name() -> str | None:
    """None where there are no virtual ports: the demo never plays into somebody else's."""
    try:
        with silenced_stderr():
            api = binding.working_api(None)
            taken = any("pianobridge-demo" in name for name in binding.port_names(api, "in"))
    except BridgeError:
        return None
    return None if api == "winmm" else "pianobridge-demo" + f"-{os.getpid()}" * taken


def main(args: Namespace) -> int:
    names = (Path(f"pianobridge-demo{f'-{n}' if n > 1 else ''}.mid") for n in count(1))
    out = args.out or next(path for path in names if not path.exists())
    if out.exists():
        raise BridgeError(f"{out} already exists. Choose another -o.")
    port, track, heard = free_port_name(), MidiTrack(), []
    plan = Plan(Settings(port_name=port or "none"), input_file=DEMO_CLIP, no_port=port is None)
    with Supervisor(plan) as daemon, Display() as display:
        display.say(
            "Playing ten seconds of piano into the daemon. Nothing comes out of your loudspeakers."
        )
        for message in display.showing(daemon):
            if isinstance(message, Heard):
                track.add(message.for_take)
                heard += [
                    note_name(event.note) for event in message.sent if isinstance(event, NoteOn)
                ]
    if daemon.interrupted:
        return 130
    with open(out, "xb") as file:
        file.write(track.contents())
    print(
        f"Heard {len(heard)} notes: {' '.join(heard)}\nSaved {out}. "
        "With a real piano: pianobridge run"
    )
    return 0
