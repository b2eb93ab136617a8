"""`pianobridge doctor`. Each check returns what it found, or raises what is wrong and its cure."""

import os
import shutil
import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from pianobridge.commands.options import plan_from, settings_from
from pianobridge.daemon import health
from pianobridge.daemon.messages import Heard, Listening, Meter
from pianobridge.daemon.plan import Plan
from pianobridge.daemon.supervisor import Supervisor
from pianobridge.errors import BridgeError
from pianobridge.events import NoteOn
from pianobridge.folders import takes_folder
from pianobridge.midi.outlet import Outlet
from pianobridge.quiet import silenced_stderr
from pianobridge.settings import Settings
from pianobridge.transcriber import Transcriber

MOST_LOAD = 0.5
LEAST_SPACE = 50e6
TEST_NOTES = 8


def check_processor(settings: Settings) -> str:
    transcriber, noise = (
        Transcriber(48000, model=settings.model),
        np.random.default_rng(0).normal(0, 0.01, 96000),
    )
    began = time.perf_counter()
    transcriber.process(noise)
    load = (time.perf_counter() - began) / 2
    if load > MOST_LOAD:
        raise BridgeError(
            f"The model needs {load:.0%} of a core. Close other programs, turn power saving "
            "off, or use --model small."
        )
    return f"the model needs {load:.0%} of one core"


def check_midi(settings: Settings, test_note: bool) -> str:
    with silenced_stderr():
        outlet = Outlet(settings)
    try:
        if os.isatty(0) and not test_note:
            print(
                f"Connect a synth or a DAW track to {outlet.name}. Send it a test note? [y/N] ",
                end="",
                flush=True,
            )
            test_note = sys.stdin.readline().strip().lower().startswith("y")
        for velocity in (80, 0) * TEST_NOTES * test_note:
            time.sleep(0.25)
            outlet.send(bytes(((0x8F if velocity else 0x7F) + settings.midi_channel, 60, velocity)))
    finally:
        outlet.release_left_down()
        outlet.close(forget=True)
    return f"{outlet.name} ({outlet.api})" + f"; sent middle C {TEST_NOTES} times" * test_note


def check_input(plan: Plan) -> str:
    meter, notes = health.Health(), 0
    with Supervisor(plan) as daemon:
        for message in daemon.messages():
            if isinstance(message, Listening):
                print(
                    f"Listening to {message.input.name}. "
                    f"Play some notes, soft and loud, for {plan.duration:g} s.",
                    flush=True,
                )
            elif isinstance(message, Meter):
                list(meter.update(message))
            elif isinstance(message, Heard):
                notes += sum(isinstance(event, NoteOn) for event in message.sent)
            elif message:
                raise BridgeError(message.text)
    if daemon.interrupted:
        raise KeyboardInterrupt
    level, dropouts = health.decibels(meter.loudest), daemon.shared.header.dropouts
    for wrong, advice in (
        (not meter.loudest, health.SILENCE),
        (meter.loudest >= health.CLIPPING, health.CLIPS),
        (level < health.QUIET_DB, health.QUIET),
        (
            not notes,
            "There was sound, but no note. Play while the check runs, and check --input-channels.",
        ),
        (
            dropouts > 0.01 * meter.hops,
            f"There were {dropouts} dropouts. Raise --buffer, or JACK's period.",
        ),
    ):
        if wrong:
            raise BridgeError(advice)
    return f"peak {level:.0f} dB, {notes} notes heard, {dropouts} dropouts"


def check_takes() -> str:
    folder = takes_folder()
    existing = next(path for path in (folder, *folder.parents) if path.exists())
    try:
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        raise BridgeError(
            f"Cannot write in {existing}: {error.strerror}. Mend that, or use --no-takes."
        ) from error
    if shutil.disk_usage(existing).free < LEAST_SPACE:
        raise BridgeError(f"The disk of {folder} is nearly full. Make room there.")
    return f"saved in {folder}"


def check_latency(settings: Settings) -> str:
    from pianobridge.audio.round_trip import round_trip_seconds

    with silenced_stderr():
        ms = 1000 * round_trip_seconds(settings)
    return (
        f"{ms:.1f} ms out and back. "
        f"The input's share is about half: set input_latency = {ms / 2:.1f}"
    )


def main(args: Namespace) -> int:
    settings = replace(settings_from(args), takes=False, record_audio=False, instrument=None)
    plan = plan_from(args, settings, no_port=True)
    checks: dict[str, Callable[[], str]] = {
        "Processor": lambda: check_processor(settings),
        "MIDI": lambda: check_midi(settings, args.test_note),
        "Input": lambda: check_input(plan),
        "Takes": check_takes,
    }
    failed = False
    for name, check in (
        {"Latency": lambda: check_latency(settings)} if args.latency else checks
    ).items():
        try:
            print(f"ok       {name}: {check()}", flush=True)
        except BridgeError as error:
            failed = True
            print(f"PROBLEM  {name}: {error}", flush=True)
    return int(failed)
