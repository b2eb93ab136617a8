"""A private jackd with no sound card, a client that plays audio, and one that receives MIDI."""

import os
import signal
import subprocess
import time
from contextlib import contextmanager

import jack
import numpy as np

from pianobridge_models.passages import UNSEEN_FONT
from tests.rig.daemon import until
from tests.rig.music import left_down

jack.set_error_function(lambda message: None)


class Server:
    def __init__(self, rate=48000, period=256):
        self.rate, self.period, self.name = rate, period, os.environ["JACK_DEFAULT_SERVER"]

    def start(self):
        priority = "-R" if os.geteuid() == 0 else "-r"
        self.process = subprocess.Popen(
            [
                "jackd",
                "-n",
                self.name,
                priority,
                "-S",
                "-d",
                "dummy",
                "-r",
                str(self.rate),
                "-p",
                str(self.period),
            ],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"JACK_NO_AUDIO_RESERVATION": "1"},
        )
        until(lambda: subprocess.run(["jack_lsp"], capture_output=True).stdout)

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        self.process.wait(30)

    def ports(self):
        return subprocess.run(["jack_lsp"], capture_output=True, text=True).stdout.splitlines()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()


class Client:
    def __init__(self, name):
        self.client = jack.Client(
            name, no_start_server=True, servername=os.environ["JACK_DEFAULT_SERVER"]
        )
        self.client.set_process_callback(self.process)

    def __enter__(self):
        self.client.activate()
        return self

    def __exit__(self, *_):
        self.client.close()


class Piano(Client):
    """PortAudio lists it as an input device."""

    def __init__(self, name="piano", channels=1):
        super().__init__(name)
        self.ports = [self.client.outports.register(f"out_{i + 1}") for i in range(channels)]
        self._playing, self.began = [np.zeros((0, channels), np.float32), 0], None

    def process(self, frames):
        samples, position = playing = self._playing
        if len(samples) and not position:
            self.began = self.client.last_frame_time
        block, playing[1] = samples[position : position + frames], position + frames
        for port, channel in zip(self.ports, block.T, strict=True):
            out = port.get_array()
            out[: len(channel)], out[len(channel) :] = channel, 0

    def start(self, samples):
        self._playing = [samples.reshape(len(samples), -1), 0]

    def play(self, samples):
        self.start(samples)
        time.sleep(len(samples) / self.client.samplerate)
        until(lambda: self._playing[1] >= len(samples), 30)


class Receiver(Client):
    """Keeps (frame, bytes) of each MIDI message, and the peak of the audio that it is sent."""

    def __init__(self, name="daw"):
        super().__init__(name)
        self.port, self.ear = (
            self.client.midi_inports.register("in"),
            self.client.inports.register("ear"),
        )
        self.timed, self.peak, self.loudest = [], 0.0, 0.0

    def process(self, frames):
        for offset, data in self.port.incoming_midi_events():
            self.timed.append((self.client.last_frame_time + offset, bytes(data)))
        self.peak = float(self.ear.get_array().max())
        self.loudest = max(self.loudest, self.peak)

    def listen_to(self, port):
        self.client.connect(port, self.port)

    @property
    def messages(self):
        return [message for _, message in self.timed]

    @property
    def notes(self):
        return [message[1] for message in self.messages if message[0] >> 4 == 9]

    @property
    def down(self):
        return left_down(self.messages)


@contextmanager
def fluidsynth(played_by, heard_by):
    command = [
        "fluidsynth",
        *["-a", "jack", "-m", "jack", "-r", "48000", "-q", "-R0", "-C0"],
        UNSEEN_FONT,
    ]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, stdin=subprocess.PIPE, **quiet) as synth:
        try:
            for ends in (played_by, "fluidsynth-midi:midi_00"), ("fluidsynth-midi:left", heard_by):
                connect = ["jack_connect", *ends]
                until(lambda connect=connect: subprocess.run(connect, **quiet).returncode == 0)
            yield
        finally:
            synth.terminate()
