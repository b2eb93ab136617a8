import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil

from pianobridge.takes.folder import all_takes
from pianobridge_models.notes import read_midi

COMMAND = (sys.executable, "-m", "pianobridge")


def until(condition, seconds=15):
    """Waits for a true value, and returns it."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.02)
    return value


def cli(*arguments, command=COMMAND, **options):
    options = options if "input" in options else {"stdin": subprocess.DEVNULL} | options
    done = subprocess.run([*command, *map(str, arguments)], capture_output=True, **options)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert "Traceback" not in done.stderr and "Internal error" not in done.stderr, done.stderr
    return done


def refusal(*arguments, **options):
    done = cli(*arguments, **options)
    assert done.returncode in (1, 2), done
    return done.stderr


def note_ons(lines):
    return [event for event in map(json.loads, lines.splitlines()) if event["type"] == "note_on"]


def saved_take():
    (take,) = all_takes()
    return read_midi(next(path for path in take.files if path.suffix == ".mid"))


def running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE and process.is_running()
    except psutil.NoSuchProcess:
        return False


class Run:
    """A `pianobridge run`, as a user's script would start it."""

    def __init__(self, folder, flags, command=COMMAND, **options):
        folder.mkdir()
        self._log, self._events, self._seen = folder / "log", folder / "events", set()
        with open(self._log, "w") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log} | options
            self.process = subprocess.Popen(
                [*command, "run", "--events", self._events, *map(str, flags)], **streams
            )

    @property
    def said(self):
        return self._log.read_text()

    def events(self, kind=None):
        lines = self._events.read_text().split("\n")[:-1] if self._events.exists() else []
        return [event for event in map(json.loads, lines) if kind in (None, event["type"])]

    def notes(self):
        return [event["note"] for event in self.events("note_on")]

    def listening(self):
        until(lambda: self.events() or self.process.poll() is not None, 60)
        assert self.events(), self.said
        self.family()
        return self

    def family(self):
        """The supervisor and all its descendants."""
        try:
            supervisor = psutil.Process(self.process.pid)
            found = [supervisor, *supervisor.children(recursive=True)]
        except psutil.NoSuchProcess:
            found = []
        self._seen |= set(found)
        return found

    def part(self, role):
        """Told apart by the library that each has loaded."""
        if role == "supervisor":
            return self.family()[0]
        library = {
            "engine": "onnxruntime",
            "capture": "libportaudio",
            "plugins": "pedalboard",
            "file": "libavformat",
        }[role]
        (found,) = [
            p
            for p in self.family()[1:]
            if running(p) and library in Path(f"/proc/{p.pid}/maps").read_text()
        ]
        return found

    def stop(self, number=signal.SIGINT):
        self.family()
        self.process.send_signal(number)
        return self.wait()

    def wait(self, seconds=60):
        status = self.process.wait(seconds)
        until(lambda: not any(map(running, self._seen)), 5)
        return status

    def close(self):
        try:
            if self.process.poll() is None:
                self.stop()
        finally:
            for process in filter(running, self._seen):
                os.kill(process.pid, signal.SIGKILL)
        assert "Traceback" not in self.said and "Internal error" not in self.said, self.said
