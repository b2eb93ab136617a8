"""Output that may block, such as a paused terminal or a full pipe, is written from a thread."""

import threading
from collections.abc import Callable
from queue import Full, Queue

BACKLOG = 100_000


class Writer:
    def __init__(self) -> None:
        self._jobs: Queue[Callable[[], object] | None] = Queue(BACKLOG)
        self.error: OSError | None = None
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    @property
    def idle(self) -> bool:
        return self._jobs.empty()

    def do(self, job: Callable[[], object] | None) -> None:
        try:
            self._jobs.put_nowait(job)
        except Full:
            self.error = OSError("nothing is reading it")

    def close(self, patience: float | None) -> None:
        self.do(None)
        self._thread.join(0 if self.error else patience)

    def _work(self) -> None:
        while job := self._jobs.get():
            try:
                if not self.error:
                    job()
            except OSError as error:
                self.error = error
