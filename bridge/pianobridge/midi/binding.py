"""RtMidi, through whichever Python binding has wheels for this interpreter."""

import ctypes
import sys
from contextlib import suppress
from typing import Any

from pianobridge.errors import BridgeError

if sys.platform == "linux":
    with suppress(OSError):  # The bindings bundle a libjack that speaks to no server but its own.
        ctypes.CDLL("libjack.so.0", ctypes.RTLD_GLOBAL)

if sys.version_info >= (3, 13):
    import supriya_midi as rtmidi
else:
    import rtmidi

RtMidiError: type[Exception] = rtmidi.RtMidiError
APIS = {"darwin": ("coremidi", "jack"), "win32": ("winmm",)}.get(sys.platform, ("alsa", "jack"))
CURES = {
    "alsa": "The ALSA sequencer is missing: run `sudo modprobe snd-seq`.",
    "jack": "No JACK server answers: start jackd, or run under pw-jack.",
    "coremidi": "CoreMIDI does not answer: check Audio MIDI Setup.",
    "winmm": "Windows MIDI does not answer: restart the Windows MIDI service.",
}


def client(api: str, name: str, direction: str = "out") -> Any:
    """RtMidi's own choice of API gives up too early, so the API is always named."""
    code = rtmidi.get_compiled_api_by_name("core" if api == "coremidi" else api)
    if code == rtmidi.get_compiled_api_by_name("unspecified"):
        raise BridgeError(f"This system has no {api} MIDI. Use --midi-api {APIS[0]}.")
    try:
        return (rtmidi.MidiOut if direction == "out" else rtmidi.MidiIn)(code, name)
    except (RtMidiError, RuntimeError) as error:
        raise BridgeError(CURES[api]) from error


def port_names(api: str, direction: str = "out") -> list[str]:
    """The ports that we could send to ("out") or listen to ("in")."""
    probe = client(api, "midi-probe", direction)
    try:
        return probe.get_ports()
    except RtMidiError as error:
        raise BridgeError(CURES[api]) from error
    finally:
        probe.delete()


def working_api(wanted: str | None) -> str:
    problems = []
    for api in [wanted] if wanted else APIS:
        try:
            port_names(api)
            return api
        except BridgeError as error:
            problems.append(str(error))
    raise BridgeError(
        f"Cannot open a MIDI port. {' '.join(problems)} To do without one, add --no-port."
    )
