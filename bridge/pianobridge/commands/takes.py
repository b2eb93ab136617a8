"""`pianobridge takes`."""

from argparse import Namespace
from pathlib import Path

from pianobridge.errors import BridgeError
from pianobridge.folders import takes_folder
from pianobridge.midi.reading import read_messages, strikes_in
from pianobridge.takes.folder import Take, all_takes


def summary(take: Take) -> str:
    audio = sum(path.stat().st_size for path in take.files if path.suffix == ".wav")
    parts = [f"audio {audio / 1e6:.0f} MB"] if audio else []
    for path in (path for path in take.files if path.suffix == ".mid"):
        try:
            messages = read_messages(path)
            minutes, seconds = divmod(round(sum(message.time for message in messages)), 60)
            parts.insert(0, f"{minutes}:{seconds:02}  {len(strikes_in(messages))} notes")
        except BridgeError:
            parts.insert(0, "unreadable")
    return "  ".join([take.name, *parts])


def main(args: Namespace) -> None:
    takes = {take.name: take for take in all_takes()}
    if args.action == "list":
        print(
            f"{'Takes' if takes else 'No takes yet'} in {takes_folder()}",
            *map(summary, takes.values()),
            sep="\n",
        )
        return
    names = [name if name in takes else Path(name).stem for name in args.names]
    if not names:
        raise BridgeError("Name the takes to delete; `pianobridge takes` lists them.")
    if unknown := [name for name in names if name not in takes]:
        raise BridgeError(
            f"There is no take called {unknown[0]!r}, so nothing was deleted. "
            "`pianobridge takes` lists them."
        )
    for name in dict.fromkeys(names):
        for path in takes[name].files:
            path.unlink()
        print(f"Deleted {name}")
