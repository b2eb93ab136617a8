"""Runs inside the emulated machine, which has an ALSA sequencer and a loopback sound card."""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import sounddevice

from pianobridge.midi import port

received, tune = [], Path(sys.argv[1], "tune.f32").read_bytes()
start = [sys.executable, "-m", "pianobridge", "run", "--no-takes"]
daemon = subprocess.Popen(
    [*start, *["--input", "-", "--raw-rate", "16000", "--raw-format", "f32"]],
    stdin=subprocess.PIPE,
    stdout=subprocess.PIPE,
    stderr=subprocess.STDOUT,
)


def wait_for(words):
    while words not in (line := daemon.stdout.readline().decode()):
        print("daemon:", line)
        assert line


wait_for("(alsa)")
reader = port.listen("alsa", "pianobridge", received.append)
daemon.stdin.write(tune)
daemon.stdin.flush()
while len(received) < 20:
    time.sleep(0.5)
time.sleep(2)
for child in psutil.Process(daemon.pid).children():
    if "onnxruntime" in Path(f"/proc/{child.pid}/maps").read_text():
        child.kill()
wait_for("running again")
daemon.communicate(tune)
print("GUEST notes", [message[1] for message in received if message[2]])
print("GUEST down", [note for note, velocity in {m[1]: m[2] for m in received}.items() if velocity])


def hiss(out, *_):
    out[:] = np.random.default_rng().uniform(-1, 1, out.shape).round()


with sounddevice.OutputStream(44100, 8192, "hw:0,0", 2, "float32", 0.5, callback=hiss):
    flags = ["--input", "hw:0,1", "--buffer", "8192", "--duration", "3"]
    said = subprocess.run([*start, *flags], capture_output=True, text=True)
print(said.stdout, said.stderr)
print("GUEST device", "heard sound" if "clipping" in said.stderr else "heard nothing")
