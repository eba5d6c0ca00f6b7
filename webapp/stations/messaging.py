"""Everything that crosses the channel layer is sent from here."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from datetime import datetime
from typing import Any
from uuid import UUID

from asgiref.sync import async_to_sync
from channels.layers import get_channel_layer
from django.db import transaction
from msgspec import msgpack
from msgspec.structs import asdict

from devicebridge import protocol
from webapp.core import vault
from webapp.stations.models import Station

_Sending = Coroutine[Any, Any, None]
_loop: asyncio.AbstractEventLoop | None = None


def use_loop(loop: asyncio.AbstractEventLoop) -> None:
    """Remember the event loop on which this process's sockets live.

    The channel layers are not safe across threads.
    """
    global _loop
    _loop = loop


def from_thread(sending: _Sending) -> None:
    async def send() -> None:
        await sending

    if _loop and _loop.is_running():
        asyncio.run_coroutine_threadsafe(sending, _loop).result()
    else:
        async_to_sync(send)()


def on_commit(sending: Callable[[], _Sending]) -> None:
    """Send a message once the transaction commits.

    It is for news that a station also gets with its next heartbeat, should this be lost.
    """
    transaction.on_commit(lambda: from_thread(sending()), robust=True)


async def command(station: Station, message: protocol.Command) -> None:
    await _send(station.bridge_group, type="command", data=protocol.encode(message))


async def send_settings(station: Station) -> None:
    await command(station, protocol.Settings(station.is_unattended, station.bank))


async def unlock(station: Station, unlock_id: UUID, since: datetime, card: str = "") -> None:
    order = {"id": unlock_id.hex, "since": since.timestamp(), "card": card}
    await _send(station.bridge_group, type="unlock", **order)


async def renew_hold_open(station: Station) -> None:
    await _send(station.bridge_group, type="renew.hold.open")


async def pass_on_typed(station: Station, typed: protocol.Typed) -> None:
    """Hand a card or a PIN to the station's socket, as if its bridge had sent it."""
    await _send(station.bridge_group, type="typed", data=protocol.encode(typed), at=time.time())


async def show_on_kiosks(station: Station, state: str, advice: str = "") -> None:
    await _send(station.kiosk_group, type="show", state=state, advice=advice)


async def drop_bridges(station: Station, keep: str = "") -> None:
    await _send(station.bridge_group, type="drop", keep=keep)


async def show_frame(station: Station, jpeg: bytes) -> None:
    await _send(station.viewer_group, type="frame", jpeg=jpeg)


async def show_status(station: Station, status: protocol.Status | None) -> None:
    await _send(station.viewer_group, type="status", status=status_for_viewers(status))


async def show_prompt(station: Station, text: str) -> None:
    await _send(station.viewer_group, type="show.prompt", text=text)


async def ask_viewers_to_watch(station: Station) -> None:
    await _send(station.viewer_group, type="roll.call")


def status_for_viewers(status: protocol.Status | None) -> dict[str, Any]:
    """What a viewer is told. No status means that the station is offline."""
    return {"online": True, **asdict(status)} if status else {"online": False}


async def _send(group: str, **event: Any) -> None:
    layer: Any = get_channel_layer()
    # The layer may be Redis, which must neither see a frame nor be able to order an unlock.
    sealed = vault.seal(msgpack.encode(event), group)
    await layer.group_send(group, {"type": "sealed", "sealed": sealed})


def unseal_message(message: dict[str, Any], group: str) -> dict[str, Any] | None:
    """Decrypt a message. None unless this site sealed it, for this group."""
    with suppress(vault.VaultError, KeyError):
        return dict(msgpack.decode(vault.unseal(message["sealed"], group)))
    return None
