"""A hop at 48 kHz: against the prototype's with the same weights, and with everything switched on.

python -m benchmarks.hop RECORDINGS [PROTOTYPE_FOLDER]
"""

import importlib
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.common import end_to_end, medians_us
from pianobridge import Model, Transcriber
from pianobridge.daemon.hearing import Hearing
from pianobridge.midi.file import MidiTrack
from pianobridge.settings import Settings
from pianobridge_models.export import export
from pianobridge_plugins.effects import Effects

CHAIN = (
    "HighpassFilter,cutoff_frequency_hz=30",
    "NoiseGate",
    "Compressor,ratio=2",
    "Reverb,wet_level=0.05",
)
HOPS = 5_000


def prototype_hops(folder: Path, hops: np.ndarray) -> dict[str, Callable[[int], object]]:
    from safetensors.torch import load_file

    sys.path.insert(0, str(folder))
    sys.dont_write_bytecode = True
    stream, network = (
        importlib.import_module("stream"),
        importlib.import_module("network").Network(48),
    )
    network.load_state_dict(load_file(folder / "weights.safetensors"))
    with tempfile.TemporaryDirectory() as scratch:
        stream.export(network, Path(scratch))
        export(folder / "weights.safetensors", Path(scratch, "ours.onnx"))
        theirs, ours = (
            stream.Stream(Path(scratch, "int8.onnx")),
            Transcriber(48000, model=Path(scratch, "ours.onnx")),
        )
    slow = np.ascontiguousarray(hops[:, ::3])
    return {
        "prototype": lambda i: theirs.step(theirs.spectra(slow[i])),
        "ours, its weights": lambda i: ours.process(hops[i]),
    }


def main(recordings: str, prototype: str = "") -> None:
    hops = end_to_end(Path(recordings), 48000)[0][: HOPS * 384].reshape(-1, 384)
    bare, effects, track = Transcriber(48000), Effects(CHAIN, 48000), MidiTrack()
    hearing = Hearing(Model(), Settings(transpose=2, split=60, velocity_curve=0.5))

    def everything(i: int) -> None:
        hearing.hear(effects.process(hops[i]), i * 384, 48000)
        track.add(hearing.collect()[1])

    small = Transcriber(48000, model="small")
    works = {
        "bare": lambda i: bare.process(hops[i]),
        "small": lambda i: small.process(hops[i]),
        "mapping, take, four effects": everything,
    }
    times = medians_us(
        works | (prototype_hops(Path(prototype), hops) if prototype else {}), len(hops)
    )
    for name, microseconds in times.items():
        print(f"{name:30}{microseconds:5.0f} us")
    print(f"Everything on / bare: {times['mapping, take, four effects'] / times['bare']:.3f}")
    if prototype:
        print(f"Ours / prototype: {times['ours, its weights'] / times['prototype']:.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
