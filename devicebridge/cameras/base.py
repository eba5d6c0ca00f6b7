from abc import ABC, abstractmethod
from typing import Any, TypeAlias

from numpy.typing import NDArray

Frame: TypeAlias = NDArray[Any]

WIDTH, HEIGHT = 640, 480
# A frame's values are light to the power of one over this.
GAMMA = 2.2


class Camera(ABC):
    """Gives grey 8-bit frames. `exposure` is in microseconds at unit gain, and nothing but the
    caller changes it. A simulated camera also lists the wrists that it can hold up.
    """

    exposure = 4000.0
    exposure_range = (exposure, exposure)
    is_replay = False
    subjects: tuple[str, ...] = ()
    held = ""

    @abstractmethod
    def frame(self, *, fresh: bool = False) -> Frame:
        """A `fresh` frame was exposed wholly after this call, and at the current exposure."""

    def hold(self, subject: str) -> None:
        if subject in self.subjects:
            self.held = subject

    def move_on(self) -> None:  # noqa: B027
        """A replaying camera holds up its next image."""

    def close(self) -> None:  # noqa: B027
        """Release the device."""
