"""The socket on which a browser watches a station.

The browser sends `{"type": "watch"}` every two seconds, `{"type": "next"}` when it has shown a
frame, and `{"type": "hold", "subject": NAME}`. It gets JPEG frames, and the status as JSON.
"""

import json
from typing import Annotated, Any

import msgspec
from channels.auth import get_user
from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore

from devicebridge import protocol
from webapp.accounts.roles import Right
from webapp.stations import messaging
from webapp.stations.consumer import SocketConsumer
from webapp.stations.models import Station


class _Request(msgspec.Struct):
    type: str
    subject: Annotated[str, msgspec.Meta(max_length=100)] = ""


class ViewerConsumer(SocketConsumer):
    station: Station
    is_watching = False
    # A viewer has one frame on its way and one waiting. Others are dropped, never queued.
    is_busy = False
    waiting_frame: bytes | None = None

    async def connect(self) -> None:
        station_id = self.scope["url_route"]["kwargs"]["station_id"]
        station = await Station.objects.filter(pk=station_id).afirst()
        is_own_page = self.header("origin").partition(b"://")[2] == self.header("host")
        if not (station and is_own_page and await self._may_watch()):
            await self.close()
            return
        self.station, self.is_watching = station, True
        await self.accept()
        await self._watch()

    async def disconnect(self, code: int) -> None:
        await self._leave()

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        try:
            request = msgspec.json.decode(text_data or "", type=_Request)
        except (msgspec.DecodeError, RecursionError):
            request = _Request("unknown")
        if not self.is_watching:
            return
        if request.type == "next":
            self.is_busy = False
            await self._send_waiting_frame()
        elif request.type == "watch" and await self._may_watch():
            await self._watch()
        elif request.type == "hold" and await self._may_watch():
            await messaging.command(self.station, protocol.Hold(request.subject))
        else:
            await self._hang_up()

    async def frame(self, event: dict[str, Any]) -> None:
        self.waiting_frame = event["jpeg"]
        await self._send_waiting_frame()

    async def status(self, event: dict[str, Any]) -> None:
        if self.is_watching and await self._may_watch():
            await self.send(json.dumps(event["status"]))
        else:
            await self._hang_up()

    async def roll_call(self, event: dict[str, Any]) -> None:
        if self.is_watching:
            await messaging.command(self.station, protocol.Watch())

    async def _may_watch(self) -> bool:
        """Asked again and again, so that the picture ends when the session or the role does."""
        session = SessionStore(self.scope["cookies"].get(settings.SESSION_COOKIE_NAME))
        user = await get_user({"session": session})
        return bool(user.is_authenticated and Right.OPERATE in user.rights)

    async def _watch(self) -> None:
        await self.channel_layer.group_add(self.station.viewer_group, self.channel_name)
        await self.station.arefresh_from_db()
        if self.station.is_online:
            await messaging.command(self.station, protocol.Watch())
        else:
            await self.send(json.dumps(messaging.describe(None)))

    async def _send_waiting_frame(self) -> None:
        if self.is_watching and self.waiting_frame and not self.is_busy:
            frame, self.waiting_frame, self.is_busy = self.waiting_frame, None, True
            await self.send(bytes_data=frame)

    async def _hang_up(self) -> None:
        if self.is_watching:
            await self._leave()
            await self.close()

    async def _leave(self) -> None:
        if self.is_watching:
            self.is_watching = False
            await self.channel_layer.group_discard(self.station.viewer_group, self.channel_name)
            await messaging.command(self.station, protocol.Unwatch())
            await messaging.call_viewers(self.station)
