"""Every setting, once: its default, how it is read, and what it is for.

Each is a key in the settings file and, with dashes, a flag.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from pianobridge import parsers
from pianobridge.parsers import one_of, span, within

T = TypeVar("T")
velocity = within(1, 127)


def setting(default: T, parse: Callable[[str], Any], group: str, form: str, about: str) -> T:
    return field(
        default=default, metadata={"parse": parse, "group": group, "form": form, "about": about}
    )


@dataclass(frozen=True)
class Settings:
    input: str | None = setting(
        None,
        parsers.optional,
        "audio",
        "NAME",
        "part of an audio input's name, or - for raw samples on standard input",
    )
    host_api: str | None = setting(
        None, parsers.optional, "audio", "NAME", "alsa, jack, core audio, wasapi, asio and so on"
    )
    input_channels: tuple[int, ...] | None = setting(
        None, parsers.channel_list, "audio", "N[,N]", "counted from 1 (default: the first two)"
    )
    buffer: int | None = setting(
        None,
        within(16, 8192),
        "audio",
        "FRAMES",
        "raise it if there are dropouts (default: the driver's low latency)",
    )
    input_latency: float = setting(
        0.0,
        within(0.0, 500.0),
        "audio",
        "MS",
        "the interface's share of the delay, from `doctor --latency`",
    )
    plugin: tuple[str, ...] = setting(
        (),
        str,
        "audio",
        "SPEC",
        "an effect before the transcriber, as NAME_OR_PATH[,PARAMETER=VALUE...]; repeatable",
    )

    mode: str = setting(
        "live",
        one_of("live", "studio"),
        "listening",
        "live|studio",
        "as soon as sure (run's default), or one constant delay and the best accuracy "
        "(transcribe's)",
    )
    sensitivity: float = setting(
        0.5,
        within(0.0, 1.0),
        "listening",
        "0..1",
        "higher finds more notes, and more false ones (default: 0.5)",
    )
    pedal: str = setting(
        "ring",
        one_of("ring", "cc64"),
        "listening",
        "ring|cc64",
        "notes last while they ring (default), or end with the key while the pedal is sent as "
        "CC 64",
    )
    tuning: float = setting(
        440.0, within(410.0, 470.0), "listening", "HZ", "the piano's A4 (default: 440)"
    )
    level: float | None = setting(
        None,
        within(-120.0, 40.0),
        "listening",
        "DB",
        "how loud the piano arrives, from `calibrate` (default: 0)",
    )
    model: str | None = setting(
        None,
        parsers.optional,
        "listening",
        "small|FILE",
        "small, for a weak computer, or a file from `pianobridge-models export`",
    )

    midi_channel: int = setting(1, within(1, 16), "expression", "1..16", "(default: 1)")
    transpose: int = setting(0, within(-48, 48), "expression", "SEMITONES", "added to every note")
    key_range: tuple[int, int] = setting(
        (21, 108),
        span(parsers.note),
        "expression",
        "LOW-HIGH",
        "keys outside it are ignored, as in C2-C6",
    )
    split: int | None = setting(
        None, parsers.note, "expression", "NOTE", "keys below it go to the split channel"
    )
    hands: bool = setting(
        False,
        parsers.switch,
        "expression",
        "",
        "the left hand goes to the split channel, wherever it plays",
    )
    split_channel: int = setting(2, within(1, 16), "expression", "1..16", "(default: 2)")
    velocity_curve: float = setting(
        0.0, within(-2.0, 2.0), "expression", "-2..2", "above 0 plays louder, below 0 softer"
    )
    velocity_range: tuple[int, int] = setting(
        (1, 127), span(velocity), "expression", "LOW-HIGH", "the velocities to send"
    )
    played_range: tuple[int, int] = setting(
        (1, 127),
        span(velocity),
        "expression",
        "LOW-HIGH",
        "your softest and loudest, spread over the velocity range",
    )
    fixed_velocity: int | None = setting(
        None, velocity, "expression", "1..127", "the same for every note"
    )

    midi_api: str | None = setting(
        None,
        one_of("alsa", "jack", "coremidi", "winmm"),
        "output",
        "alsa|jack|coremidi|winmm",
        "(default: the first that works)",
    )
    port_name: str = setting(
        "pianobridge",
        parsers.port_name,
        "output",
        "NAME",
        "of the virtual port (default: pianobridge)",
    )
    port: str | None = setting(
        None,
        parsers.optional,
        "output",
        "NAME",
        "send to this existing port instead, by part of its name",
    )
    instrument: str | None = setting(
        None,
        parsers.optional,
        "output",
        "SPEC",
        "also play this VST3 or AU instrument, as PATH[,PARAMETER=VALUE...]",
    )
    output: str | None = setting(
        None,
        parsers.optional,
        "output",
        "NAME",
        "part of the name of the audio output for the instrument",
    )

    takes: bool = setting(
        True, parsers.switch, "takes", "", "save what is played as a .mid (default: on)"
    )
    record_audio: bool = setting(
        False, parsers.switch, "takes", "", "keep the audio beside the take"
    )
