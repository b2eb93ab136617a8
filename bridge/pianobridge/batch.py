"""Shares the files of `transcribe` among the cores, with a progress bar on a terminal."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any

from pianobridge.daemon.child import Child
from pianobridge.daemon.messages import Failed
from pianobridge.errors import BridgeError
from pianobridge.events import Event
from pianobridge.levels.formats import Notation
from pianobridge.settings import Settings

Advance = Callable[[float], None]  # is given each further share of a file that is done
MOST_THREADS = 4  # on one file; beyond that, making the spectra is what takes the time
CRASHED = "{}: the process that read it was killed or crashed. Try that file again on its own."


@dataclass(frozen=True)
class Job:
    source: Path
    targets: list[Path]
    settings: Settings
    notation: Notation


@dataclass
class Outcome:
    events: list[Event] | None = None
    about: dict[str, Any] = field(default_factory=dict)  # for the events' start line
    written: list[Path] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


@contextmanager
def progress_bar(files: int) -> Iterator[Advance]:
    if not (sys.stderr and sys.stderr.isatty()):
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(
        console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()
    ) as progress:
        yield partial(progress.advance, progress.add_task("Transcribing", total=files))


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def outcomes(jobs: list[Job]) -> Iterator[Outcome]:
    """In the order given. One file's failure is its outcome, and does not stop the others."""
    with progress_bar(len(jobs)) as advance:
        if min(cores(), len(jobs)) > 1:
            yield from shared_out(jobs, advance)
        else:
            from pianobridge.job import done  # only a process that works loads the network

            yield from (done(job, advance, min(cores(), MOST_THREADS)) for job in jobs)


def shared_out(jobs: list[Job], advance: Advance) -> Iterator[Outcome]:
    waiting, idle = list(range(len(jobs)))[::-1], list[Child]()
    busy: dict[Child, int] = {}
    finished: dict[int, Outcome] = {}
    try:
        for wanted in range(len(jobs)):
            while wanted not in finished:
                while waiting and len(busy) < cores():
                    child = idle.pop() if idle else Child("pianobridge.job")
                    busy[child] = waiting.pop()
                    child.tell(jobs[busy[child]])
                wait([child.pipe for child in busy])
                for child in list(busy):
                    for message in child.messages():
                        if isinstance(message, Failed):
                            raise BridgeError(message.text)
                        if isinstance(message, Outcome):
                            finished[busy.pop(child)] = message
                            idle.append(child)
                            break
                        if isinstance(message, float):
                            advance(message)
                    if child.gone:
                        child.end()
                        number = busy.pop(child)
                        finished[number] = Outcome(problems=[CRASHED.format(jobs[number].source)])
            yield finished.pop(wanted)
    finally:
        for child in (*idle, *busy):
            child.end()
