"""Wait at a station for a good wrist, for a program that has no preview of its own."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from http import HTTPStatus
from typing import Any

from channels.db import database_sync_to_async
from channels.layers import get_channel_layer
from django.conf import settings

from devicebridge import protocol
from ml.engine.guide import Guide
from webapp.core.database import release_connection
from webapp.core.engine import engine
from webapp.core.errors import Refusal
from webapp.core.models import SiteRecord
from webapp.stations import messaging
from webapp.stations.guidance import SECONDS_BETWEEN_GUIDANCE, guide_frame
from webapp.stations.holding import CallHold
from webapp.stations.models import Station

_SECONDS_BETWEEN_RENEWALS = 1
_SECONDS_TO_FOLLOW_A_PROMPT = 2


def await_wrist(hold: CallHold, prompt: str = "") -> None:
    """Return once the preview shows a good wrist that is held still. The kiosk guides them.

    `prompt` is shown there while nothing is wrong with the picture.
    """
    _renew(hold)
    guide, site = Guide(engine()), SiteRecord.current()
    release_connection()
    messaging.from_thread(_guide_until_ready(hold, guide, site, prompt))


async def _guide_until_ready(hold: CallHold, guide: Guide, site: SiteRecord, prompt: str) -> None:
    station, advice, renewal_due = hold.station, "The station sent no picture.", 0.0
    deadline = time.monotonic() + settings.WRIST_WAIT_SECONDS
    earliest = time.monotonic() + (_SECONDS_TO_FOLLOW_A_PROMPT if prompt else 0)
    async with _preview_of(station) as newest:
        while (now := time.monotonic()) < deadline:
            if now >= renewal_due:
                renewal_due = now + _SECONDS_BETWEEN_RENEWALS
                await database_sync_to_async(_renew, thread_sensitive=False)(hold)
                await messaging.command(station, protocol.Watch())
                await messaging.command(station, protocol.KeepLit())
                await messaging.show_prompt(station, prompt)
            if newest:
                guidance = await asyncio.to_thread(guide_frame, guide, newest.pop())
                if guidance["is_ready"] and now >= earliest:
                    return
                advice = site.name_scanned_part(guidance["advice"])
                shown = ("working", prompt) if guidance["is_good"] else ("guiding", advice)
                await messaging.show_on_kiosks(station, *shown)
            await asyncio.sleep(now + SECONDS_BETWEEN_GUIDANCE - time.monotonic())
    message = f"{station} saw nothing good enough in {settings.WRIST_WAIT_SECONDS} seconds."
    raise Refusal("timed_out", f"{message} {advice}", HTTPStatus.UNPROCESSABLE_ENTITY)


def _renew(hold: CallHold) -> None:
    hold.renew()
    station = Station.objects.get(pk=hold.station.pk)
    if not station.is_online:
        raise Refusal("station_offline", station.why_offline, HTTPStatus.SERVICE_UNAVAILABLE)
    if fault := station.reported.get("fault"):
        raise Refusal("capture_failed", fault, HTTPStatus.SERVICE_UNAVAILABLE)


@asynccontextmanager
async def _preview_of(station: Station) -> AsyncIterator[list[bytes]]:
    """Give a list that holds the station's newest preview frame, until that is taken out."""
    layer: Any = get_channel_layer()
    channel, group = await layer.new_channel(), station.viewer_group
    newest: list[bytes] = []

    async def listen() -> None:
        while True:
            event = messaging.unseal_message(await layer.receive(channel), group)
            if event and event["type"] == "frame":
                newest[:] = [event["jpeg"]]

    await layer.group_add(group, channel)
    listening = asyncio.create_task(listen())
    try:
        yield newest
    finally:
        listening.cancel()
        await layer.group_discard(group, channel)
