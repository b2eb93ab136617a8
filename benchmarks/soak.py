"""Long runs of the real daemon: memory, drift and late hops.

python -m benchmarks.soak live RECORDINGS MINUTES    through JACK; keep another core busy
python -m benchmarks.soak fast RECORDINGS MINUTES    on standard input, as fast as it goes

Further arguments go to `pianobridge run`.
"""

import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.common import end_to_end, private_home
from pianobridge_models.metrics import matches
from pianobridge_models.notes import ON, PITCH
from tests.rig.daemon import Run, saved_take
from tests.rig.jack import Piano, Receiver, Server

RATE = 48000


def timing_ms(truth: np.ndarray, notes: np.ndarray) -> str:
    pairs = matches(truth, notes, notes[:, ON], 0.1)
    return (
        f"{len(pairs)} notes "
        f"{1000 * np.median(notes[pairs[:, 1], ON] - truth[pairs[:, 0], ON]):+.1f} ms"
    )


def laps(run: Run, minutes: float, audio: np.ndarray, play: Callable[[], str]) -> int:
    count = int(np.ceil(minutes * 60 * RATE / len(audio)))
    for lap in range(count):
        said = play()
        sizes = [round(process.memory_info().rss / 1e6, 1) for process in run.family()]
        print(f"{(lap + 1) * len(audio) / RATE / 60:5.0f} min  MB {sizes}  {said}", flush=True)
    return count


def live(home: Path, audio: np.ndarray, truth: np.ndarray, minutes: float) -> None:
    with Server(period=128), Piano() as piano, Receiver() as receiver:
        run = Run(
            home / "run", ("--input", "piano", "--midi-api", "jack", "--port", "daw", *sys.argv[4:])
        ).listening()

        def play() -> str:
            first = len(receiver.timed)
            piano.play(audio)
            ons = [
                (((frame - piano.began) % 2**32) / RATE, m[1])
                for frame, m in receiver.timed[first:]
                if m[2]
            ]
            notes = np.zeros((len(ons), 5))
            notes[:, [ON, PITCH]] = ons
            return timing_ms(truth, notes)

        laps(run, minutes, audio, play)
        run.close()
        print(run.said, f"{len(receiver.down)} stuck, {len(run.events('gap'))} gaps")


def fast(home: Path, audio: np.ndarray, truth: np.ndarray, minutes: float) -> None:
    run = Run(
        home / "run",
        ("--input", "-", "--raw-format", "f32", "--no-port", *sys.argv[4:]),
        stdin=subprocess.PIPE,
    )
    began, data = time.perf_counter(), audio.tobytes()
    count = laps(
        run,
        minutes,
        audio,
        lambda: f"{run.process.stdin.write(data) and time.perf_counter() - began:.0f} s",
    )
    run.process.stdin.close()
    run.wait()
    take = saved_take()
    for name, lap in (("first", 0), ("last", count - 1)):
        print(
            f"The take's {name} lap:", timing_ms(truth, take.moved(lap * len(audio) / RATE).notes)
        )


if __name__ == "__main__":
    with private_home() as folder:
        kind, recordings, length = sys.argv[1:4]
        {"live": live, "fast": fast}[kind](
            folder, *end_to_end(Path(recordings), RATE, 0.5), float(length)
        )
