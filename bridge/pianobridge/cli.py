"""The `pianobridge` command line. Each subcommand is a module of `commands`."""

import argparse
from collections.abc import Sequence
from dataclasses import fields
from importlib import import_module
from pathlib import Path

from pianobridge.entry import dispatch, flag
from pianobridge.levels.formats import FORMATS
from pianobridge.parsers import meter, sink_name, switch, within
from pianobridge.settings import Settings


def add_settings(command: argparse.ArgumentParser, *groups: str) -> None:
    """A flag that is not given sets nothing, so the settings file shows through."""
    sections = {
        name: command.add_argument_group(name, argument_default=argparse.SUPPRESS)
        for name in groups
    }
    for field in fields(Settings):
        about, name = field.metadata, "--" + field.name.replace("_", "-")
        if section := sections.get(about["group"]):
            if about["parse"] is switch:
                section.add_argument(
                    name, action=argparse.BooleanOptionalAction, help=about["about"]
                )
            else:
                action = "append" if field.name == "plugin" else "store"
                section.add_argument(
                    name,
                    action=action,
                    type=flag(about["parse"]),
                    metavar=about["form"],
                    help=about["about"],
                )
    command.add_argument(
        "--preset", metavar="NAME", help="a named set of settings from the settings file"
    )
    command.add_argument("--settings", type=Path, metavar="FILE", help="another settings file")


def add_sources(command: argparse.ArgumentParser) -> None:
    group = command.add_argument_group("other sources")
    one = group.add_mutually_exclusive_group()
    one.add_argument("--input-file", type=Path, metavar="AUDIO", help="play this file in real time")
    one.add_argument(
        "--virtual-input",
        nargs="?",
        const="pianobridge",
        type=flag(sink_name),
        metavar="NAME",
        help="make a PipeWire or PulseAudio output, and listen to it",
    )
    one.add_argument(
        "--input-instrument", metavar="SPEC", help="listen to this VST3 or AU instrument"
    )
    group.add_argument("--input-midi", metavar="FILE_OR_PORT", help="what plays that instrument")
    group.add_argument(
        "--raw-rate",
        type=flag(within(8000, 384000)),
        default=48000,
        metavar="HZ",
        help="for --input - (default: 48000)",
    )
    group.add_argument(
        "--raw-format",
        choices=("s16", "s32", "f32"),
        default="s16",
        help="little-endian (default: s16)",
    )
    group.add_argument(
        "--raw-channels",
        type=flag(within(1, 8)),
        default=1,
        metavar="N",
        help="interleaved (default: 1)",
    )


