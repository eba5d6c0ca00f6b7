"""`carpus-bridge` on the stand-in Pi, with wrists that come and go as `benchmarks.door` orders.

Each line of input is a JSON object with a method's `name` and its arguments, and gets a line of
JSON in answer.
"""

import json
import sys
import threading
import time
from pathlib import Path

import numpy as np

from devicebridge import cli
from devicebridge.cameras.simulator import under_bank
from tests.support.fake_pi import standing_in
from tests.support.stand_ins.scene import LED_PIN, Scene, in_linear_light, sleep_until

RELAY_PIN, SECOND_BANK_PIN = 26, 22
# Weaker than the first, so that it needs an exposure of its own.
_SECOND_BANK_STRENGTH = 0.4
_OUT_OF_VIEW = 640


class Door:
    def __init__(self, scene):
        self._scene = scene
        scene.daylight = 0.01

    def hold_up(self, image, subject="skin", brightness=1.0, seconds_moving=0.0):
        """The wrist slows down evenly as it comes. Returns when it will be at rest."""
        first, second = (
            in_linear_light(under_bank(Path(image), subject, bank)) * brightness
            for bank in (860, 740)
        )
        at_rest = time.monotonic() + 0.05 + seconds_moving

        def offset(moment):
            share_left = np.clip((at_rest - moment) / max(seconds_moving, 1e-6), 0, 1)
            return _OUT_OF_VIEW * float(share_left) ** 2

        self._scene.offset = offset
        self._scene.reflectance = first
        self._scene.other_banks = {SECOND_BANK_PIN: second * _SECOND_BANK_STRENGTH}
        return at_rest

    def take_away(self):
        self._scene.reflectance = np.zeros_like(self._scene.reflectance)
        self._scene.other_banks = {}

    def time_entry(self, **wrist):
        """The seconds from the wrist's coming to rest to the relay, or None if it stays open."""
        before = len(self._scene.header.rises(RELAY_PIN))
        at_rest = self.hold_up(**wrist)
        while not (rises := self._scene.header.rises(RELAY_PIN)[before:]):
            if time.monotonic() > at_rest + 5:
                break
            time.sleep(0.02)
        self.take_away()
        return rises[0] - at_rest if rises else None

    def lit_share(self, seconds):
        start = time.monotonic()
        sleep_until(start + seconds)
        return (
            float(np.ptp(self._scene.header.seconds_high(LED_PIN, [start, start + seconds])))
            / seconds
        )

    def obey(self):
        for order in map(json.loads, sys.stdin):
            print(json.dumps(getattr(self, order.pop("name"))(**order)), flush=True)


if __name__ == "__main__":
    with standing_in(Scene(np.zeros((480, 640), np.uint8))) as scene:
        threading.Thread(target=Door(scene).obey, daemon=True).start()
        sys.exit(cli.main())
