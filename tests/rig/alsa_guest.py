"""Runs inside the emulated machine, which has an ALSA sequencer and a loopback sound card.

Emulation makes a hop take a large part of a second, so the daemon is given very little audio.
"""

import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil
import sounddevice

from pianobridge.audio.device import DeviceSource
from pianobridge.daemon.shared import Header
from pianobridge.midi import port
from pianobridge.settings import Settings

received, strike = [], Path(sys.argv[1], "strike.f32").read_bytes()
flags = "-m pianobridge run --no-takes --input - --raw-rate 16000 --raw-format f32"
pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
daemon = subprocess.Popen([sys.executable, *flags.split()], bufsize=0, **pipes)


def wait_for(words):
    while words not in (line := daemon.stdout.readline().decode()):
        print("daemon:", line)
        assert line


def wait_for_messages(count):
    for _ in range(60):
        time.sleep(1)
        if len(received) >= count:
            return
    sys.exit(f"only {received}")


wait_for("(alsa)")
reader = port.listen("alsa", "pianobridge", received.append)
daemon.stdin.write(strike)
wait_for_messages(2)
for child in psutil.Process(daemon.pid).children():
    if "onnxruntime" in Path(f"/proc/{child.pid}/maps").read_text():
        child.kill()
wait_for("running again")
daemon.communicate(strike)
print("GUEST messages", [(message[0], message[1]) for message in received])

heard = threading.Event()
options = {"channels": 2, "blocksize": 4096, "latency": 0.4, "dtype": "float32"}
source = DeviceSource(Settings(input="hw:0,1", buffer=4096), False, set(), print)
with sounddevice.OutputStream(
    source.rate, device="hw:0,0", callback=lambda out, *_: out.fill(0.5), **options
):
    source.run(lambda block, _: block.max() > 0.4 and heard.set(), Header(), heard)
print("GUEST heard", source.name)
