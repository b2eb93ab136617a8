"""One input of `transcribe`, from its file to all that is written of it."""

import threading
from collections.abc import Iterator
from dataclasses import fields
from functools import cache
from pathlib import Path
from typing import cast

import numpy as np

from pianobridge.audio_file import AudioFile
from pianobridge.batch import Advance, Job, Outcome
from pianobridge.daemon.child import Parent
from pianobridge.errors import BridgeError
from pianobridge.events import Event
from pianobridge.intake import UnusableAudio
from pianobridge.levels.frames import Activations, Arrays
from pianobridge.levels.writing import Performance, write
from pianobridge.mapping import Mapper
from pianobridge.midi.reading import SUFFIXES, events_in, read_messages
from pianobridge.model import Model
from pianobridge.running import Judge, decoded, decoder_for
from pianobridge.settings import Settings

load_model = cache(Model)


def heard(
    audio: Path, settings: Settings, watching: bool, advance: Advance, threads: int
) -> tuple[int, list[Event], Arrays]:
    model = load_model(settings.model)
    activations = Activations(model.settings)
    judges: list[Judge] = [decoder_for(model, settings)]

    def blocks() -> Iterator[np.ndarray]:
        for block in file.blocks():
            yield block
            advance(len(block) / file.rate / (file.seconds or 3600))

    with AudioFile(audio) as file:
        results = decoded(
            blocks(),
            file.rate,
            model,
            judges + [activations] * watching,
            settings.tuning,
            threads=threads,
        )
    return file.rate, Mapper(settings).map(results[0]), activations.arrays


def stored(midi: Path, settings: Settings) -> list[Event]:
    """With no expression asked for, the notes keep their channels."""
    events = events_in(read_messages(midi))
    expression = (f for f in fields(Settings) if f.metadata["group"] == "expression")
    asked = any(getattr(settings, f.name) != f.default for f in expression)
    return Mapper(settings).map(events) if asked else events


def done(job: Job, advance: Advance = lambda _: None, threads: int = 1) -> Outcome:
    """A .mid gives its own notes, and the .wav beside it, if there is one, the sound."""
    outcome, settings = Outcome(), job.settings
    watching = any(target.suffix.lower() == ".npz" for target in job.targets)
    audio: Path | None = job.source
    mode = load_model(settings.model).mode_for(settings.mode)
    try:
        if job.source.suffix.lower() in SUFFIXES:
            events, audio = stored(job.source, settings), job.source.with_suffix(".wav")
            audio = audio if audio.is_file() else None
            arrays = (
                heard(audio, settings, True, advance, threads)[2] if audio and watching else None
            )
        else:
            rate, events, arrays = heard(job.source, settings, watching, advance, threads)
            outcome.about = {"sample_rate": rate, "mode": mode}
    except UnusableAudio as error:
        return Outcome(problems=[f"{audio}: {error}"])
    except BridgeError as error:
        return Outcome(problems=[str(error)])
    outcome.events = events
    for target in job.targets:
        try:
            write(Performance(job.source, events, audio, arrays), target, settings, job.notation)
            outcome.written.append(target)
        except BridgeError as error:
            outcome.problems.append(str(error))
    return outcome


def main(parent: Parent) -> None:
    """As one of several processes on a folder."""
    called = threading.Event()
    parent.wake = called.set
    while not parent.stopping.is_set():
        while parent.inbox:
            parent.tell(done(cast(Job, parent.inbox.popleft()), parent.tell))
        called.wait()
        called.clear()
