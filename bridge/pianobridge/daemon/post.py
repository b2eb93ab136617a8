"""A job in the daemon, and the succession of processes that do it."""

import signal
import time
from collections.abc import Callable, Iterator
from typing import Any

from pianobridge.daemon.child import Child
from pianobridge.daemon.messages import Failed, InputOpen, InstrumentOpen, Linked, PortOpen, Stop
from pianobridge.links import Link

RETRY_SECONDS = 0.4
HUNG_SECONDS = 4.0
OPENING_SECONDS = 60.0
PLUGIN_OPENING_SECONDS = 120.0
CRASHES, CRASH_SECONDS = 3, 60.0  # a plugin that crashes this often is given up on
FAULTS = ("SIGSEGV", "SIGABRT", "SIGBUS", "SIGILL", "SIGFPE")


class Post:
    def __init__(
        self,
        title: str,
        module: str,
        arguments: Callable[["Post"], tuple[Any, ...]],
        plugins: list[str],
    ):
        self.title, self._module, self._arguments, self.plugins = title, module, arguments, plugins
        self.child: Child | None = None
        self.opened: Any = None
        self.links: set[Link] = set()
        self._failure: Failed | None = None
        self._crashes: list[float] = []
        self._start_at, self._replacing = 0.0, False

    def start_if_due(self) -> None:
        if self.child is None and time.monotonic() >= self._start_at:
            self.child = Child(self._module, *self._arguments(self))

    def tell(self, message: object) -> None:
        if self.child:
            self.child.tell(message)

    def replace(self) -> None:
        """With a process that has the new settings, and none of the old one's connections."""
        self.tell(Stop())
        self._replacing, self.links = self.child is not None, set()

    def messages(self, overslept: bool = False) -> Iterator[object]:
        """Ends with a Failed once the process is gone or has hung: without text, if on purpose."""
        if (child := self.child) is None:
            return
        for message in child.messages():
            if isinstance(message, Failed):
                self._failure = self._failure or message
            elif isinstance(message, Linked):
                self.links = set() if self._replacing else message.links
            elif not isinstance(message, InputOpen | PortOpen | InstrumentOpen):
                yield message
            elif not self._replacing:
                self.opened = message
                yield message
        if overslept:
            child.last_heard = time.monotonic()
        opening = PLUGIN_OPENING_SECONDS if self.plugins else OPENING_SECONDS
        hung = time.monotonic() - child.last_heard > (HUNG_SECONDS if self.opened else opening)
        if child.gone or hung:
            status = child.end(0.5 * child.gone)
            failure = (
                Failed("")
                if self._replacing
                else self._failure or self._cause(None if hung else status)
            )
            self._start_at = time.monotonic() + RETRY_SECONDS * (
                self._failure is not None or not self.opened
            )
            self.child, self.opened, self._failure, self._replacing = None, None, None, False
            yield failure

    def _cause(self, status: int | None) -> Failed:
        if status is None:
            return Failed(f"The {self.title} process stopped answering. Check the sound server.")
        name = next((s.name for s in signal.Signals if s == -status), f"exit status {status}")
        if self.plugins and (name in FAULTS or status > 0):
            now = time.monotonic()
            self._crashes = [*(then for then in self._crashes if now - then < CRASH_SECONDS), now]
            text = (
                f"A plugin crashed ({name}): {', '.join(self.plugins)}. Update it or leave it out."
            )
            return Failed(text, final=len(self._crashes) >= CRASHES)
        return Failed(f"The {self.title} process was killed or crashed ({name}).")
