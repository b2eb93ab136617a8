"""`pianobridge takes`."""

from argparse import Namespace
from pathlib import Path

from pianobridge.errors import BridgeError
from pianobridge.folders import takes_folder
from pianobridge.takes.folder import all_takes, summary


def main(args: Namespace) -> None:
    takes = {take.name: take for take in all_takes()}
    if args.action == "list":
        print(
            f"{'Takes' if takes else 'No takes yet'} in {takes_folder()}",
            *(f"{name}  {summary(take)}" for name, take in takes.items()),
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
