"""Sends each event when it is due, and each release exactly once."""

from collections import deque
from collections.abc import Callable

from pianobridge.daemon.feedback import FeedbackGuard
from pianobridge.events import Event, Gap, NoteOn, midi_bytes, release_of

STALE_SECONDS = 0.15  # a note this late would only be a wrong note
HUSH_SECONDS = 1.5  # for a feedback loop to die away
FEEDBACK = (
    "The microphone hears the synth that it plays, so all notes were released. "
    "Turn the loudspeaker down, point it away, or use headphones."
)
STALE = (
    "The computer fell behind, so late notes were not sent; the take has them. "
    "Close other programs, or use --model small."
)


class Sender:
    """All times are on one clock, which the caller reads."""

    def __init__(self, outputs: list[Callable[[bytes], None]], warn: Callable[[str], None]) -> None:
        self._outputs, self._warn = outputs, warn
        self._queue: deque[tuple[float, bytes]] = deque()
        self._down: dict[bytes, None] = {}
        self._guard, self._hushed_until, self.muted = FeedbackGuard(), -1.0, False

    def schedule(self, event: Event, due: float, late: float = 0) -> None:
        if isinstance(event, Gap):
            self.release_all()
            return
        if self.muted:
            return
        if isinstance(event, NoteOn):
            if event.sent < self._hushed_until:
                return
            if late > STALE_SECONDS:
                self._warn(STALE)
                return
            wait = self._guard.hold_back(event) if self._outputs else 0
            if wait is None:
                self._hushed_until = event.sent + HUSH_SECONDS
                self.release_all()
                self._warn(FEEDBACK)
                return
            due += wait
        self._queue.append((due, midi_bytes(event)))

    def next_due(self) -> float | None:
        return self._queue[0][0] if self._queue else None

    def send_due(self, now: float) -> None:
        """In the order given: nothing overtakes a note that was held back."""
        while self._queue and self._queue[0][0] <= now:
            due, message = self._queue.popleft()
            if not message[2] or now - due <= STALE_SECONDS:
                self._send(message)

    def release_all(self) -> None:
        self._queue.clear()
        for release in list(self._down):
            self._send(release)

    def _send(self, message: bytes) -> None:
        release = release_of(message)
        if release in self._down:
            del self._down[release]
            for output in self._outputs:
                output(release)
        if message[2]:
            self._down[release] = None
            for output in self._outputs:
                output(message)
