"""What a port has left down and whom it was connected to, kept where a kill cannot lose it."""

import hashlib
import json
import mmap
import os
from contextlib import suppress

from filelock import FileLock, Timeout

from pianobridge.files import replacing
from pianobridge.folders import state_folder
from pianobridge.midi.port import taken

SLOTS = 129  # a channel's notes, then its pedal


class Ledger:
    """Also the lock that keeps two daemons off one port."""

    def __init__(self, api: str, name: str, existing: str | None) -> None:
        server = os.environ.get("JACK_DEFAULT_SERVER", "") if api == "jack" else ""
        stem = (
            state_folder()
            / hashlib.sha256(f"{api}/{server}/{name}/{existing}".encode()).hexdigest()[:16]
        )
        self._links, self._marks = stem.with_suffix(".links"), mmap.mmap(-1, 16 * SLOTS)
        try:
            stem.parent.mkdir(0o700, parents=True, exist_ok=True)
            self._lock = FileLock(stem.with_suffix(".lock"), timeout=0, thread_local=False)
            self._lock.acquire()
            with open(stem.with_suffix(".down"), "a+b", buffering=0) as file:
                file.write(bytes(max(0, 16 * SLOTS - file.tell())))
                self._marks = mmap.mmap(file.fileno(), 16 * SLOTS)
        except Timeout as error:
            raise taken(name) from error
        except (OSError, ValueError):
            pass  # A full or read-only disk must not stop the music; the marks stay in memory.

    def mark(self, message: bytes) -> None:
        slot = message[1] if message[0] < 0xA0 else SLOTS - 1
        self._marks[(message[0] & 15) * SLOTS + slot] = message[2]

    def releases(self) -> list[bytes]:
        down = (divmod(index, SLOTS) for index, mark in enumerate(self._marks[:]) if mark)
        return [bytes((0x80 + c, slot, 0) if slot < 128 else (0xB0 + c, 64, 0)) for c, slot in down]

    def links(self) -> set[tuple[int, str]]:
        try:
            return {(index, peer) for index, peer in json.loads(self._links.read_bytes())}
        except (OSError, ValueError):
            return set()

    def remember(self, links: set[tuple[int, str]]) -> None:
        with suppress(OSError):
            if not links:
                self._links.unlink(missing_ok=True)
                return
            with replacing(self._links) as file:
                file.write(json.dumps(sorted(links)).encode())
