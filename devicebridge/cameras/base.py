from abc import ABC, abstractmethod
from typing import Any, TypeAlias

from numpy.typing import NDArray

Frame: TypeAlias = NDArray[Any]


class Camera(ABC):
    """Gives grey 8-bit frames. A simulated camera also lists the wrists that it can hold up."""

    subjects: tuple[str, ...] = ()
    held: str = ""

    @abstractmethod
    def preview(self) -> Frame: ...

    @abstractmethod
    def capture(self) -> Frame: ...

    def hold(self, subject: str) -> None:
        if subject in self.subjects:
            self.held = subject
