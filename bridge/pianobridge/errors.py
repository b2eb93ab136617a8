"""The one exception that users are meant to read."""


class BridgeError(Exception):
    """Something the user can fix. The message names the cause and the cure."""
