"""Times every interface, on small and large inputs.

python -m benchmarks.speed RECORDINGS [--basic-pitch PATH] [--transkun] [--only PART]
"""

import argparse
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import soundfile
from scipy.signal import resample_poly

from benchmarks.common import end_to_end, private_home, times_us
from pianobridge import Model, Transcriber
from pianobridge.resampler import input_samples
from tests.rig.daemon import COMMAND, Run
from tests.rig.jack import Piano, Server

RATE = 48000
# Transkun as its own command line runs it: float32 throughout.
TRANSKUN = """import sys, pathlib; from pianobridge_models.prepare import teacher
teacher.has_bfloat16 = lambda device: False; teacher.label(pathlib.Path(sys.argv[1]))"""
# A child's peak counts its parent's memory at the fork, so a small parent does the measuring.
MEASURE = """import resource, subprocess, sys, time; began = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)"""


def whole_process(*command: object) -> tuple[float, float]:
    """Seconds, and the largest process's peak in MB."""
    done = subprocess.run(
        [sys.executable, "-c", MEASURE, *map(str, command)], capture_output=True, check=True
    )
    seconds, megabytes = map(float, done.stdout.split())
    return seconds, megabytes


def all_processes_mb(*command: object) -> float:
    """The peak of their summed memory, with shared pages counted in full for each."""
    peak = 0
    with psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as parent:
        while parent.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(p.memory_info().rss for p in [parent, *parent.children()]))
            time.sleep(0.2)
    return peak / 2**20


def start_up(audio: np.ndarray, home: Path, args: argparse.Namespace) -> None:
    soundfile.write(home / "short.wav", audio[: RATE // 10], RATE)
    commands = [
        "--help",
        "devices",
        "takes",
        f"transcribe {home}/short.wav --force",
        "calibrate --help",
    ]
    for words in commands:
        seconds = min(whole_process(*COMMAND, *words.split())[0] for _ in range(3))
        print(f"  {words.replace(str(home) + '/', ''):32}{seconds:6.2f} s")


def hops(audio: np.ndarray, home: Path, args: argparse.Namespace) -> None:
    for rate in (16000, 44100, 48000, 96000, 192000):
        samples, transcriber = resample_poly(audio[: 30 * RATE], rate, RATE), Transcriber(rate)
        blocks = np.split(samples, [input_samples(hop, rate) for hop in range(1, 3750)])
        times = times_us(lambda i, t=transcriber, b=blocks: t.process(b[i]), range(len(blocks)))
        print(
            "  {:6} Hz: median {:4.0f} us, 99.9% {:5.0f} us".format(
                rate, *np.percentile(times, [50, 99.9])
            )
        )


def api(audio: np.ndarray, home: Path, args: argparse.Namespace) -> None:
    model = Model()
    for size in (32, 512, RATE, 60 * RATE):
        blocks, transcriber = (
            audio[: max(size, 16 * RATE)].reshape(-1, size),
            Transcriber(RATE, model=model),
        )
        seconds = (
            sum(times_us(lambda i, t=transcriber, b=blocks: t.process(b[i]), range(len(blocks))))
            / 1e6
        )
        print(f"  blocks of {size:7}: {blocks.size / RATE / seconds:5.1f} times real time")


def files(audio: np.ndarray, home: Path, args: argparse.Namespace) -> None:
    (home / "folder").mkdir()
    minutes = np.resize(audio, (10, 60 * RATE))
    soundfile.write(home / "ten.flac", minutes.ravel(), RATE)
    for i, minute in enumerate(minutes):
        soundfile.write(home / f"folder/{i}.flac", minute, RATE)
    one, took = home / "folder/0.flac", {}
    for name, path in (
        ("one minute", one),
        ("ten minutes", home / "ten.flac"),
        ("ten files of one", one.parent),
    ):
        took[name], megabytes = whole_process(*COMMAND, "transcribe", path, "--force")
        print(
            f"  {name:18}{took[name]:6.2f} s {megabytes:4.0f} MB a process, "
            f"{took[name] / took['one minute']:4.1f} times the first"
        )
    megabytes = all_processes_mb(
        *COMMAND, "transcribe", *sorted(one.parent.glob("*.flac"))[:4], "--force"
    )
    print(f"  all processes on a folder: {megabytes:.0f} MB")
    for suffix in ("csv", "npz", "png", "musicxml"):
        source = home / ("ten.mid" if suffix in ("csv", "musicxml") else "folder/0.flac")
        seconds, megabytes = whole_process(*COMMAND, "transcribe", source, "--format", suffix)
        print(f"  {source.name + ' to ' + suffix:20}{seconds:4.1f} s {megabytes:4.0f} MB")
    rivals = {}
    if args.basic_pitch:
        rivals["basic-pitch"] = (args.basic_pitch, home, one, "--model-serialization", "onnx")
    if args.transkun:
        rivals["Transkun"] = (sys.executable, "-c", TRANSKUN, one)
    for name, command in rivals.items():
        seconds = whole_process(*command)[0]
        print(
            f"  {name:18}{seconds:6.2f} s on the one minute, {seconds / took['one minute']:.1f} "
            "times ours"
        )


def daemon(audio: np.ndarray, home: Path, args: argparse.Namespace) -> None:
    """With a status line, a port and a take, against hops that do nothing else."""
    seconds, blocks = 20, audio[: 20 * RATE].reshape(-1, 384)
    terminal, theirs = os.openpty()
    with (
        Server(period=128),
        Piano() as piano,
        subprocess.Popen("cat", stdin=terminal, stdout=subprocess.DEVNULL) as screen,
    ):
        began = time.perf_counter()
        run = Run(
            home / "run",
            ("--input", "piano", "--midi-api", "jack"),
            stderr=theirs,
            env=os.environ | {"TERM": "xterm"},
        ).listening()
        ready, family = time.perf_counter() - began, run.family()
        before = [sum(process.cpu_times()[:2]) for process in family]
        piano.play(blocks.ravel())
        used = np.array([sum(process.cpu_times()[:2]) for process in family]) - before
        megabytes = sum(process.memory_full_info().pss for process in family) / 1e6
        run.close()
        screen.terminate()
    shares = " + ".join(f"{share / seconds:.1%}" for share in used if share)
    print(
        f"  listening after {ready:.2f} s; {megabytes:.0f} MB; "
        f"{used.sum() / seconds:.1%} of a core ({shares})"
    )
    for name, pause in (("back to back", 0.0), ("one each 8 ms", 0.0075)):
        transcriber, began = Transcriber(RATE), time.process_time()
        for block in blocks[:1250]:
            transcriber.process(block)
            if pause:
                time.sleep(pause)
        bare = (time.process_time() - began) / 10
        print(
            f"  bare hops, {name}: {bare:.1%} of a core; "
            f"the daemon takes {used.sum() / seconds / bare:.2f} times that"
        )


def main() -> None:
    parts = {part.__name__: part for part in (start_up, hops, api, files, daemon)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recordings", type=Path)
    parser.add_argument("--basic-pitch")
    parser.add_argument("--transkun", action="store_true")
    parser.add_argument("--only", choices=parts, action="append")
    args = parser.parse_args()
    audio = end_to_end(args.recordings, RATE)[0]
    with private_home() as home:
        for name in args.only or parts:
            print(name, flush=True)
            parts[name](audio, home, args)


if __name__ == "__main__":
    main()
