"""`pianobridge calibrate`."""

import shlex
from argparse import Namespace
from dataclasses import replace

import numpy as np

from pianobridge.calibration import calibrate
from pianobridge.commands.options import flags_of, plan_from
from pianobridge.daemon.display import Display
from pianobridge.daemon.messages import Listening
from pianobridge.daemon.plan import Plan
from pianobridge.daemon.ring import RingReader
from pianobridge.daemon.supervisor import Supervisor
from pianobridge.downmix import Downmix, clean
from pianobridge.errors import BridgeError
from pianobridge.model import Model
from pianobridge.settings import Settings
from pianobridge.settings_file import SettingsFile

DEFAULT_PRESET = "piano"
VELOCITY_RANGE = (16, 120)
KEPT_FLAGS = (
    "input",
    "host_api",
    "input_channels",
    "buffer",
    "plugin",
)  # the level depends on them


def record(plan: Plan) -> tuple[np.ndarray, int]:
    blocks = []
    with Supervisor(plan) as daemon, Display() as display:
        reader = RingReader(daemon.shared, np.inf)
        for message in display.showing(daemon, describing=False):
            if isinstance(message, Listening):
                display.say(
                    f"Listening to {message.input.name} for {plan.duration:g} s. "
                    "Play the A above middle C "
                    "three times, then anything, from your softest to your loudest."
                )
            while audio := reader.read():
                blocks.append(clean(audio[1].copy()))
    if daemon.interrupted:
        raise KeyboardInterrupt
    if not blocks:
        raise BridgeError(
            "No audio arrived, so nothing was stored. Check the input with `pianobridge doctor`."
        )
    downmix = Downmix(blocks[-1].shape[1])
    return np.concatenate([downmix.step(block) for block in blocks]), reader.rate


def main(args: Namespace) -> None:
    file, preset = SettingsFile(args.settings), args.preset or DEFAULT_PRESET
    stored = file.values(preset if preset in file.presets else None)
    settings = replace(
        Settings(**stored | flags_of(args)), takes=False, record_audio=False, instrument=None
    )
    audio, rate = record(plan_from(args, settings, no_port=True))
    found = calibrate(audio, rate, Model(settings.model), settings.tuning)
    values = {
        "tuning": found.tuning,
        "level": found.level,
        "played_range": list(found.played_range),
    }
    values |= {} if "velocity_range" in stored else {"velocity_range": list(VELOCITY_RANGE)}
    kept = {
        name: value for name, value in flags_of(args).items() if name in KEPT_FLAGS and value != "-"
    }
    SettingsFile(args.settings).store(preset, kept | values)  # read again: it may have been edited
    print(f"Tuning: A4 = {found.tuning} Hz")
    if not found.heard_the_a:
        print(
            "  The three opening As were not heard, so this assumes the piano is within a "
            f"quarter tone of {settings.tuning:g} Hz."
        )
    print(f"Level: {found.level} dB", "Velocities: {} to {}".format(*found.played_range), sep="\n")
    print(f"Stored in {file.path}. Use it with: pianobridge run --preset {shlex.quote(preset)}")
