"""A private PipeWire, with its session manager and its PulseAudio server."""

import os
import signal
import subprocess
import tempfile

from tests.rig.daemon import until


class PipeWire:
    def __enter__(self):
        self._folder = tempfile.TemporaryDirectory(prefix="pw")  # short, for the sockets' sake
        folder = self._folder.name
        self.environment = {
            "XDG_RUNTIME_DIR": folder,
            "HOME": folder,
            "PULSE_SERVER": f"unix:{folder}/pulse/native",
            "DBUS_SESSION_BUS_ADDRESS": f"unix:path={folder}/bus",
        }
        self._bus = self._spawn("dbus-daemon", "--session", f"--address=unix:path={folder}/bus")
        self.start()
        return self

    def start(self):
        self._processes = [self._spawn("pipewire")]
        until(lambda: self._ask("pw-cli", "info", "0"))
        self._processes += [self._spawn("wireplumber"), self._spawn("pipewire-pulse")]
        until(lambda: self.pactl("list", "short", "sinks"))
        self.pactl(
            "load-module",
            "module-null-sink",
            "sink_name=speakers",
            "sink_properties=priority.session=1000",
        )
        until(lambda: self.pactl("get-default-sink").strip() == "speakers")

    def stop(self, number=signal.SIGTERM):
        for process in self._processes:
            process.send_signal(number)
            process.wait()

    def pactl(self, *arguments):
        return self._ask("pactl", *arguments)

    def _ask(self, *command):
        return subprocess.run(
            command, env=os.environ | self.environment, capture_output=True, text=True
        ).stdout

    def _spawn(self, *command):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        return subprocess.Popen(command, env=os.environ | self.environment, **quiet)

    def __exit__(self, *_):
        self.stop()
        self._bus.terminate()
        self._bus.wait()
        self._folder.cleanup()
