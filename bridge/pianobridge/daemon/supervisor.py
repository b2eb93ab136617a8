"""Starts the other processes, replaces those that fail, and passes on what they say."""

import os
import signal
import time
from collections.abc import Iterator
from dataclasses import replace
from multiprocessing.connection import wait
from typing import Any

from pianobridge.daemon.child import GRACE_SECONDS, STOP_SIGNALS, Child
from pianobridge.daemon.messages import (
    Failed,
    Finished,
    Go,
    Heard,
    InputOpen,
    InstrumentOpen,
    Listening,
    Meter,
    Notice,
    PortOpen,
    Stop,
)
from pianobridge.daemon.plan import Plan
from pianobridge.daemon.post import Post
from pianobridge.daemon.shared import Shared
from pianobridge.errors import BridgeError
from pianobridge.events import Event, NoteOff, NoteOn, Pedal

TICK_SECONDS = 0.1
Message = Listening | Heard | Meter | Notice


class Supervisor:
    """Use it in a `with` on the main thread, and read `messages()` to their end."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self.shared, self.interrupted = plan, Shared(), False
        settings, plugins = (
            plan.settings,
            [*plan.settings.plugin, *filter(None, [plan.input_instrument])],
        )
        self._engine = Post(
            "engine", "pianobridge.daemon.engine", lambda _: (plan, self.shared), []
        )
        self._capture = Post(
            "capture",
            "pianobridge.daemon.capture",
            lambda post: (self.plan, self.shared, post.links),
            plugins,
        )
        self._posts = [self._engine, self._capture]
        if settings.instrument:
            self._posts.append(
                Post(
                    "instrument",
                    "pianobridge_plugins.player",
                    lambda post: (settings, self.shared, post.links),
                    [settings.instrument],
                )
            )
        self._janitor: Child | None = None
        self._listening_since: float | None = None
        self._stopping, self._fatal = False, ""
        self._troubles: dict[str, set[str]] = {}
        self._unended: dict[tuple[int, int], NoteOff | Pedal] = {}

    def __enter__(self) -> "Supervisor":
        os.environ["OPENBLAS_NUM_THREADS"] = "1"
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

    def messages(self) -> Iterator[Message]:
        """Raises BridgeError if the daemon cannot start or go on, once everything is released."""
        ticked = time.monotonic()
        while not self._stopping:
            for post in self._posts:
                post.start_if_due()
            wait([post.child.pipe for post in self._posts if post.child], TICK_SECONDS)
            overslept, ticked = time.monotonic() - ticked > 1, time.monotonic()
            for post in self._posts:
                for message in post.messages(overslept):
                    yield from self._handle(post, message)
            self._stopping |= self._overdue()
        if engine := self._engine.child:
            engine.tell(Stop())
        while engine := self._engine.child:
            wait([engine.pipe], TICK_SECONDS)
            for message in self._engine.messages():
                yield from self._handle(self._engine, message)
            if self._listening_since is None:
                break
        if self._fatal:
            raise BridgeError(self._fatal)

    def _interrupt(self, *_: Any) -> None:
        self.interrupted = self._stopping = True

    def _overdue(self) -> bool:
        """The engine ends a run by the audio's clock, which stands still without a device."""
        if self.plan.duration is None or self._listening_since is None or not self._troubles:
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
        if self._listening_since is None:
            if not all(post.opened for post in self._posts):
                return
            self._listening_since, source = time.monotonic(), self._capture.opened
            # From now on only this very input will do: never some other microphone.
            self.plan = replace(self.plan, settings=replace(self.plan.settings, **source.pinned))
            self._go()
            yield Listening(
                source, self._engine.opened, self._posts[2].opened if self._posts[2:] else None
            )
        else:
            self._go()
            self._troubles.pop(post.title, None)
            yield Notice(f"The {post.title} process is running again.", each_time=True)

    def _go(self) -> None:
        if self._capture.child and self._capture.opened:
            self._capture.child.tell(Go())

    def _failed(self, post: Post, failure: Failed) -> Iterator[Message]:
        if post is self._engine and self._unended:
            now = self.shared.header.heard_seconds
            yield Heard([replace(end, time=now, sent=now) for end in self._unended.values()], [])
            self._unended.clear()
        if self._stopping:
            return
        if failure.final or self._listening_since is None:
            self._stopping, self._fatal = True, failure.text
        elif failure.text not in (said := self._troubles.setdefault(post.title, set())):
            said.add(failure.text)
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
