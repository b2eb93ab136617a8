"""Whether a file holds all that its header promises. FFmpeg just reads what is there."""

import os
from enum import Enum, auto
from pathlib import Path

UNKNOWN_SIZE = 0x7FFF0000  # recorders write 0, or something about this large, until they finish
OGG_PAGE_BYTES = 65307
TAGS = (b"ID3", b"id3", b"TAG", b"LIS")


class Wholeness(Enum):
    WHOLE = auto()
    CUT_OFF = auto()
    UNFINISHED = auto()  # a WAV with more audio than its header has caught up with


def wholeness(path: Path) -> Wholeness:
    if not path.is_file():
        return Wholeness.WHOLE
    with open(path, "rb") as file:
        head, size = file.read(28), file.seek(0, os.SEEK_END)
        if head[:4] == b"OggS":
            file.seek(max(0, size - OGG_PAGE_BYTES))
            tail = file.read()
            page = tail[tail.rfind(b"OggS\0") :]
            whole = (
                len(page) > 27
                and page[5] & 4
                and len(page) >= 27 + page[26] + sum(page[27 : 27 + page[26]])
            )
            return Wholeness.WHOLE if whole else Wholeness.CUT_OFF
        if head[:4] not in (b"RIFF", b"RF64") or head[8:12] != b"WAVE":
            return Wholeness.WHOLE
        promised = 8 + int.from_bytes(head[4:8] if head[:4] == b"RIFF" else head[20:28], "little")
        if size + 64 < promised and not (size < UNKNOWN_SIZE <= promised and head[:4] == b"RIFF"):
            return Wholeness.CUT_OFF
        file.seek(promised + promised % 2)
        return (
            Wholeness.UNFINISHED
            if size > promised + 1024 and file.read(3) not in TAGS
            else Wholeness.WHOLE
        )
