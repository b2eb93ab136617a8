"""How the model copes with other sounds, other levels and other microphones.

    python -m benchmarks.robustness FOLDER [--model FILE] [--seconds N]

None of the sounds was trained on. They come from the Debian packages flite,
asterisk-core-sounds-en-g722 and timgm6mb-soundfont.
"""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy.signal import butter, resample_poly, sosfilt

from pianobridge import Model
from pianobridge.audio_file import audio_files
from pianobridge.decoder import Decoder
from pianobridge.running import decoded
from pianobridge.spectra import RATE
from pianobridge_models import datasets
from pianobridge_models.data.room import rms
from pianobridge_models.metrics import Tally, heard_notes
from pianobridge_models.notes import DRUM_CHANNEL, ON, Performance, read_midi
from pianobridge_models.passages import FAST, UNSEEN_FONT, in_turn
from pianobridge_models.sound import read_mono, run_tool, synthesised

MODES = ("live", "studio")
MINUTE = 60 * RATE
Case = tuple[np.ndarray, Performance, int]


def hear(model: Model, audio: np.ndarray, rate: int = RATE) -> list[np.ndarray]:
    decoders = [Decoder(model.settings, mode) for mode in MODES]
    return [heard_notes(events) for events in decoded([audio], rate, model, decoders)]


def other_sounds() -> dict[str, np.ndarray]:
    rng, seconds = np.random.default_rng(0), np.arange(MINUTE) / RATE
    words = Path("/usr/share/common-licenses/Apache-2.0").read_text().split()
    voices = []
    with tempfile.TemporaryDirectory() as folder:
        for i, voice in enumerate(("slt", "rms", "awb", "kal16")):
            text = " ".join(words[100 + 80 * i :][:80])
            run_tool(["flite", "-voice", voice, "-t", text, "-o", f"{folder}/said.wav"])
            voices.append(read_mono(Path(folder, "said.wav"))[: MINUTE // 2])
    prompts = audio_files(Path("/usr/share/asterisk/sounds/en_US_f_Allison"))
    beat = in_turn(
        rng.choice([36, 38, 42, 42, 46, 45, 48, 49, 51], 300), 5, rng.integers(60, 120, 300)
    )
    return {
        "silence": np.zeros(MINUTE // 4),
        "hum": sum(
            0.02 / n * np.sin(2 * np.pi * 50 * n * seconds[: MINUTE // 4]) for n in range(1, 8)
        ),
        "noise": rng.normal(0, 0.02, MINUTE // 2),
        "recorded speech": np.concatenate(
            [read_mono(p) for p in prompts if p.name.startswith("vm-")]
        )[: 2 * MINUTE],
        "synthetic speech": np.concatenate(voices),
        "claps": synthesised(
            in_turn([39] * 90, 1.5, rng.integers(60, 127, 90)), UNSEEN_FONT, channel=DRUM_CHANNEL
        ),
        "drums": synthesised(beat, UNSEEN_FONT, channel=DRUM_CHANNEL),
    }


def under(audio: np.ndarray, other: np.ndarray) -> np.ndarray:
    """With `other` 10 dB below."""
    other = np.resize(other, len(audio))
    return audio + other * (rms(audio) / rms(other) / 10**0.5)


def conditions(speech: np.ndarray) -> dict[str, Callable[[np.ndarray, Performance], Case]]:
    def doubled(program: int) -> Callable[[np.ndarray, Performance], Case]:
        return lambda a, t: (
            under(
                a, np.pad(synthesised(t.moved(-0.03), UNSEEN_FONT, program=program), (0, len(a)))
            ),
            t,
            RATE,
        )

    laptop = butter(4, (200, 7000), "bandpass", fs=RATE, output="sos")
    return {
        "as recorded": lambda a, t: (a, t, RATE),
        "30 dB quieter, 16 bit": lambda a, t: (np.round(a * 10**-1.5 * 32768) / 32768, t, RATE),
        "6 dB louder, clipped": lambda a, t: (np.clip(2 * a, -1, 1), t, RATE),
        "44.1 kHz": lambda a, t: (resample_poly(a, 441, 160), t, 44100),
        "48 kHz": lambda a, t: (resample_poly(a, 3, 1), t, 48000),
        "speech 10 dB under": lambda a, t: (under(a, speech), t, RATE),
        "sawtooth synth 10 dB under": doubled(81),
        "electric piano 10 dB under": doubled(4),
        "laptop band, 200 Hz to 7 kHz": lambda a, t: (sosfilt(laptop, a), t, RATE),
        "30 cents sharp": lambda a, t: (resample_poly(a, 57, 58), t.moved(speed=58 / 57), RATE),
        "30 cents flat": lambda a, t: (resample_poly(a, 58, 57), t.moved(speed=57 / 58), RATE),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--model")
    parser.add_argument("--seconds", type=int, default=20, help="of each recording")
    parser.add_argument("--only", default="", help="conditions whose name has this in it")
    args = parser.parse_args()
    model, sounds = Model(args.model), other_sounds()
    print("False notes a minute, live and studio")
    for name, sound in sounds.items():
        print(
            f"  {name:32}",
            *(f"{len(n) * MINUTE / len(sound):6.1f}" for n in hear(model, sound)),
            flush=True,
        )
    print("Missed and false notes, live and studio")
    for name, score in FAST.items():
        counts = [
            (len(score.notes), len(n), len(Tally().add(score.notes, n)))
            for n in hear(model, synthesised(score, UNSEEN_FONT))
        ]
        print(
            f"  {name:32}",
            *(f"{true - right:3} {heard - right:2}" for true, heard, right in counts),
            flush=True,
        )
    if not args.folder:
        return
    print("F1 and median delay, live and studio")
    pairs = [
        (read_mono(p.audio)[: args.seconds * RATE], read_midi(p.midi))
        for p in datasets.test_pairs(args.folder)
    ]
    for name, condition in conditions(sounds["recorded speech"]).items():
        if args.only not in name and name != "as recorded":
            continue
        tallies = [Tally() for _ in MODES]
        for clean, full in pairs:
            cut = Performance(full.notes[full.notes[:, ON] < args.seconds], full.pedal)
            audio, truth, rate = condition(clean, cut)
            for tally, heard in zip(tallies, hear(model, audio, rate), strict=True):
                tally.add(truth.notes, heard)
        print(
            f"  {name:32}",
            *("{f1:6.1f} {delay_median_ms:4.0f} ms".format(**t.figures()) for t in tallies),
            flush=True,
        )


if __name__ == "__main__":
    main()
