"""From parsed flags to settings and a plan."""

import os
from argparse import Namespace
from dataclasses import fields
from importlib.util import find_spec
from typing import Any

from pianobridge.daemon.plan import Plan
from pianobridge.errors import BridgeError
from pianobridge.settings import Settings
from pianobridge.settings_file import FIELDS, SettingsFile


def flags_of(args: Namespace) -> dict[str, Any]:
    given = {name: value for name, value in vars(args).items() if name in FIELDS}
    return given | ({"plugin": tuple(given["plugin"])} if "plugin" in given else {})


def settings_from(args: Namespace, stored: bool = True, **defaults: Any) -> Settings:
    """Flags win over the preset, and that over the top of the settings file."""
    if args.settings and not args.settings.is_file():
        raise BridgeError(f"There is no settings file at {args.settings}. Check the path.")
    values = (
        SettingsFile(args.settings).values(args.preset)
        if stored or args.settings or args.preset
        else {}
    )
    return Settings(**defaults | values | flags_of(args))


def plan_from(args: Namespace, settings: Settings, **more: Any) -> Plan:
    given = {
        f.name: getattr(args, f.name)
        for f in fields(Plan)
        if f.name != "settings" and f.name in args
    }
    plan = Plan(settings, **given | more)
    if "input" in args and (plan.input_file or plan.input_instrument or plan.virtual_input):
        raise BridgeError("There can be only one source. Leave out --input, or the other one.")
    if bool(plan.input_instrument) != bool(plan.input_midi):
        raise BridgeError("--input-instrument and --input-midi go together. Give both.")
    if (settings.plugin or settings.instrument or plan.input_instrument) and not find_spec(
        "pedalboard"
    ):
        raise BridgeError(
            "Plugins need pedalboard. In pianobridge's folder, run: pip install '.[plugins]'"
        )
    if settings.input == "-" and os.isatty(0):
        raise BridgeError(
            "--input - reads raw samples. "
            "Pipe some in, as in: arecord -t raw -f S16_LE -r 48000 | ..."
        )
    if settings.record_audio and not settings.takes:
        raise BridgeError(
            "Audio is kept only beside a take. Turn takes on, or add --no-record-audio."
        )
    return plan
