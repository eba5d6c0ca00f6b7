"""The part of a bridge's socket that deals with its door."""

import time
from collections.abc import Awaitable, Callable
from uuid import UUID

from channels.db import database_sync_to_async
from django.conf import settings

from devicebridge import protocol
from webapp.doors import events, hold_open, unlocking
from webapp.stations.models import Station


class DoorLink:
    """Gives orders that expire by the bridge's own clock, and stores what the door reports."""

    def __init__(
        self, station: Station, send: Callable[[protocol.Command], Awaitable[None]]
    ) -> None:
        self._station, self._send = station, send
        # The bridge's clock less this machine's. A late status only makes an order expire sooner.
        self._clock_offset = 0.0
        self._can_hold_open = self._has_controller = False
        self._lease: protocol.HoldOpen | None = None

    @property
    def _bridge_clock(self) -> float:
        return time.monotonic() + self._clock_offset

    def note_status(self, status: protocol.Status) -> None:
        self._clock_offset = status.clock - time.monotonic()
        self._can_hold_open, self._has_controller = status.can_hold_open, status.has_controller

    async def answer_status(self) -> None:
        if self._can_hold_open or self._has_controller:
            await self._send(protocol.TimeOfDay(time.time()))
            await self.renew_hold_open()

    async def unlock(self, unlock_id: UUID, since: float, card: str) -> None:
        seconds_left = settings.UNLOCK_WITHIN_SECONDS - abs(time.time() - since)
        await self._send(protocol.Unlock(unlock_id, self._bridge_clock + seconds_left, card))

    async def renew_hold_open(self) -> None:
        if not self._can_hold_open:
            return
        last = self._lease
        self._lease = await database_sync_to_async(hold_open.next_lease)(
            station_id=self._station.pk, bridge_clock=self._bridge_clock
        )
        if self._lease:
            await self._send(self._lease)
        elif last:
            await self._send(protocol.HoldOpen(last.id, expires=0))

    async def receive(self, report: protocol.DoorReport) -> None:
        if isinstance(report, protocol.DoorEvent):
            await database_sync_to_async(events.record_event)(
                station=self._station, report=report, bridge_clock=self._bridge_clock
            )
            await self._send(protocol.Recorded(report.id))
            return
        if isinstance(report, protocol.NotUnlocked):
            await database_sync_to_async(unlocking.record_failure)(
                station=self._station, report=report
            )
            return
        await database_sync_to_async(unlocking.confirm)(station=self._station, unlock_id=report.id)
        # Until it was confirmed, its lease was as short as an unlock's.
        if self._lease and self._lease.id == report.id:
            await self.renew_hold_open()