def add_outputs(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "-o",
        "--out",
        action="append",
        metavar="OUT",
        help=f"a file that ends in .{', .'.join(FORMATS)}, or a folder; repeatable",
    )
    command.add_argument(
        "--format",
        action="append",
        choices=FORMATS,
        help="what to write in a folder, or with no -o (default: mid); repeatable",
    )
    command.add_argument("--force", action="store_true", help="overwrite what exists")
    command.add_argument(
        "--events",
        metavar="FILE",
        help="write JSON lines here (- for standard output), and a .mid only with -o",
    )
    score = command.add_argument_group("score")
    score.add_argument(
        "--tempo",
        type=flag(within(20.0, 400.0)),
        metavar="BPM",
        help="quarter notes a minute (default: estimated)",
    )
    score.add_argument(
        "--meter", type=flag(meter), metavar="3/4", help="(default: 4/4 or 3/4, estimated)"
    )
    add_settings(command, "listening", "expression")


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="pianobridge", description="Listens to a piano and sends what is played as MIDI."
    )
    top.add_argument("--version", action=Version, nargs=0, help="print the version")
    commands = top.add_subparsers(required=True, metavar="COMMAND")
    seconds = flag(within(0.1, 1e7))

    def command(name: str, about: str) -> argparse.ArgumentParser:
        added = commands.add_parser(
            name, help=about, description=about, allow_abbrev=False, usage="%(prog)s [options]"
        )
        added.set_defaults(
            command=lambda args: import_module(f"pianobridge.commands.{name}").main(args)
        )
        return added

    add = command("run", "listen to an audio input and send notes out of a MIDI port")
    add_settings(add, "audio", "listening", "expression", "output", "takes")
    add_sources(add)
    add.add_argument("--panel", action="store_true", help="open a control panel in the browser")
    add.add_argument("--no-browser", action="store_true", help="only print the panel's address")
    add.add_argument("--no-port", action="store_true", help="open no MIDI port")
    add.add_argument(
        "--duration", type=seconds, metavar="SECONDS", help="stop after this much audio"
    )
    add.add_argument(
        "--events", metavar="FILE", help="write JSON lines here; - for standard output"
    )
    add.add_argument(
        "--ready-file",
        type=Path,
        metavar="FILE",
        help="exists for as long as the daemon is listening",
    )

    add = command("transcribe", "turn audio files into notes, piano rolls or scores")
    add.usage = "%(prog)s AUDIO... [-o OUT] [options]"
    add.add_argument(
        "audio",
        type=Path,
        nargs="+",
        metavar="AUDIO",
        help="files, or folders of them; also a .mid",
    )
    add_outputs(add)

    add = command("devices", "list audio devices and MIDI ports")
    add.add_argument(
        "--host-api", metavar="NAME", help="only this one; ASIO is listed only when named"
    )

    add.add_argument("--json", action="store_true", help="print JSON")

    add = command("demo", "play a bundled clip through the daemon; needs no hardware")
    add.add_argument(
        "-o",
        "--out",
        type=Path,
        metavar="FILE",
        help="the .mid to leave (default: a new pianobridge-demo.mid)",
    )

    add = command("takes", "list, export or delete saved takes")
    add.usage = "%(prog)s [delete NAME...] [export NAME... [-o OUT] [options]]"
    add.add_argument("action", nargs="?", choices=("list", "export", "delete"), default="list")
    add.add_argument("names", nargs="*", metavar="NAME")
    add_outputs(add)

    add = command("calibrate", "listen for half a minute; store level, tuning and velocity range")
    add_settings(add, "audio", "listening")
    add_sources(add)
    add.add_argument(
        "--duration",
        type=flag(within(3.0, 600.0)),
        default=30.0,
        metavar="SECONDS",
        help="(default: 30)",
    )

    add = command(
        "doctor", "check input, level, MIDI and processor, and say how to fix what is wrong"
    )
    add_settings(add, "audio", "listening", "output")
    add_sources(add)
    add.add_argument(
        "--duration",
        type=seconds,
        default=5.0,
        metavar="SECONDS",
        help="how long to listen (default: 5)",
    )
    add.add_argument(
        "--test-note", action="store_true", help="send middle C out of the port a few times"
    )
    add.add_argument(
        "--latency",
        action="store_true",
        help="measure the interface's delay, with a click from an output into the input",
    )

    add = command(
        "loopback", "play known notes through virtual ports, and report accuracy and delay"
    )
    add_settings(add, "listening")
    add.add_argument(
        "--midi-api", choices=("alsa", "jack", "coremidi", "winmm"), default=argparse.SUPPRESS
    )
    add.add_argument(
        "--min-f1",
        type=flag(within(0.0, 100.0)),
        default=90.0,
        help="fail below this (default: 90)",
    )
    add.add_argument(
        "--max-delay",
        type=flag(within(0.0, 1e4)),
        metavar="MS",
        help="fail above this median (default: 50 live, 150 studio)",
    )
    add.add_argument("--json", action="store_true", help="print the figures as JSON")
    return top


class Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version  # slow to import, so only when asked

        print(f"pianobridge {version('pianobridge')}")
        parser.exit()


def main(argv: Sequence[str] | None = None) -> int:
    return dispatch(parser(), argv)
