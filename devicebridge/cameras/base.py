from abc import ABC, abstractmethod
from dataclasses import dataclass
from math import ceil
from typing import Any, TypeAlias

from numpy.typing import NDArray

Frame: TypeAlias = NDArray[Any]

WIDTH, HEIGHT = 640, 480
# A frame's values are light to the power of one over this.
GAMMA = 2.2


@dataclass(frozen=True)
class Timing:
    """When a frame was exposed, in seconds on the monotonic clock.

    `start` is when its first row opened, and `end` when its last row closed.
    """

    start: float
    end: float
    period: float

    @property
    def gap(self) -> float:
        """How long no row is open between two frames."""
        return self.period - (self.end - self.start)

    def next_at(self, share: float, after: float) -> tuple[float, "Timing"]:
        """The next time that a frame is this share of the way through, and that frame's timing."""
        moment = self.start + share * (self.end - self.start)
        wait = ceil((after - moment) / self.period) * self.period
        return moment + wait, Timing(self.start + wait, self.end + wait, self.period)


class Camera(ABC):
    """Gives grey 8-bit frames.

    `exposure` is in microseconds at unit gain, and nothing but the caller changes it. `timing` is
    that of the last frame, if the camera knows it. A simulated camera also lists the wrists that
    it can hold up.
    """

    exposure = 4000.0
    exposure_range = (exposure, exposure)
    timing: Timing | None = None
    is_replay = False
    has_own_lamp = False
    subjects: tuple[str, ...] = ()
    held = ""

    @abstractmethod
    def frame(self, *, since: float = 0) -> Frame:
        """The next frame. With `since`, one exposed wholly after then, at the current exposure."""

    def hold(self, subject: str) -> None:
        if subject in self.subjects:
            self.held = subject

    def move_on(self) -> None:  # noqa: B027
        """A replaying camera holds up its next image."""

    def close(self) -> None:  # noqa: B027
        """Release the device."""
