"""`pianobridge transcribe`."""

import sys
from argparse import Namespace
from pathlib import Path

from pianobridge.audio_file import audio_files
from pianobridge.batch import Transcription, transcriptions
from pianobridge.commands.options import settings_from
from pianobridge.errors import BridgeError
from pianobridge.event_log import EventLog
from pianobridge.files import replacing
from pianobridge.midi.file import MidiTrack, in_time_order
from pianobridge.midi.reading import SUFFIXES


def targets(inputs: list[Path], out: str | None) -> list[tuple[Path, Path]]:
    """Each audio file and its .mid. An input folder's layout is kept under the output folder."""
    found = []
    for path in inputs:
        files = audio_files(path) if path.is_dir() else [path]
        if not files:
            raise BridgeError(f"There are no audio files in {path}. Check the path.")
        found += [
            (file, file.relative_to(path if path.is_dir() else path.parent)) for file in files
        ]
    if out is None:
        return [(file, file.with_suffix(".mid")) for file, _ in found]
    folder = Path(out)
    if folder.is_dir() or not folder.suffix or out.endswith(("/", "\\")):
        return [(file, folder / relative.with_suffix(".mid")) for file, relative in found]
    if folder.suffix.lower() not in SUFFIXES:
        raise BridgeError(
            f"Cannot write {out}. Give -o a .mid file, or a folder with a / at its end."
        )
    if len(found) > 1:
        raise BridgeError(f"{len(found)} recordings cannot all go to {out}. Give -o a folder.")
    return [(found[0][0], folder)]


def save(result: Transcription, target: Path) -> int:
    track = MidiTrack()
    track.add(in_time_order(result.events))
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with replacing(target) as file:
            file.write(track.contents())
    except OSError as error:
        raise BridgeError(
            f"Cannot write {target}: {error.strerror}. Choose another place with -o."
        ) from error
    return track.notes


def main(args: Namespace) -> int:
    settings = settings_from(args, stored=False, mode="studio")
    to_midi, failures = args.out is not None or not args.events, 0
    jobs: dict[Path, Path] = {}
    claimed: dict[Path, Path] = {}

    def complain(problem: object) -> None:
        nonlocal failures
        failures += 1
        print(f"pianobridge: {problem}", file=sys.stderr)

    for source, target in dict(targets(args.audio, args.out)).items():
        if to_midi and claimed.setdefault(target.resolve(), source) != source:
            complain(
                f"{source} and {claimed[target.resolve()]} would both become {target}. "
                "Give one its own -o."
            )
        elif (
            to_midi and target.exists() and (not args.force or target.resolve() == source.resolve())
        ):
            complain(f"{target} already exists. Add --force to overwrite it, or choose another -o.")
        else:
            jobs[source] = target
    if args.events and Path(args.events).resolve() in {
        path.resolve() for job in jobs.items() for path in job
    }:
        raise BridgeError(
            f"{args.events} is an input or a .mid of this command. Give --events another file."
        )
    log = jobs and args.events and EventLog(args.events, replace_log=False, force=args.force)
    for source, result in transcriptions(list(jobs), settings):
        try:
            if isinstance(result, BridgeError):
                raise result
            if to_midi:
                notes = save(result, jobs[source])
                print(
                    f"{jobs[source]}: {notes} notes",
                    file=sys.stderr if args.events == "-" else sys.stdout,
                    flush=True,
                )
            if log:
                log.start(str(source), None, sample_rate=result.rate, mode=settings.mode)
                log.add(result.events)
        except BridgeError as error:
            complain(error)
    return int(failures > 0)
