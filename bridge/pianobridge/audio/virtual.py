"""A PipeWire or PulseAudio output of our own, into which other programs can play a piano."""

import subprocess
from threading import Event

from pianobridge.audio.raw import raw_blocks
from pianobridge.audio.sink import create_sink, missing_tools
from pianobridge.audio.source import Deliver, DeviceClock, Source, chosen_columns
from pianobridge.daemon.shared import Header
from pianobridge.errors import BridgeError


class VirtualSource(Source):
    rate = 48000

    def __init__(self, name: str, channels: tuple[int, ...] | None) -> None:
        self._sink, self.name = name, f"virtual device {name}"
        self._columns = chosen_columns(channels, 2, self.name)
        self.channels = len(self._columns)
        create_sink(name)

    def run(self, deliver: Deliver, header: Header, stopping: Event) -> None:
        # Without dont-reconnect, losing the device would move us to the default microphone.
        command = [
            "parec",
            f"--device={self._sink}.monitor",
            "--raw",
            "--format=float32le",
            "--channels=2",
            f"--rate={self.rate}",
            "--latency-msec=4",
            "--client-name=pianobridge",
            "--property=node.dont-reconnect=true",
        ]
        try:
            recorder = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
        except FileNotFoundError as error:
            raise missing_tools() from error
        assert recorder.stdout
        clock = DeviceClock(header, self.rate)
        try:
            for block in raw_blocks(recorder.stdout.fileno(), "f32", 2, self.rate):
                deliver(block[:, self._columns], clock.place(len(block)))
                if stopping.is_set():
                    return
        finally:
            recorder.kill()
        raise BridgeError(
            "The virtual input is gone: PipeWire or PulseAudio has stopped. Start it again."
        )
