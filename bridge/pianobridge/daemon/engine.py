"""The engine process: owns the model's thread and the MIDI port."""

import ctypes
import os
import select
import sys
import time
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from pianobridge.daemon.child import Parent, settle
from pianobridge.daemon.hearing import Hearing
from pianobridge.daemon.messages import Change, Finished, Heard, Meter, Notice, Panic, PortOpen
from pianobridge.daemon.plan import Plan
from pianobridge.daemon.ring import RingReader
from pianobridge.daemon.sender import Sender
from pianobridge.daemon.shared import Shared
from pianobridge.model import Model
from pianobridge.running import constant_delay
from pianobridge.spectra import HOP_SECONDS

METER_SECONDS = 0.2
BEHIND_SECONDS = 0.5  # up to this, the engine catches up for the take's sake; past it, it skips
DEAF_SECONDS = 0.3  # without audio for this long, no note may stay down
BITE_SECONDS = 0.024  # of a backlog at a time, so that a starved engine still reports
REVIEW_SECONDS = 0.2


def ask_for_priority() -> None:
    """For this thread alone, below the audio server's. Most users lack the right, and manage."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_FIFO | os.SCHED_RESET_ON_FORK, os.sched_param(1))
    elif sys.platform == "win32":
        ctypes.windll.winmm.timeBeginPeriod(1)  # or a wait for a note's turn ends up to 16 ms late
        ctypes.windll.avrt.AvSetMmThreadCharacteristicsW(
            "Pro Audio", ctypes.byref(ctypes.c_ulong())
        )


class Engine:
    def __init__(
        self, parent: Parent, plan: Plan, shared: Shared, hearing: Hearing, sender: Sender
    ):
        self._parent, self._plan, self._hearing, self._sender = parent, plan, hearing, sender
        self._header, self._bell = shared.header, shared.bell.reader
        self._reader = RingReader(shared, BEHIND_SECONDS, hearing.seconds)
        self._sender.muted = plan.muted
        self._heard_at = self._metered_at = time.perf_counter()
        self._peak, self._hops, self._late_hops, self._busy = 0.0, 0, 0, 0.0
        self._over = False

    def run(self) -> None:
        if self._plan.settings.input != "-":  # which can keep a core busy for hours
            ask_for_priority()
        try:
            while not (self._over or self._parent.stopping.is_set()):
                self._turn()
            self._hearing.finish()
            self._pass_on(time.perf_counter())
            while self._over and (due := self._sender.next_due()) is not None:
                time.sleep(max(0, due - time.perf_counter()))
                self._sender.send_due(due)
        finally:
            self._sender.release_all()
        self._report(time.perf_counter())
        if self._over:
            self._parent.tell(Finished())

    def _turn(self) -> None:
        due = self._sender.next_due()
        patience = METER_SECONDS if due is None else max(0, due - time.perf_counter())
        if select.select([self._bell], [], [], patience)[0]:
            self._bell.recv(4096)
        while self._parent.inbox:
            self._obey(self._parent.inbox.popleft())
        ended = self._header.ended
        while not self._over and (audio := self._reader.read(BITE_SECONDS)):
            self._hear(*audio)
            if self._header.written <= audio[0] + len(audio[1]) or self._parent.stopping.is_set():
                break
        self._over |= ended
        now = time.perf_counter()
        self._sender.send_due(now)
        if now - self._heard_at > DEAF_SECONDS + self._header.spread:
            self._sender.release_all()
        if now - self._metered_at > METER_SECONDS:
            self._report(now)

    def _obey(self, order: object) -> None:
        if isinstance(order, Change):
            self._hearing.configure(order.settings)
            self._sender.muted = order.muted
        if isinstance(order, Panic) or self._sender.muted:
            self._hearing.let_go()
            self._sender.release_all()
        self._pass_on(time.perf_counter())

    def _hear(self, position: int, block: np.ndarray) -> None:
        began, header, rate = time.perf_counter(), self._header, self._reader.rate
        arrived = header.written_at - (header.written - position - len(block)) / rate
        if self._plan.duration is not None:
            left = round(self._plan.duration * rate) - position
            self._over, block = left <= len(block), block[: max(0, left)]
        hops = self._hearing.hear(block, position, rate)
        header.heard_seconds = self._hearing.seconds
        self._heard_at = now = time.perf_counter()
        self._pass_on(now)
        self._peak = max(self._peak, float(np.abs(block).max(initial=0)))
        self._hops += hops
        self._late_hops += hops * (header.paced and now - arrived > HOP_SECONDS)
        self._busy += now - began
        if now - self._metered_at > METER_SECONDS:
            self._report(now)

    def _pass_on(self, now: float) -> None:
        events, for_take = self._hearing.collect()
        for event in events:
            due = self._header.origin + self._header.spread + event.sent
            late = now - due if self._header.paced else 0
            scheduled = self._header.paced and self._hearing.settings.mode == "studio"
            self._sender.schedule(event, due if scheduled else now, late)
        if events or for_take:
            self._sender.send_due(now)
            self._parent.tell(Heard(events, for_take))

    def _report(self, now: float) -> None:
        self._parent.tell(
            Meter(self._hearing.seconds, self._peak, self._hops, self._late_hops, self._busy)
        )
        self._metered_at, self._peak, self._hops, self._late_hops, self._busy = now, 0.0, 0, 0, 0.0


def main(parent: Parent, plan: Plan, shared: Shared) -> None:
    settings, outlet = plan.settings, None
    model = Model(settings.model)
    hearing = Hearing(model, settings, shared.header.heard_seconds)
    outputs: list[Callable[[bytes], None]] = [shared.notes.write] if settings.instrument else []
    if not plan.no_port:
        from pianobridge.midi.outlet import Outlet

        outlet = Outlet(settings)
        outputs.insert(0, outlet.send)
    sender = Sender(outputs, lambda text: parent.tell(Notice(text)))
    parent.wake = shared.bell.write
    settle()
    name, api = (outlet.name, outlet.api) if outlet else (None, None)
    parent.tell(PortOpen(name, api, constant_delay(model), model.windowed))
    thread = parent.thread(Engine(parent, plan, shared, hearing, sender).run, "model")
    while thread.is_alive():
        if outlet:
            outlet.review()
        thread.join(REVIEW_SECONDS)
    if outlet:
        outlet.close(forget=parent.dismissed or not parent.stopping.is_set())
