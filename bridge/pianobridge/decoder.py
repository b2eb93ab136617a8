"""The network's frames to events. Every note-on gets exactly one note-off."""

from collections import deque
from operator import attrgetter

import numpy as np

from pianobridge import heads
from pianobridge.errors import BridgeError
from pianobridge.events import Event, NoteOff, NoteOn, Pedal
from pianobridge.listener import Frame
from pianobridge.model import ModelSettings
from pianobridge.spectra import HOP_SECONDS
from pianobridge.strikes import LiveStrikes, Strike, StudioStrikes
from pianobridge.velocity import Velocities

# Times are in hops.
NOTICING = 3  # how long the network takes to hear a damper, or the pedal, move
SWELLING = 7  # how long it may take to hear that a new note rings
LONGEST = 45 / HOP_SECONDS  # no string rings longer; a hum at its pitch must not hold a note
ENDED = -0.4  # the logit under which a note is over
PEDAL_MARGIN = 0.5 * heads.KEYS  # how far the keys' summed logits must swing for the pedal to move


class Decoder:
    """With pedal="ring" a note lasts while it rings; with "cc64", while its key is down."""

    def __init__(
        self,
        tuned: ModelSettings,
        mode: str,
        sensitivity: float = 0.5,
        pedal: str = "ring",
        level_db: float | None = None,
    ) -> None:
        if mode not in ("live", "studio"):
            raise BridgeError(f"There is no mode {mode!r}. Choose live or studio.")
        if pedal not in ("ring", "cc64"):
            raise BridgeError(f"There is no pedal setting {pedal!r}. Choose ring or cc64.")
        self._tuned, self.velocities = tuned, Velocities(level_db)
        self._strikes = LiveStrikes() if mode == "live" else StudioStrikes()
        self.set_sensitivity(sensitivity)
        self.delay, self._follows_pedal = self._strikes.delay, pedal == "cc64"
        self._column, self._lag = heads.HELD if self._follows_pedal else heads.SOUNDING, NOTICING
        if self.delay and not self._follows_pedal:
            self._column, self._lag = heads.SOUNDED, tuned.hindsight
        # Studio mode reads endings from as far back as makes them leave at its constant delay.
        self._recent: deque[np.ndarray] = deque(maxlen=max(1, self.delay - self._lag))
        self._held: dict[int, float] = {}  # key: when it was struck
        self._pedal_down, self._now, self._deaf_until = False, 0.0, 0.0

    def set_sensitivity(self, sensitivity: float) -> None:
        self._strikes.tune(self._tuned, sensitivity)

    def step(self, frame: Frame) -> list[Event]:
        self._now = frame.number
        strikes = self._strikes.step(frame)
        events = self._started(strikes) if strikes else []
        logits, behind = frame.logits, 0
        if self._recent.maxlen != 1:
            self._recent.append(logits.copy())
            logits, behind = self._recent[0], len(self._recent) - 1
        time = frame.number - behind - self._lag - 0.5
        if self._held:
            ringing, settled = (
                logits[:, self._column].tolist(),
                min(time - 2, frame.number - behind - SWELLING),
            )
            for key, struck in list(self._held.items()):
                if struck < settled and (ringing[key] < ENDED or struck < time - LONGEST):
                    events.append(self._ended(key, time))
        if self._follows_pedal:
            pressure = float(logits[:, heads.PEDAL].sum())
            if (
                pressure < -PEDAL_MARGIN
                if self._pedal_down
                else self._held and pressure > PEDAL_MARGIN
            ):
                events.append(self._pedal_moved(time))
        if self.delay and len(events) > 1:
            events.sort(key=attrgetter("sent"))
        return events

    def finish(self, seconds: float) -> list[Event]:
        """The audio stops at `seconds`: judges what is pending, and lets go of everything."""
        self._now = max(self._now, seconds / HOP_SECONDS)
        events = self._started(sorted(self._strikes.flush(), key=attrgetter("time")))
        events += [self._ended(key, self._now) for key in list(self._held)]
        self._recent.clear()
        return [*events, self._pedal_moved(self._now)] if self._pedal_down else events

    def resume(self, seconds: float) -> None:
        """Audio returns at `seconds`. Strings that rang all along will seem to start there."""
        self._deaf_until = seconds / HOP_SECONDS + NOTICING

    def _started(self, strikes: list[Strike]) -> list[Event]:
        events: list[Event] = []
        for strike in strikes:
            time = max(0.0, strike.time)
            if time < self._deaf_until:
                continue
            if strike.key in self._held:
                events.append(self._ended(strike.key, time))
            self._held[strike.key] = time
            age = self._now - strike.time
            velocity = self.velocities.of(strike.key, strike.logits, strike.gain_db, age)
            events.append(NoteOn(heads.LOWEST_NOTE + strike.key, velocity, *self._clocks(time)))
        return events

    def _ended(self, key: int, time: float) -> NoteOff:
        del self._held[key]
        return NoteOff(heads.LOWEST_NOTE + key, *self._clocks(time))

    def _pedal_moved(self, time: float) -> Pedal:
        self._pedal_down = not self._pedal_down
        return Pedal(self._pedal_down, *self._clocks(max(0.0, time)))

    def _clocks(self, time: float) -> tuple[float, float]:
        return time * HOP_SECONDS, max(self._now, time + self.delay) * HOP_SECONDS
