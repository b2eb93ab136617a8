"""`pianobridge transcribe`."""

import sys
from argparse import Namespace
from pathlib import Path

from pianobridge.audio_file import audio_files
from pianobridge.batch import Job, outcomes
from pianobridge.commands.options import settings_from
from pianobridge.errors import BridgeError
from pianobridge.event_log import EventLog
from pianobridge.events import NoteOn
from pianobridge.levels.formats import FORMATS, SUFFIXES, Notation, check_installed


def sources(inputs: list[Path]) -> dict[Path, Path]:
    """Each file, and where it goes under an output folder: an input folder's layout is kept."""
    found: dict[Path, Path] = {}
    for path in inputs:
        files = audio_files(path) if path.is_dir() else [path]
        if not files:
            raise BridgeError(f"There are no audio files in {path}. Check the path.")
        found |= {file: file.relative_to(path if path.is_dir() else path.parent) for file in files}
    return found


def targets(found: dict[Path, Path], out: str | None, formats: list[str]) -> dict[Path, list[Path]]:
    """What one -o, or none, asks for."""
    if out is not None:
        place = Path(out)
        if place.is_dir() or not place.suffix or out.endswith(("/", "\\")):
            found = {file: place / relative for file, relative in found.items()}
        elif place.suffix.lower() not in SUFFIXES:
            raise BridgeError(
                f"Cannot write {out}. Give -o a file that ends in .{', .'.join(FORMATS)}, "
                "or a folder with a / at its end."
            )
        elif len(found) > 1:
            raise BridgeError(f"{len(found)} recordings cannot all go to {out}. Give -o a folder.")
        else:
            return {file: [place] for file in found}
    return {
        file: [(file if out is None else place).with_suffix(f".{name}") for name in formats]
        for file, place in found.items()
    }


def obstacle(source: Path, target: Path, force: bool, claimed: dict[Path, Path]) -> str | None:
    if (other := claimed.setdefault(target.resolve(), source)) != source:
        return f"{source} and {other} would both become {target}. Give one its own -o."
    if target.resolve() == source.resolve():
        return f"{target} is the input itself. Choose another -o or --format."
    if target.exists() and not force:
        return f"{target} already exists. Add --force to overwrite it, or choose another -o."
    return None


def main(args: Namespace) -> int:
    settings, found = settings_from(args, stored=False, mode="studio"), sources(args.audio)
    outs = args.out or [None] * bool(args.format or not args.events)
    asked = [targets(found, out, args.format or ["mid"]) for out in outs]
    jobs, problems, claimed = [], [], dict[Path, Path]()
    for source in found:
        wanted = list(dict.fromkeys(target for each in asked for target in each[source]))
        for target in wanted:
            check_installed(target.suffix)
        if obstacles := [
            text for t in wanted if (text := obstacle(source, t, args.force, claimed))
        ]:
            problems += obstacles
        else:
            jobs.append(Job(source, wanted, settings, Notation(args.tempo, args.meter)))
    if args.events and Path(args.events).resolve() in {*claimed, *map(Path.resolve, found)}:
        raise BridgeError(
            f"{args.events} is an input or an output of this command. Give --events another file."
        )
    failed = complain(problems)
    log = jobs and args.events and EventLog(args.events, replace_log=False, force=args.force)
    for outcome, job in zip(outcomes(jobs), jobs, strict=True):
        failed |= complain(outcome.problems)
        for target in outcome.written:
            notes = sum(isinstance(event, NoteOn) for event in outcome.events or ())
            print(
                f"{target}: {notes} notes",
                file=sys.stderr if args.events == "-" else sys.stdout,
                flush=True,
            )
        if log and outcome.events is not None:
            log.start(str(job.source), None, **outcome.about)
            log.add(outcome.events)
    return int(failed)


def complain(problems: list[str]) -> bool:
    for problem in problems:
        print(f"pianobridge: {problem}", file=sys.stderr)
    return bool(problems)
