"""The panel's port and secret. They are kept, so that an open page finds a restarted daemon."""

import json
import secrets
import socket
from contextlib import suppress

from pianobridge.files import replacing
from pianobridge.folders import state_folder

HOST = "127.0.0.1"


def claim_address() -> tuple[socket.socket, str]:
    """A listening socket and its token. If the usual port is taken, both are new."""
    path = state_folder() / "panel.json"
    with suppress(OSError, ValueError, KeyError, TypeError):
        kept = json.loads(path.read_bytes())
        if len(kept["token"]) >= 32:
            return socket.create_server((HOST, kept["port"])), kept["token"]
    listener, token = socket.create_server((HOST, 0)), secrets.token_hex(16)
    with suppress(OSError):  # then it serves for this run only
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with replacing(path, 0o600) as file:
            file.write(json.dumps({"port": listener.getsockname()[1], "token": token}).encode())
    return listener, token
