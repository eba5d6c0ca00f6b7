"""The socket on which an operator's browser watches a station.

The browser sends JSON with a `type`: `watch` every two seconds, `next` when it has shown a frame,
`wake` when the operator acts, and `hold` with a `subject` for the simulator. It gets JPEG frames,
and JSON that has either a `status` or `guidance`.

An unattended door goes on working, and gives no frames, until the browser sends `take`. It works
again after `hand_back`, or when the time is up.
"""

from contextlib import suppress
from typing import Any

from channels.auth import get_user
from channels.db import database_sync_to_async
from django.conf import settings
from django.utils import timezone

from devicebridge import protocol
from webapp.accounts import second_factor
from webapp.accounts.models import Staff
from webapp.accounts.roles import Right
from webapp.accounts.sessions import SessionStore
from webapp.audit import trail
from webapp.audit.models import Action
from webapp.core.errors import Refusal
from webapp.core.tokens import digest
from webapp.sockets.preview import PreviewConsumer, PreviewRequest
from webapp.stations import holding, messaging
from webapp.stations.models import Station


class ViewerConsumer(PreviewConsumer):
    is_audited = False

    async def connect(self) -> None:
        station_id = self.scope["url_route"]["kwargs"]["station_id"]
        station = await Station.objects.filter(pk=station_id).afirst()
        self.session_key = self.scope["cookies"].get(settings.SESSION_COOKIE_NAME)
        if not (station and self.is_from_own_page and (operator := await self._operator())):
            await self.close()
            return
        await self._open(station)
        await self._watch(operator)
        await self._command(protocol.KeepLit())

    async def _answer(self, request: PreviewRequest) -> None:
        if request.type == "watch" and (operator := await self._operator()):
            await self._watch(operator)
        elif request.type == "take" and (operator := await self._operator()):
            await self._take_over(operator)
        elif request.type == "hand_back" and (operator := await self._operator()):
            await database_sync_to_async(holding.hand_back)(
                station=self.station, session_key=self.session_key
            )
            await self._watch(operator)
        elif request.type == "hold":
            await self._command(protocol.Hold(request.subject))
        else:
            await self._hang_up()

    async def status(self, event: dict[str, Any]) -> None:
        if not await self._operator():
            await self._hang_up()
        elif self.has_station and event["status"]["online"]:
            await self._tell(status=event["status"] | {"seconds_left": self._seconds_left()})
        elif self.has_station:
            await self.station.arefresh_from_db()
            await self._tell_why_offline()

    async def _operator(self) -> Staff | None:
        """The member of staff on this socket, if they may still operate.

        It is asked again and again, so that the picture ends when the session or the role does.
        """
        user = await get_user({"session": SessionStore(self.session_key)})
        if not (user.is_authenticated and Right.OPERATE in user.rights):
            return None
        if await database_sync_to_async(second_factor.is_lacking)(user):
            return None
        return (
            user if user.may_use_station(self.scope["url_route"]["kwargs"]["station_id"]) else None
        )

    async def _take_over(self, operator: Staff) -> None:
        # If someone else has it, watching says so.
        with suppress(Refusal):
            await database_sync_to_async(holding.take_over)(
                station=self.station, session_key=self.session_key, staff=operator
            )
        await self._watch(operator)
        await self._command(protocol.KeepLit())

    async def _watch(self, operator: Staff) -> None:
        await self.station.arefresh_from_db()
        try:
            await database_sync_to_async(holding.take)(
                station=self.station, session_key=self.session_key, name=str(operator)
            )
        except Refusal as refusal:
            await self._leave()
            await self._tell_why_not(refusal)
            return
        if not self.is_audited:
            self.is_audited = True
            await database_sync_to_async(trail.record)(
                operator, Action.PREVIEW_WATCHED, self.station
            )
        self._start_watching()
        await self.join(self.station.viewer_group)
        await self.station.arefresh_from_db()
        if self.station.is_online:
            await self._command(protocol.Watch())
        else:
            await self._tell_why_offline()

    async def _tell_why_not(self, refusal: Refusal) -> None:
        station = self.station
        if not station.works_unattended:
            await self._tell(status={"taken": refusal.message})
        elif not station.is_online:
            await self._tell_why_offline()
        elif station.is_taken and station.holder != digest(self.session_key):
            await self._tell(status={"taken": f"{station.holder_name} is using {station}."})
        else:
            await self._tell(status={"is_unattended": True, "fault": station.reported.get("fault")})

    def _seconds_left(self) -> int | None:
        """How long a door that has been taken over stays so."""
        if not (self.station.works_unattended and (until := self.station.taken_until)):
            return None
        return max(0, round((until - timezone.now()).total_seconds()))

    async def _tell_why_offline(self) -> None:
        cause = {} if self.station.credential_digest else {"is_unpaired": True}
        await self._tell(status=messaging.status_for_viewers(None) | cause)

    async def _leave(self) -> None:
        if self.has_station:
            await self.leave_group()
            await self._stop_watching()
            await database_sync_to_async(holding.release)(
                station=self.station, session_key=self.session_key
            )
