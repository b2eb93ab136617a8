"""The memory and sockets that the processes share. They outlast any child."""

import ctypes
import math
import socket
from contextlib import suppress
from multiprocessing.sharedctypes import RawArray, RawValue

RING_FLOATS = 2**20  # 11 s of stereo at 48 kHz


class Header(ctypes.Structure):
    """Positions are samples since the run began, lost ones included."""

    _fields_ = (
        ("rate", ctypes.c_int64),
        ("channels", ctypes.c_int64),
        ("start", ctypes.c_int64),  # where the unbroken audio that ends at `written` began
        ("written", ctypes.c_int64),
        ("written_at", ctypes.c_double),  # on perf_counter
        ("heard_seconds", ctypes.c_double),  # how far the engine has come
        ("kept_seconds", ctypes.c_double),  # and the recorder of audio, if there is one
        ("origin", ctypes.c_double),  # the time on perf_counter at which position 0 arrived
        ("spread", ctypes.c_double),  # how much later than that a hop may be complete
        ("dropouts", ctypes.c_int64),
        ("paced", ctypes.c_bool),  # false for a source that waits for the engine
        ("ended", ctypes.c_bool),
    )


class Line:
    """Bytes from one process to another. Writing never waits, and no lock can be left held."""

    def __init__(self) -> None:
        self.reader, self._writer = socket.socketpair()
        self._writer.setblocking(False)

    def write(self, data: bytes = b"!") -> None:
        with suppress(OSError):
            self._writer.send(data)

    def __setstate__(self, state: dict[str, socket.socket]) -> None:
        self.__dict__.update(state)
        self._writer.setblocking(False)  # each process's socket object has its own setting


class Shared:
    def __init__(self) -> None:
        self.header = RawValue(Header)
        self.header.kept_seconds = math.inf
        self.floats = RawArray(ctypes.c_float, RING_FLOATS)
        self.bell, self.notes = Line(), Line()
