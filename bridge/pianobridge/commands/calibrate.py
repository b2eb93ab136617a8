"""`pianobridge calibrate`."""

import shlex
from argparse import Namespace
from dataclasses import replace

from pianobridge.commands.options import flags_of, plan_from
from pianobridge.daemon.calibrating import INSTRUCTIONS, Calibrating
from pianobridge.daemon.display import Display
from pianobridge.daemon.messages import Listening
from pianobridge.daemon.supervisor import INPUT, Supervisor
from pianobridge.settings import Settings
from pianobridge.settings_file import DEFAULT_PRESET, SettingsFile


def main(args: Namespace) -> int:
    file, preset, flags = SettingsFile(args.settings), args.preset or DEFAULT_PRESET, flags_of(args)
    settings = Settings(**file.values(preset if preset in file.presets else None) | flags)
    settings = replace(settings, takes=False, record_audio=False, instrument=None)
    with Supervisor(plan_from(args, settings, no_port=True)) as daemon, Display() as display:
        calibrating = Calibrating(daemon.shared)
        for message in display.showing(daemon, describing=False):
            if isinstance(message, Listening):
                display.say(
                    f"Listening to {message.input.name} for {args.duration:g} s. {INSTRUCTIONS}"
                )
            calibrating.listen()
    if daemon.interrupted:
        return 130
    values, report = calibrating.result(settings)
    # The level belongs to the input that it was measured on.
    measured_on = {name: flags[name] for name in INPUT if flags.get(name, "-") != "-"}
    SettingsFile(args.settings).store(preset, measured_on | values)  # it may have been edited since
    print(report)
    print(f"Stored in {file.path}. Use it with: pianobridge run --preset {shlex.quote(preset)}")
    return 0
