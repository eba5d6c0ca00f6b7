"""The socket on which another application's page watches a station, under a preview token.

The page sends `watch`, `next` and `wake`, as an operator's does. It gets JPEG frames, and JSON with
either a `state` or `guidance`. It never holds the station, and is told of no decision or name.
"""

import time
from typing import Any

from channels.db import database_sync_to_async

from devicebridge import protocol
from webapp.accounts.models import ApiKey
from webapp.audit import trail
from webapp.audit.models import Action
from webapp.sockets.preview import PreviewConsumer, PreviewRequest
from webapp.stations import holding
from webapp.stations.models import Station
from webapp.stations.preview_tokens import grant_of

_SECONDS_BETWEEN_CHECKS = 0.5


class EmbeddedPreviewConsumer(PreviewConsumer):
    state = ""
    check_due = 0.0

    async def connect(self) -> None:
        # Any origin may connect: the token is the whole credential, and no cookie counts.
        if not (grant := await self._grant()):
            await self.close()
            return
        key, station = grant
        await database_sync_to_async(trail.record)(key, Action.PREVIEW_WATCHED, station)
        await self._open(station)
        await self._answer(PreviewRequest("watch"))
        await self._command(protocol.KeepLit())

    async def frame(self, event: dict[str, Any]) -> None:
        if time.monotonic() >= self.check_due:
            await self._check()
        await super().frame(event)

    async def status(self, event: dict[str, Any]) -> None:
        await self._check()

    async def roll_call(self, event: dict[str, Any]) -> None:
        await self._check()
        await super().roll_call(event)

    async def _answer(self, request: PreviewRequest) -> None:
        if request.type != "watch":
            await self._hang_up()
            return
        await self.join(self.station.viewer_group)
        await self._check()
        await self._command(protocol.Watch())

    async def _grant(self) -> tuple[ApiKey, Station] | None:
        token = self.scope["url_route"]["kwargs"]["token"]
        grant: tuple[ApiKey, Station] | None = await database_sync_to_async(grant_of)(token)
        return grant

    async def _check(self) -> None:
        """Start or stop the picture as the token and the station's use require."""
        self.check_due = time.monotonic() + _SECONDS_BETWEEN_CHECKS
        if not (self.is_open and (grant := await self._grant())):
            await self._tell(state="expired")
            await self._hang_up()
            return
        key, self.station = grant
        is_own = holding.is_held_for(key, self.station)
        self.prompt = self.prompt if is_own else ""
        if (state := _state_of(self.station, is_own)) in ("live", "resting", "fault"):
            self._start_watching()
        else:
            await self._stop_watching()
        if state != self.state:
            self.state = state
            await self._tell(state=state)

    async def _leave(self) -> None:
        await self.leave_group()
        await self._stop_watching()


def _state_of(station: Station, is_own: bool) -> str:
    if not station.is_online:
        return "offline"
    if station.is_taken and not is_own:
        return "in_use"
    # Watching would stop the door, and show the wrists of those who pass it.
    if station.works_unattended and not is_own:
        return "unattended"
    if station.reported.get("fault"):
        return "fault"
    return "resting" if station.reported.get("is_resting") else "live"
