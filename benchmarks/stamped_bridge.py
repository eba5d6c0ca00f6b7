"""`carpus-bridge` with a simulator that writes the time into each frame, as a row of squares.

The first argument is the frame rate.
"""

import sys
import time

import numpy as np

from devicebridge import cameras, cli
from devicebridge.cameras.base import Frame
from devicebridge.cameras.simulator import SimulatedCamera
from devicebridge.station import Station

_BITS, _SQUARE = 16, 8
_PERIOD = 1 << _BITS


def _milliseconds() -> int:
    return int(1000 * time.monotonic()) % _PERIOD


def age_of(frame: Frame) -> int:
    bits = frame[_SQUARE // 2, _SQUARE // 2 :: _SQUARE][:_BITS] > 15
    return (_milliseconds() - int(bits @ 2 ** np.arange(_BITS))) % _PERIOD


class StampedCamera(SimulatedCamera):
    def frame(self, *, since: float = 0) -> Frame:
        frame = super().frame()
        bits = _milliseconds() >> np.arange(_BITS) & 1
        frame[:_SQUARE, : _BITS * _SQUARE] = 30 * np.repeat(bits, _SQUARE)
        return frame

    def move_on(self) -> None:
        """Called when a capture has its frame, and before that is encoded."""
        print(f"Captured at {time.time()}", flush=True)
        super().move_on()


if __name__ == "__main__":
    Station.replayed_frames_a_second = int(sys.argv.pop(1))
    vars(cameras)["SimulatedCamera"] = StampedCamera
    sys.exit(cli.main())
