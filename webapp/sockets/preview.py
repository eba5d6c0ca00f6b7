"""What the sockets that show a station's preview share: frames, and the guidance on them."""

import asyncio
import json
import time
from typing import Annotated, Any
from weakref import WeakSet

import msgspec

from devicebridge import protocol
from ml.engine.guide import Guide
from webapp.core.engine import engine
from webapp.core.models import SiteRecord
from webapp.sockets.base import SocketConsumer
from webapp.stations import messaging
from webapp.stations.guidance import SECONDS_BETWEEN_GUIDANCE, guide_frame
from webapp.stations.models import Station

# For all of a process's viewers together, so that many previews leave time for decisions.
_MOST_GUIDANCE_A_SECOND = 12
_watchers: WeakSet["PreviewConsumer"] = WeakSet()


class PreviewRequest(msgspec.Struct):
    type: str
    subject: Annotated[str, msgspec.Meta(max_length=100)] = ""


class PreviewConsumer(SocketConsumer):
    station: Station
    is_open = False
    has_station = False
    # A viewer has one frame on its way and one waiting. Others are dropped, never queued.
    is_busy = False
    waiting_frame: bytes | None = None
    guiding: asyncio.Future[None] | None = None
    guidance_due = 0.0
    # What an API call that is waiting at the station asks the person to do.
    prompt = ""

    async def disconnect(self, code: int) -> None:
        self.is_open = False
        await self._leave()

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        try:
            request = msgspec.json.decode(text_data or "", type=PreviewRequest)
        except (msgspec.DecodeError, RecursionError):
            request = PreviewRequest("unknown")
        if not self.is_open:
            return
        if request.type == "next":
            self.is_busy = False
            await self._send_waiting_frame()
        elif request.type == "wake":
            await self._command(protocol.KeepLit())
        else:
            await self._answer(request)

    async def frame(self, event: dict[str, Any]) -> None:
        self.waiting_frame = event["jpeg"] if self.has_station else None
        await self._send_waiting_frame()

    async def roll_call(self, event: dict[str, Any]) -> None:
        await self._command(protocol.Watch())

    async def show_prompt(self, event: dict[str, Any]) -> None:
        self.prompt = event["text"]

    async def _answer(self, request: PreviewRequest) -> None:
        raise NotImplementedError

    async def _leave(self) -> None:
        raise NotImplementedError

    async def _open(self, station: Station) -> None:
        self.station, self.is_open, self.guide = station, True, Guide(engine())
        self.site = await SiteRecord.objects.aget()
        await self.accept()

    def _start_watching(self) -> None:
        self.has_station = True
        _watchers.add(self)

    async def _stop_watching(self) -> None:
        if self.has_station:
            await self._command(protocol.Unwatch())
            self.has_station, self.prompt = False, ""
            _watchers.discard(self)
            await messaging.ask_viewers_to_watch(self.station)

    async def _command(self, command: protocol.Command) -> None:
        if self.has_station:
            await messaging.command(self.station, command)

    async def _send_waiting_frame(self) -> None:
        if not self.has_station or not self.waiting_frame or self.is_busy:
            return
        frame, self.waiting_frame, self.is_busy = self.waiting_frame, None, True
        await self.send(bytes_data=frame)
        if time.monotonic() >= self.guidance_due and (not self.guiding or self.guiding.done()):
            pause = max(SECONDS_BETWEEN_GUIDANCE, len(_watchers) / _MOST_GUIDANCE_A_SECOND)
            self.guidance_due = time.monotonic() + pause
            self.guiding = asyncio.ensure_future(self._guide(frame))

    async def _guide(self, jpeg: bytes) -> None:
        guidance = await asyncio.to_thread(guide_frame, self.guide, jpeg)
        advice = self.prompt if self.prompt and guidance["is_good"] else guidance["advice"]
        if self.has_station:
            await self._tell(guidance=guidance | {"advice": self.site.name_scanned_part(advice)})
        if guidance["has_wrist"]:
            await self._command(protocol.KeepLit())

    async def _tell(self, **message: object) -> None:
        if self.is_open:
            await self.send(json.dumps(message))

    async def _hang_up(self) -> None:
        if self.is_open:
            self.is_open = False
            await self._leave()
            await self.close()
