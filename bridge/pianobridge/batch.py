"""Transcribes files, one to a core, with a progress bar on a terminal."""

import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from pianobridge.audio_file import AudioFile
from pianobridge.running import decoded, decoder_for
from pianobridge.errors import BridgeError
from pianobridge.events import Event
from pianobridge.mapping import Mapper
from pianobridge.model import Model
from pianobridge.settings import Settings

load_model = cache(Model)


@dataclass(frozen=True)
class Transcription:
    rate: int
    events: list[Event]


def transcribe_file(
    path: Path, settings: Settings, advance: Callable[[float], None] = lambda _: None
) -> Transcription | BridgeError:
    """`advance` is given each further share of the file that is done."""
    model = load_model(settings.model)

    def blocks(file: AudioFile) -> Iterator[np.ndarray]:
        for block in file.blocks():
            yield block
            advance(len(block) / file.rate / (file.seconds or 3600))

    try:
        with AudioFile(path) as file:
            decoder = decoder_for(model, settings)
            (events,) = decoded(blocks(file), file.rate, model, [decoder], settings.tuning)
    except BridgeError as error:
        return error if str(path) in str(error) else BridgeError(f"{path}: {error}")
    return Transcription(file.rate, Mapper(settings).map(events))


@contextmanager
def progress_bar(files: int) -> Iterator[Callable[[float], None]]:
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


def transcriptions(
    paths: list[Path], settings: Settings
) -> Iterator[tuple[Path, Transcription | BridgeError]]:
    """In the order given. One file's failure is its result, and does not stop the others."""
    load_model(settings.model)
    workers = min(cores(), len(paths))
    with progress_bar(len(paths)) as advance, ExitStack() as stack:
        if workers < 2:
            for path in paths:
                yield path, transcribe_file(path, settings, advance)
            return
        os.environ["OPENBLAS_NUM_THREADS"] = "1"
        ignore: tuple[Any, ...] = (signal.SIGINT, signal.SIG_IGN)
        pool = stack.enter_context(
            multiprocessing.get_context("spawn").Pool(workers, signal.signal, ignore)
        )
        for path, result in zip(
            paths, pool.imap(partial(transcribe_file, settings=settings), paths), strict=True
        ):
            advance(1)
            yield path, result
