"""The wire protocol between a bridge and the server: one MessagePack map per binary frame.

A bridge connects to `STATION_PATH` with `Authorization: Bearer CREDENTIAL`. To get a credential
it connects once to `PAIRING_PATH` with the pairing code in the same header.

A later release only adds messages, and fields that have defaults. Each end skips fields that it
does not know, so a bridge and a server of different releases still understand each other.
"""

from typing import Annotated, TypeAlias, TypeVar
from uuid import UUID

import msgspec

from devicebridge.errors import ProtocolError

STATION_PATH = "ws/v1/station/"
PAIRING_PATH = "ws/v1/pairing/"
MAX_MESSAGE_BYTES = 16 * 2**20
HEARTBEAT_SECONDS = 5
# How long one `Watch` keeps the preview, and so the LEDs, on.
WATCH_SECONDS = 5
# The server closes a socket with this code when another one connects with the same credential.
DISPLACED = 4409

_Name: TypeAlias = Annotated[str, msgspec.Meta(max_length=100)]
_Sentence: TypeAlias = Annotated[str, msgspec.Meta(max_length=1000)]
_Bank: TypeAlias = Annotated[int, msgspec.Meta(gt=0, le=100_000)]


class Message(msgspec.Struct, tag=True, frozen=True):
    pass


class Watch(Message, frozen=True):
    """Someone is looking at the preview."""


class KeepLit(Message, frozen=True):
    """A wrist is in view, or the operator has just acted. Without these the LEDs go to rest."""


class Settings(Message, frozen=True):
    """`bank` is a wavelength in nanometres. 0 leaves the choice to the bridge."""

    unattended: bool
    bank: int


class Unwatch(Message, frozen=True):
    """A viewer has left. Any other viewer answers with `Watch`."""


class Capture(Message, frozen=True):
    """`skin_banks` are the further banks under which to measure for the skin check."""

    id: UUID
    bank: int = 0
    skin_banks: tuple[int, ...] = ()


class Signal(Message, frozen=True):
    """Show an unattended attempt's result on the status LEDs and the buzzer.

    With `again_in`, a wrist that is still there after so many seconds is presented again.
    """

    is_match: bool
    again_in: float | None = None


class Unlock(Message, frozen=True):
    """`expires` is on the bridge's own `Status.clock`, since a Pi may not know the time of day."""

    id: UUID
    expires: float


class Hold(Message, frozen=True):
    """Tells a simulated camera whose wrist to hold up."""

    subject: _Name


class Paired(Message, frozen=True):
    station: _Name
    credential: _Name


class Status(Message, frozen=True):
    """Sent on every change, and as the heartbeat. Only a simulated camera has `subjects`.

    `has_rival` says that another bridge has lately connected with this one's credential.
    """

    leds_on: bool
    subjects: Annotated[tuple[_Name, ...], msgspec.Meta(max_length=100)] = ()
    held: _Name = ""
    fault: _Sentence = ""
    banks: Annotated[tuple[_Bank, ...], msgspec.Meta(max_length=16)] = ()
    has_relay: bool = False
    is_replay: bool = False
    is_resting: bool = False
    clock: Annotated[float, msgspec.Meta(ge=0, le=1e12)] = 0
    release: _Name = ""
    has_own_lamp: bool = False
    has_rival: bool = False


class Presented(Message, frozen=True):
    """A wrist has come to an unattended station. The server may answer with `Capture`."""

    is_again: bool = False


class Unlocked(Message, frozen=True):
    id: UUID


class Preview(Message, frozen=True):
    jpeg: bytes


class Captured(Message, frozen=True):
    """`skin` has the veins' contrast under each of the `skin_banks`, over that under `bank`."""

    id: UUID
    png: bytes
    bank: int = 0
    skin: Annotated[
        dict[_Bank, Annotated[float, msgspec.Meta(ge=0.001, le=1000)]], msgspec.Meta(max_length=16)
    ] = {}


class CaptureFailed(Message, frozen=True):
    id: UUID
    reason: _Sentence
    ignored_leds: bool = False


Command: TypeAlias = (
    Watch | Unwatch | KeepLit | Settings | Capture | Signal | Unlock | Hold | Paired
)
Report: TypeAlias = Status | Preview | Captured | CaptureFailed | Presented | Unlocked

_Decoded = TypeVar("_Decoded")
_COMMANDS: msgspec.msgpack.Decoder[Command] = msgspec.msgpack.Decoder(Command)
_REPORTS: msgspec.msgpack.Decoder[Report] = msgspec.msgpack.Decoder(Report)


def encode(message: Message) -> bytes:
    return msgspec.msgpack.encode(message)


def decode_command(data: bytes | str | None) -> Command:
    return _decode(_COMMANDS, data)


def decode_report(data: bytes | str | None) -> Report:
    return _decode(_REPORTS, data)


def _decode(decoder: msgspec.msgpack.Decoder[_Decoded], data: bytes | str | None) -> _Decoded:
    if not isinstance(data, bytes):
        raise ProtocolError("Messages must be binary.")
    try:
        return decoder.decode(data)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise ProtocolError(f"Unknown message: {error}") from error
