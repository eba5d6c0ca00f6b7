"""Take a run of frames, each with the LEDs on or off as planned."""

import time
from collections.abc import Sequence

from devicebridge.cameras.base import Camera, Frame
from devicebridge.lights import SWITCHING_SECONDS, Lights

# A frame's timestamp comes from an interrupt, and so varies a little.
_JITTER_SECONDS = 0.0003


def take_burst(camera: Camera, lights: Lights, plan: Sequence[bool]) -> list[Frame]:
    """Every frame was exposed wholly under its planned light, however busy the machine is."""
    frames = _at_frame_rate(camera, lights, plan)
    for is_lit in plan[len(frames) :]:
        lights.switch(is_lit)
        frames.append(camera.frame(since=lights.steady_since))
    return frames


def sleep_until(moment: float) -> None:
    time.sleep(max(0, moment - time.monotonic()))


def _at_frame_rate(camera: Camera, lights: Lights, plan: Sequence[bool]) -> list[Frame]:
    """Switch the LEDs in the gaps between frames, so that no frame is wasted on a change.

    A frame arrives only after the switch for the next one is due. This stops at the first frame
    that a switch has touched.
    """
    if camera.timing is None or camera.timing.gap <= SWITCHING_SECONDS:
        return []
    frames: list[Frame] = []
    began = _switch_in_next_gap(camera, lights, plan[0])
    for is_lit, next_is_lit in zip(plan, (*plan[1:], plan[-1]), strict=True):
        since = max(began, lights.steady_since)
        began = _switch_in_next_gap(camera, lights, next_is_lit)
        frame = camera.frame(since=since)
        if is_lit != next_is_lit and camera.timing.end > began:
            break
        frames.append(frame)
    return frames


def _switch_in_next_gap(camera: Camera, lights: Lights, is_lit: bool) -> float:
    """Returns a time that is no later than the switch."""
    assert camera.timing
    end, _ = camera.timing.next_at(1, after=time.monotonic())
    sleep_until(end + _JITTER_SECONDS)
    lights.switch(is_lit)
    return end + _JITTER_SECONDS
