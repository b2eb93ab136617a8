"""Finds a device or a port by part of its name, since their numbers change between boots."""

from collections.abc import Sequence

from pianobridge.errors import BridgeError


def find_by_name(part: str, names: Sequence[str], what: str) -> int:
    """A whole name wins over a part of one."""
    wanted = part.casefold()
    found = [i for i, name in enumerate(names) if name.casefold() == wanted]
    found = found or [i for i, name in enumerate(names) if wanted in name.casefold()]
    if len(found) == 1:
        return found[0]
    if found:
        listed = ", ".join(repr(names[i]) for i in found)
        raise BridgeError(
            f"{part!r} matches more than one {what}: {listed}. Give more of the name."
        )
    listed = (
        f"Choose from: {', '.join(map(repr, names))}"
        if names
        else "There are none: connect or start one"
    )
    raise BridgeError(f"No {what} matches {part!r}. {listed}.")
