"""Starts the other processes, replaces those that fail, and passes on what they say."""

import signal
import time
from collections.abc import Iterator
from dataclasses import replace
from multiprocessing.connection import wait
from typing import Any

from pianobridge.daemon.child import GRACE_SECONDS, STOP_SIGNALS, Child
from pianobridge.daemon.messages import (
    Change,
    Failed,
    Finished,
    Go,
    Heard,
    InputOpen,
    InstrumentOpen,
    Listening,
    Meter,
    Notice,
    Panic,
    PortOpen,
    Stop,
)
from pianobridge.daemon.plan import Plan
from pianobridge.daemon.post import Post
from pianobridge.daemon.shared import Shared
from pianobridge.errors import BridgeError
from pianobridge.events import Event, NoteOff, NoteOn, Pedal
from pianobridge.settings import Settings

TICK_SECONDS = 0.1
Message = Listening | Heard | Meter | Notice | None


# Settings that a process reads only as it starts.
INPUT = ("input", "host_api", "input_channels", "buffer", "plugin")
ENGINE = ("midi_api", "port_name", "port", "model")


def hosted_by_capture(plan: Plan) -> list[str]:
    return [*plan.settings.plugin, *filter(None, [plan.input_instrument])]


class Supervisor:
    """Use it in a `with` on the main thread, and read `messages()` to their end."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self.shared, self.interrupted = plan, Shared(), False
        self._engine = Post(
            "engine", "pianobridge.daemon.engine", lambda _: (self.plan, self.shared), []
        )
        self._capture = Post(
            "capture", "pianobridge.daemon.capture", self._arguments, hosted_by_capture(plan)
        )
        self._posts = [self._engine, self._capture]
        if spec := plan.settings.instrument:
            self._posts.append(
                Post("instrument", "pianobridge_plugins.player", self._arguments, [spec])
            )
        self._janitor: Child | None = None
        self._listening_since: float | None = None
        self._stopping, self._fatal = False, ""
        self.troubles: dict[str, list[str]] = {}  # for each process that is down, why
        self._unended: dict[tuple[int, int], NoteOff | Pedal] = {}

    def __enter__(self) -> "Supervisor":
        # A hang-up that nohup has told us to ignore stays ignored.
        wanted = [
            n for n in STOP_SIGNALS if n.name != "SIGHUP" or signal.getsignal(n) != signal.SIG_IGN
        ]
        self._handlers = {number: signal.signal(number, self._interrupt) for number in wanted}
        if self.plan.virtual_input:
            self._janitor = Child("pianobridge.audio.sink", self.plan.virtual_input)
        return self

    def __exit__(self, *_: object) -> None:
        children = [post.child for post in self._posts if post.child]
        for child in children:
            child.tell(Stop())
        for child in [*children, *filter(None, [self._janitor])]:
            child.tell(Stop())
            child.end(GRACE_SECONDS)
        for number, handler in self._handlers.items():
            signal.signal(number, handler)

    def stop(self) -> None:
        self._stopping = True

    def panic(self) -> None:
        self._engine.tell(Panic())

    def change(self, settings: Settings, muted: bool) -> None:
        """Takes effect while playing. Call it between messages."""
        old = self.plan.settings
        changed = {name for name, value in vars(settings).items() if value != getattr(old, name)}
        self.plan = replace(self.plan, settings=settings, muted=muted)
        if changed & {"input", "host_api"}:
            self.plan = replace(self.plan, exact_input=False)
        if changed & set(INPUT):
            self._capture.plugins = hosted_by_capture(self.plan)
            self._capture.replace()
        if changed & set(ENGINE):
            self.plan = replace(self.plan, no_port=self.plan.no_port and changed == {"model"})
            self._engine.replace()
        else:
            self._engine.tell(Change(settings, muted))

    @property
    def listening(self) -> Listening | None:
        """None while any process is down."""
        port, source, *instrument = opened = [post.opened for post in self._posts]
        return Listening(source, port, *instrument) if all(opened) else None

    def messages(self) -> Iterator[Message]:
        """Raises BridgeError if the daemon cannot start or go on, once everything is released."""
        ticked = time.monotonic()
        while not self._stopping:
            for post in self._posts:
                post.start_if_due()
            if pipes := [post.child.pipe for post in self._posts if post.child]:
                wait(pipes, TICK_SECONDS)
            else:
                time.sleep(TICK_SECONDS)
            overslept, ticked = time.monotonic() - ticked > 1, time.monotonic()
            for post in self._posts:
                for message in post.messages(overslept):
                    yield from self._handle(post, message)
            self._stopping |= self._overdue()
            yield None  # so that the reader gets a turn even when every process is down
        self._engine.tell(Stop())
        while engine := self._engine.child:
            wait([engine.pipe], TICK_SECONDS)
            for message in self._engine.messages():
                yield from self._handle(self._engine, message)
            if self._listening_since is None:
                break
        if self._fatal:
            raise BridgeError(self._fatal)

    def _arguments(self, post: Post) -> tuple[Any, ...]:
        return self.plan, self.shared, post.links

    def _interrupt(self, *_: Any) -> None:
        self.interrupted = self._stopping = True

    def _overdue(self) -> bool:
        """The engine ends a run by the audio's clock, which stands still without a device."""
        if self.plan.duration is None or self._listening_since is None or not self.troubles:
            return False
        return time.monotonic() > self._listening_since + self.plan.duration

    def _handle(self, post: Post, message: object) -> Iterator[Message]:
        if isinstance(message, Heard):
            self._track(message.sent)
        if isinstance(message, Heard | Meter | Notice):
            yield message
        elif isinstance(message, Finished):
            self._stopping = True
        elif isinstance(message, Failed):
            yield from self._failed(post, message)
        elif isinstance(message, InputOpen | PortOpen | InstrumentOpen) and not self._stopping:
            yield from self._opened(post)

    def _opened(self, post: Post) -> Iterator[Message]:
        if post is self._capture:  # from now on, never some other microphone
            settings = replace(self.plan.settings, **post.opened.pinned)
            self.plan = replace(self.plan, settings=settings, exact_input=True)
        if self._listening_since is not None:
            self._capture.tell(Go())
            if self.troubles.pop(post.title, None):
                yield Notice(f"The {post.title} process is running again.", each_time=True)
        elif listening := self.listening:
            self._listening_since = time.monotonic()
            self._capture.tell(Go())
            yield listening

    def _failed(self, post: Post, failure: Failed) -> Iterator[Message]:
        if post is self._engine and self._unended:
            now = self.shared.header.heard_seconds
            yield Heard([replace(end, time=now, sent=now) for end in self._unended.values()], [])
            self._unended.clear()
        if self._stopping or not failure.text:
            return
        if failure.final or self._listening_since is None:
            self._stopping, self._fatal = True, failure.text
        elif failure.text not in (said := self.troubles.setdefault(post.title, [])):
            said.append(failure.text)
            yield Notice(f"{failure.text} Trying again.", each_time=True)

    def _track(self, events: list[Event]) -> None:
        """An engine that dies cannot report the ends of its notes."""
        for event in events:
            if isinstance(event, NoteOn):
                self._unended[event.channel, event.note] = NoteOff(event.note, 0, 0, event.channel)
            elif isinstance(event, NoteOff):
                self._unended.pop((event.channel, event.note), None)
            elif isinstance(event, Pedal):
                self._unended[event.channel, -1] = replace(event, down=False)
                if not event.down:
                    del self._unended[event.channel, -1]
