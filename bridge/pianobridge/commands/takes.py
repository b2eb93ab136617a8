"""`pianobridge takes`."""

from argparse import Namespace
from pathlib import Path

from pianobridge.errors import BridgeError
from pianobridge.folders import takes_folder
from pianobridge.takes.folder import all_takes, summary


def main(args: Namespace) -> int:
    takes = {take.name: take for take in all_takes()}
    if args.action == "list":
        print(
            f"{'Takes' if takes else 'No takes yet'} in {takes_folder()}",
            *(f"{name}  {summary(take)}" for name, take in takes.items()),
            sep="\n",
        )
        return 0
    names = [name if name in takes else Path(name).stem for name in args.names]
    if not names:
        raise BridgeError(f"Name the takes to {args.action}; `pianobridge takes` lists them.")
    if unknown := [name for name in names if name not in takes]:
        raise BridgeError(
            f"There is no take called {unknown[0]!r}, so nothing was {args.action.rstrip('e')}ed. "
            "`pianobridge takes` lists them."
        )
    if args.action == "export":
        from pianobridge.commands import transcribe

        # The .mid sorts first. A take has none only if no note was heard in its audio.
        args.audio, args.out = [takes[name].files[0] for name in names], args.out or ["."]
        return transcribe.main(args)
    for name in dict.fromkeys(names):
        for path in takes[name].files:
            path.unlink()
        print(f"Deleted {name}")
    return 0
