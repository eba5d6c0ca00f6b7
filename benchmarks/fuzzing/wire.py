"""What a bridge and a kiosk send to their sockets, and a group's hours."""

import asyncio
import json
from contextlib import suppress
from typing import Any, get_args
from uuid import UUID

import msgspec
from asgiref.testing import ApplicationCommunicator
from hypothesis import strategies as st

from benchmarks.fuzzing.damage import Target, damaged, phrases
from benchmarks.fuzzing.imports import api_client
from devicebridge import protocol
from devicebridge.errors import ProtocolError
from webapp.access.weeks import read_hours, tidy_hours
from webapp.asgi import application
from webapp.audit.trail import COMMAND_LINE
from webapp.core.errors import Refusal
from webapp.stations import pairing
from webapp.stations.models import Station

_HOURS_WORDS = (
    "Mon |Mon-Fri |sat|holidays |daily |8-17|22:00-6.30|9am to 5pm|-24:00|all day| |, |; "
)
_TEXTS = phrases([*get_args(protocol.Happening), *get_args(protocol.DoorInput), "2580", ""], 2)
_NUMBERS = st.floats() | st.floats(0, 1e12) | st.integers(-(2**63), 2**64 - 1) | st.integers(0, 999)
_ANYTHING = st.none() | st.booleans() | _NUMBERS | _TEXTS | st.binary()
_LOOP = asyncio.new_event_loop()


def bridge_target(key: str) -> Target:
    station = Station.objects.create(name="Door", is_unattended=True)
    paired = pairing.redeem_code(code=pairing.issue_code(station=station, actor=COMMAND_LINE))
    assert paired
    headers = {"authorization": f"Bearer {paired.credential}"}
    status = protocol.encode(protocol.Status(leds_on=False, can_hold_open=True))
    client = api_client(key)

    def check(content: bytes) -> None:
        with suppress(ProtocolError):
            protocol.decode_command(content)
        _talk(f"/{protocol.STATION_PATH}", headers, {"bytes": status}, {"bytes": content})
        for path in (f"stations/{station.pk}/", "door-events/"):
            assert client.get(f"/api/v1/{path}").status_code == 200
        protocol.decode_report(content)

    kinds = msgspec.inspect.type_info(protocol.Report | protocol.Command)
    reports = msgspec.inspect.type_info(protocol.Report)
    messages = (_values(reports) | _values(reports) | _values(kinds)).map(msgspec.msgpack.encode)
    return Target(messages | damaged(messages), check, (ProtocolError,))


def kiosk_target() -> Target:
    station = Station.objects.create(name="Kiosk", is_unattended=True)
    path = "/ws/v1" + pairing.issue_kiosk_path(station=station, actor=COMMAND_LINE)
    headers = {"host": "localhost", "origin": "http://localhost"}

    def check(content: bytes) -> None:
        """Whatever it is sent, it answers with the door's state and nothing else."""
        answers = _talk(
            path, headers, {"text": content.decode(errors="replace")}, {"bytes": content}
        )
        assert [json.loads(each["text"]) for each in answers[1:]] == [{"state": "offline"}] * 3

    return Target(damaged(phrases(["PIN ", "2580", "0"]).map(str.encode)), check, ())


def hours_target() -> Target:
    def check(content: bytes) -> None:
        tidy = tidy_hours(text := content.decode(errors="replace"))
        assert (tidy_hours(tidy), read_hours(tidy)) == (tidy, read_hours(text))
        assert all(0 <= start < end <= start + 24 * 60 for _, start, end in read_hours(tidy))
        assert bool(tidy) == bool(text.strip()), "No hours would mean at any time."

    clock = st.from_regex(r"[012]?\d([:.][0-6]\d)? ?([ap]m)?", fullmatch=True)
    days = st.sampled_from(["Mon", "fri-tue", "Sun, Holidays", "weekends"])
    periods = st.lists(st.builds("{} {}-{}".format, days, clock, clock), max_size=3).map("; ".join)
    texts = (periods | phrases(_HOURS_WORDS.split("|"), 8)).map(str.encode)
    return Target(texts | damaged(texts), check, (Refusal,))


def _values(kind: msgspec.inspect.Type) -> st.SearchStrategy[Any]:
    """Values of the type that the protocol declares, which need not be within its limits."""
    types = msgspec.inspect
    match kind:
        case types.UnionType():
            return st.one_of(*map(_values, kind.types))
        case types.StructType():
            needed = {each.name: _values(each.type) for each in kind.fields if each.required}
            needed["type"] = st.just(kind.tag)
            others = {each.name: _values(each.type) for each in kind.fields if not each.required}
            more = st.lists(st.sampled_from([*others, "later"]), max_size=2, unique=True)
            return more.flatmap(
                lambda names: st.fixed_dictionaries(
                    needed | {name: others.get(name, _ANYTHING) for name in names}
                )
            )
        case types.VarTupleType():
            return st.lists(_values(kind.item_type), max_size=3)
        case types.DictType():
            return st.dictionaries(_values(kind.key_type), _values(kind.value_type), max_size=2)
    simple: dict[type, st.SearchStrategy[Any]] = {
        types.BoolType: st.booleans(),
        types.StrType: _TEXTS,
        types.BytesType: st.binary(),
        types.UUIDType: st.uuids() | st.just(UUID(int=1)),
        types.IntType: _NUMBERS,
        types.FloatType: _NUMBERS,
    }
    return simple.get(type(kind), _ANYTHING)


def _talk(path: str, headers: dict[str, str], *messages: dict[str, Any]) -> list[Any]:
    """Send messages to a socket of the real application, close it, and return its answers."""

    async def talk() -> list[Any]:
        encoded = [(name.encode(), value.encode()) for name, value in headers.items()]
        scope = {"type": "websocket", "path": path, "headers": encoded}
        socket: Any = ApplicationCommunicator(application, scope)  # type: ignore[no-untyped-call]
        await socket.send_input({"type": "websocket.connect"})
        for message in messages:
            await socket.send_input({"type": "websocket.receive", **message})
        await socket.send_input({"type": "websocket.disconnect", "code": 1000})
        await socket.future
        return [socket.output_queue.get_nowait() for _ in range(socket.output_queue.qsize())]

    return _LOOP.run_until_complete(talk())
