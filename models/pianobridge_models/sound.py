"""Whole sounds at the network's rate: from a file, or from FluidSynth."""

import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import mido
import numpy as np
from scipy.signal import resample_poly

from pianobridge.audio_file import AudioFile
from pianobridge.downmix import Downmix
from pianobridge.errors import BridgeError
from pianobridge.spectra import RATE
from pianobridge_models.notes import Performance


def run_tool(command: Sequence[str | Path], folder: Path | None = None, text: str = "") -> None:
    try:
        subprocess.run(command, cwd=folder, input=text, capture_output=True, text=True, check=True)
    except FileNotFoundError as error:
        raise BridgeError(
            f"This needs the program {command[0]}. Install it and try again."
        ) from error
    except subprocess.CalledProcessError as error:
        raise BridgeError(f"{command[0]} failed: {error.stderr.strip()}") from error


def read_mono(path: Path, rate: int = RATE) -> np.ndarray:
    with AudioFile(path) as file:
        downmix = Downmix(file.channels)
        audio = np.concatenate([downmix.step(block) for block in file.blocks()])
    return resample_poly(np.nan_to_num(audio), rate, file.rate).astype(np.float32)


def write_midi(score: Performance, path: Path, channel: int = 0, program: int = 0) -> None:
    timed = [(0.0, mido.Message("program_change", program=program))]
    for on, up, _, pitch, velocity in score.notes:
        timed.append((on, mido.Message("note_on", note=int(pitch), velocity=int(velocity))))
        timed.append((up, mido.Message("note_off", note=int(pitch))))
    for span in score.pedal:
        timed += [
            (t, mido.Message("control_change", control=64, value=v))
            for t, v in zip(span, (127, 0), strict=True)
        ]
    timed.sort(key=lambda pair: (pair[0], pair[1].type == "note_on"))
    ticks = np.diff([0] + [round(time * 2000) for time, _ in timed])
    track = [
        m.copy(time=int(tick), channel=channel) for tick, (_, m) in zip(ticks, timed, strict=True)
    ]
    mido.MidiFile(type=0, ticks_per_beat=1000, tracks=[mido.MidiTrack(track)]).save(path)


def synthesised(
    score: Performance, soundfont: Path, rate: int = RATE, channel: int = 0, program: int = 0
) -> np.ndarray:
    """Dry, with no reverb or chorus."""
    with open(soundfont, "rb") as file:
        if file.read(12)[8:] != b"sfbk":  # FluidSynth would quietly play its default font
            raise BridgeError(f"{soundfont} is not a SoundFont. Give an .sf2 or .sf3 file.")
    with tempfile.TemporaryDirectory() as folder:
        midi, wave = Path(folder, "score.mid"), Path(folder, "sound.wav")
        write_midi(score, midi, channel, program)
        options = ["-niq", "-R0", "-C0", "-g0.7", "-r48000", "-Ofloat", "-F"]
        run_tool(["fluidsynth", *options, wave, soundfont.resolve(), midi])
        return read_mono(wave, rate)
