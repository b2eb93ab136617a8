"""What both command lines do around a command: errors become one message and an exit status."""

import argparse
import os
import sys
from collections.abc import Callable, Sequence
from typing import TypeVar

from pianobridge.errors import BridgeError

T = TypeVar("T")


def flag(parse: Callable[[str], T]) -> Callable[[str], T]:
    """An argparse type that shows the parser's own message."""

    def parsed(text: str) -> T:
        try:
            return parse(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from error

    return parsed


def dispatch(parser: argparse.ArgumentParser, argv: Sequence[str] | None) -> int:
    # If a standard stream is closed, the next file that we open would get its number, and its text.
    while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(spare, True)
    os.close(spare)
    os.environ.setdefault("JACK_NO_START_SERVER", "1")  # or looking for a server starts one
    arguments = parser.parse_args(argv)
    try:
        return arguments.command(arguments) or 0
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or exit fails to flush it
        return 141
    except BridgeError as error:
        message = str(error)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        message = (
            f"{where}{error.strerror or error}. Check the path, its permissions and the free space."
        )
    print(f"{parser.prog}: {message}", file=sys.stderr)
    return 1
