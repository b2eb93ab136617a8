"""What a person sees of a run: a few lines, and on a terminal a status line under them."""

import os
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial

from pianobridge.daemon.health import Health, decibels
from pianobridge.daemon.messages import Heard, Listening, Notice
from pianobridge.daemon.supervisor import Message, Supervisor
from pianobridge.daemon.writer import Writer
from pianobridge.events import Event, Gap, NoteOn
from pianobridge.pitch import note_name
from pianobridge.settings import Settings

LIVE_MS = 22  # the median of docs/model.md; a note can take from 10 to 100
REPEAT_SECONDS = 30.0
BAR = 20


def delay_ms(listening: Listening, settings: Settings, spread: float) -> dict[str, float]:
    """The parts of the time from a strike to its note."""
    source, studio = listening.input, listening.mode(settings) == "studio"
    return {
        "model": 1000 * listening.port.studio_seconds if studio else LIVE_MS,
        "plugins": 1000 * source.plugin_seconds,
        "buffer": 1000 * (spread - source.plugin_seconds if studio else source.block_seconds / 2),
        "interface": settings.input_latency,
    }


def describe(listening: Listening, settings: Settings, spread: float) -> str:
    source, port = listening.input, listening.port
    lines = [f"Listening to {source.name} at {source.rate} Hz, in {listening.mode(settings)} mode."]
    lines.append(f"MIDI port: {port.name} ({port.api})" if port.name else "No MIDI port.")
    if listening.instrument:
        lines.append(f"Instrument: {listening.instrument.name}")
    studio, parts = listening.mode(settings) == "studio", delay_ms(listening, settings, spread)
    total = sum(parts.values())
    detail = " + ".join(f"{name} {ms:.1f}" for name, ms in parts.items() if ms)
    if studio:
        lines.append(
            f"Delay: {total:.0f} ms, constant ({detail}). Set the track's delay to -{total:.0f} ms."
        )
    else:
        lines.append(f"Delay: about {total:.0f} ms ({detail}); bass notes take longer.")
    if studio and not settings.input_latency and source.pinned:
        lines.append(
            "That leaves out the interface's own share: `pianobridge doctor --latency` measures it."
        )
    return "\n".join(lines)


class Display:
    def __init__(self, stdout_is_free: bool = True) -> None:
        self._out, self._errors, self._stdout_is_free = Writer(), Writer(), stdout_is_free
        self._recent: deque[str] = deque(maxlen=6)
        self._said: dict[str, float] = {}
        self.health = Health()
        self.on_warning: Callable[[str], None] = lambda text: None
        self.notes, self._live, self._shown = 0, None, ""
        if sys.stderr and sys.stderr.isatty():
            from rich.console import Console
            from rich.live import Live

            console = Console(stderr=True, highlight=False, markup=False, emoji=False)
            self._live = Live(
                console=console,
                auto_refresh=False,
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._errors.do(self._live.start)

    def say(self, text: str) -> None:
        if self._stdout_is_free and not (self._live and os.isatty(1)):
            self._out.do(partial(os.write, 1, f"{text}\n".encode(errors="replace")))
        else:
            self._print(text, "")

    def warn(self, text: str, always: bool = False) -> None:
        self.on_warning(text)
        if always or time.monotonic() > self._said.get(text, 0):
            self._said = {
                said: until for said, until in self._said.items() if until > time.monotonic()
            }
            self._said[text] = time.monotonic() + REPEAT_SECONDS
            self._print(text, "bold yellow")

    def showing(self, daemon: Supervisor, describing: bool = True) -> Iterator[Message]:
        """The daemon's messages, each shown before it is passed on."""
        header = daemon.shared.header
        for message in daemon.messages():
            if isinstance(message, Listening):
                if describing:
                    self.say(describe(message, daemon.plan.settings, header.spread))
            elif isinstance(message, Heard):
                self._heard(message.sent)
            elif isinstance(message, Notice):
                self.warn(message.text, message.each_time)
            elif message:
                for advice in self.health.update(message):
                    self.warn(advice)
                self._status(header.dropouts)
            yield message

    def _heard(self, events: list[Event]) -> None:
        names = [note_name(event.note) for event in events if isinstance(event, NoteOn)]
        self._recent += names
        self.notes += len(names)
        for gap in (event for event in events if isinstance(event, Gap)):
            self.warn(
                f"Skipped ahead: {gap.sent - gap.time:.2f} s of audio was lost at {gap.time:.1f} s."
            )

    def _status(self, dropouts: int) -> None:
        if not self._live or not self._errors.idle:
            return
        from rich.text import Text

        level = decibels(self.health.peak)
        lit = min(BAR, max(0, round(BAR * (1 + level / 70))))
        rest = f" {level:4.0f} dB  load {self.health.load:3.0%}  notes {self.notes}"
        rest += f"  dropouts {dropouts}" * bool(dropouts) + "  " + " ".join(self._recent)
        if rest != self._shown:
            self._shown = rest
            bar = ("#" * lit, "red" if level > -1 else "green"), ("-" * (BAR - lit), "dim")
            line = Text.assemble("level ", *bar, rest, no_wrap=True, overflow="crop")
            self._errors.do(partial(self._live.update, line, refresh=True))

    def __enter__(self) -> "Display":
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            self._errors.do(self._live.stop)
        self._out.close(1)
        self._errors.close(1)

    def _print(self, text: str, style: str) -> None:
        if self._live:
            self._errors.do(partial(self._live.console.print, text, style=style, soft_wrap=True))
        else:
            self._errors.do(partial(os.write, 2, f"{text}\n".encode(errors="replace")))
