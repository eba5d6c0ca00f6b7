"""The lock's relay, which several causes may want released at once."""

import math
import threading
import time

from gpiozero import DigitalOutputDevice, Factory

from devicebridge.protocol import Release


class Relay:
    """Energised to unlock, so a dead bridge or a dead Pi leaves the door locked.

    Each cause has its own end, on the monotonic clock, and none cuts another short.
    """

    def __init__(self, pin: int, pins: Factory) -> None:
        self._output = DigitalOutputDevice(pin, initial_value=False, pin_factory=pins)
        self.pin = self._output.pin
        self._ends: dict[Release, float] = {}
        self._locked_at = -math.inf
        self._changed = threading.Condition()
        threading.Thread(target=self._lock_on_time, daemon=True).start()

    @property
    def causes(self) -> tuple[Release, ...]:
        with self._changed:
            return tuple(sorted(self._ends))

    @property
    def seconds_locked(self) -> float:
        with self._changed:
            return 0 if self._ends else time.monotonic() - self._locked_at

    def release(self, cause: Release, until: float) -> None:
        with self._changed:
            self._ends[cause] = until
            self._switch()
            self._changed.notify()

    def withdraw(self, cause: Release) -> None:
        self.release(cause, -math.inf)

    def close(self) -> None:
        with self._changed:
            self._output.off()
            self._output.close()
            self._changed.notify()

    def _switch(self) -> None:
        now = time.monotonic()
        self._ends = {cause: end for cause, end in self._ends.items() if end > now}
        if not self._output.closed and self._output.is_active != bool(self._ends):
            self._output.value = bool(self._ends)
            self._locked_at = now

    def _lock_on_time(self) -> None:
        with self._changed:
            while not self._output.closed:
                self._switch()
                soonest = min(self._ends.values(), default=math.inf)
                self._changed.wait(min(soonest - time.monotonic(), threading.TIMEOUT_MAX))
