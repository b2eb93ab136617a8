"""A child process, from both ends. It never blocks on its parent and never outlives it."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any, NoReturn

from pianobridge.daemon.messages import Alive, Failed, Go, Stop
from pianobridge.errors import BridgeError
from pianobridge.quiet import silenced_stderr

GRACE_SECONDS = 1.5  # to stop in; PortAudio and RtMidi hang for good when their server has died
STOP_SIGNALS = [
    getattr(signal, name)
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK")
    if hasattr(signal, name)
]


class Child:
    """Runs `main(parent, *arguments)` of a module, in a fresh interpreter."""

    def __init__(self, module: str, *arguments: Any) -> None:
        os.environ["OPENBLAS_NUM_THREADS"] = "1"  # or its idle threads spin on every core
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=run, args=(module, theirs, arguments), daemon=True)
        # Inherited, so that Ctrl-C cannot make a child print a traceback while it is still loading.
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            self.process.start()
        finally:
            signal.signal(signal.SIGINT, handler)
        theirs.close()
        self.last_heard, self.gone = time.monotonic(), False

    def tell(self, message: object) -> None:
        with suppress(OSError):
            self.pipe.send(message)

    def messages(self) -> Iterator[object]:
        try:
            while not self.gone and self.pipe.poll():
                self.last_heard = time.monotonic()
                yield self.pipe.recv()
        except (EOFError, OSError):
            self.gone = True

    def end(self, patience: float = 0) -> int | None:
        """Returns the exit status; minus a signal's number if that killed it."""
        self.process.join(patience)
        self.process.kill()
        self.process.join()
        self.pipe.close()
        return self.process.exitcode


class Parent:
    def __init__(self, pipe: Connection) -> None:
        self.go, self.stopping = threading.Event(), threading.Event()
        self.inbox: deque[object] = deque()
        self.dismissed = False  # as opposed to stopped by a signal, and about to be replaced
        self.wake: Callable[[], None] = lambda: None
        self._pipe, self._outbox = pipe, SimpleQueue[object]()
        self.tell = self._outbox.put
        self._sender = threading.Thread(target=self._send, daemon=True)
        self._sender.start()
        threading.Thread(target=self._receive, daemon=True).start()

    def thread(self, work: Callable[[], None], name: str) -> threading.Thread:
        """A thread whose failure is the process's."""
        thread = threading.Thread(target=self.guarded, args=(work,), name=name, daemon=True)
        thread.start()
        return thread

    def keep_alive(self, check: Callable[[], None] = lambda: None) -> None:
        def beat() -> None:
            while not self.stopping.wait(0.5):
                check()
                self.tell(Alive())

        self.thread(beat, "heartbeat")

    def guarded(self, work: Callable[[], None]) -> None:
        try:
            work()
        except BridgeError as error:
            self.fail(Failed(str(error)))
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            where = f"{os.path.basename(place.filename)}:{place.lineno}"
            self.fail(Failed(f"Internal error at {where}: {error!r}. Please report it."))

    def fail(self, failure: Failed) -> NoReturn:
        self.tell(failure)
        self.leave(1)

    def leave(self, status: int) -> NoReturn:
        self._outbox.put(None)
        self._sender.join(GRACE_SECONDS)
        os._exit(status)  # the libraries' own exit handlers may hang

    def stop(self) -> None:
        self.stopping.set()
        self.wake()
        threading.Timer(GRACE_SECONDS, os._exit, [1]).start()

    def _send(self) -> None:
        while (message := self._outbox.get()) is not None:
            with suppress(OSError):
                self._pipe.send(message)

    def _receive(self) -> None:
        with suppress(EOFError, OSError):
            while not isinstance(message := self._pipe.recv(), Stop):
                if isinstance(message, Go):
                    self.go.set()
                else:
                    self.inbox.append(message)
                    self.wake()
        self.dismissed = True
        self.stop()


def settle() -> None:
    """Once started: a full garbage collection of the imports would take several hops."""
    gc.freeze()
    sys.setswitchinterval(0.0005)


def run(module: str, pipe: Connection, arguments: tuple[Any, ...]) -> None:
    if sys.platform != "win32":
        os.setsid()  # the terminal's signals are for the supervisor, which stops us in order
    parent = Parent(pipe)
    for number in STOP_SIGNALS:
        signal.signal(
            number, signal.SIG_IGN if number == signal.SIGINT else lambda *_: parent.stop()
        )
    with silenced_stderr():
        os.dup2(2, 1)  # plugins print, and standard output may be carrying events
        parent.guarded(lambda: import_module(module).main(parent, *arguments))
        parent.leave(0)
