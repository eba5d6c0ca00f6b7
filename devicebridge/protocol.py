"""The wire protocol between a bridge and the server: one MessagePack map per binary frame.

A bridge connects to `STATION_PATH` with `Authorization: Bearer CREDENTIAL`. To get a credential
it connects once to `PAIRING_PATH` with the pairing code in the same header.

A later release only adds messages, and fields that have defaults. Each end skips fields that it
does not know, so a bridge and a server of different releases still understand each other.
"""

from typing import Annotated, Literal, TypeAlias, TypeVar
from uuid import UUID

import msgspec

from devicebridge.errors import ProtocolError

STATION_PATH = "ws/v1/station/"
PAIRING_PATH = "ws/v1/pairing/"
MAX_MESSAGE_BYTES = 16 * 2**20
HEARTBEAT_SECONDS = 5
# How long one `Watch` keeps the preview, and so the LEDs, on.
WATCH_SECONDS = 5
# How long a bridge waits for an OSDP controller's answer to a card.
CONTROLLER_SECONDS = 3
# The server closes a socket with this code when another one connects with the same credential.
DISPLACED = 4409

# The server stores these, and PostgreSQL cannot store a NUL.
_STORABLE = msgspec.Meta(pattern="^[^\0]*$")
_Name: TypeAlias = Annotated[str, msgspec.Meta(max_length=100), _STORABLE]
_Sentence: TypeAlias = Annotated[str, msgspec.Meta(max_length=1000), _STORABLE]
_Input: TypeAlias = Annotated[str, msgspec.Meta(max_length=100)]
_Bank: TypeAlias = Annotated[int, msgspec.Meta(gt=0, le=100_000)]
_Seconds: TypeAlias = Annotated[float, msgspec.Meta(ge=0, le=1e12)]
_Names: TypeAlias = Annotated[tuple[_Name, ...], msgspec.Meta(max_length=16)]

# Reports carry these as plain names, so that a later release can add to them.
DoorInput: TypeAlias = Literal["contact", "exit", "fire"]
Release: TypeAlias = Literal["order", "hold", "exit", "fire"]
Happening: TypeAlias = Literal[
    "unlocked",
    "forced",
    "held_open",
    "closed",
    "exit",
    "exit_stuck",
    "fire",
    "fire_ended",
    "outage",
]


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
    """`expires` is on the bridge's own `Status.clock`, since a Pi may not know the time of day.

    A bridge that `has_controller` sends it the `card` number, in place of pulsing a relay.
    """

    id: UUID
    expires: float
    card: _Name = ""


class HoldOpen(Message, frozen=True):
    """Keep the door unlocked until `expires`, as in `Unlock`, or until the link is lost.

    The server renews it with each status. A time that has passed ends it.
    """

    id: UUID
    expires: float


class TimeOfDay(Message, frozen=True):
    """The server's Unix time, by which the bridge dates its door events."""

    now: float


class Recorded(Message, frozen=True):
    """The server has stored this `DoorEvent`, so the bridge can forget it."""

    id: UUID


class SimulateInput(Message, frozen=True):
    """Open a simulated door, press its exit button or set off its fire alarm, or undo that."""

    name: DoorInput
    is_active: bool


class LookAgain(Message, frozen=True):
    """A card or a PIN has come, so a wrist that is already in view is to be presented again."""


class Hold(Message, frozen=True):
    """Tells a simulated camera whose wrist to hold up."""

    subject: _Input


class Paired(Message, frozen=True):
    station: _Name
    credential: _Name


class Status(Message, frozen=True):
    """Sent on every change, and as the heartbeat. Only a simulated camera has `subjects`.

    `has_rival` says that another bridge has lately connected with this one's credential.
    `inputs` and `active_inputs` name a `DoorInput` each, and `released_by` a `Release`.
    Only a bridge that `can_hold_open` or `has_controller` is sent a `DoorCommand`.
    """

    leds_on: bool
    subjects: Annotated[tuple[_Name, ...], msgspec.Meta(max_length=100)] = ()
    held: _Name = ""
    fault: _Sentence = ""
    banks: Annotated[tuple[_Bank, ...], msgspec.Meta(max_length=16)] = ()
    has_relay: bool = False
    is_replay: bool = False
    is_resting: bool = False
    clock: _Seconds = 0
    release: _Name = ""
    has_own_lamp: bool = False
    has_rival: bool = False
    can_hold_open: bool = False
    inputs: _Names = ()
    active_inputs: _Names = ()
    are_inputs_simulated: bool = False
    released_by: _Names = ()
    has_card_reader: bool = False
    has_keypad: bool = False
    keyboard_fault: _Sentence = ""
    has_controller: bool = False
    controller_fault: _Sentence = ""
    allows_plain_text: bool = False


class Presented(Message, frozen=True):
    """A wrist has come to an unattended station. The server may answer with `Capture`."""

    is_again: bool = False


class Unlocked(Message, frozen=True):
    """The relay or the controller has released the door for this `Unlock` or `HoldOpen`."""

    id: UUID


class NotUnlocked(Message, frozen=True):
    """The controller has not granted this `Unlock`. Unless it `is_refused`, it gave no answer."""

    id: UUID
    reason: _Sentence
    is_refused: bool = False


class DoorEvent(Message, frozen=True):
    """A `Happening` at the door. It is sent on each new link until the server says `Recorded`.

    `clock` is when it happened on `Status.clock`, or None if the machine has restarted since.
    Then there is only the Unix `time`, which is certain if it was counted from a `TimeOfDay`.
    An "unlocked" event has its order's id, and stands in for an `Unlocked` that was lost.
    """

    id: UUID
    kind: _Name
    clock: _Seconds | None
    time: _Seconds
    is_time_certain: bool


class CardRead(Message, frozen=True):
    """A card's number, as its reader typed it."""

    number: _Input


class PinTyped(Message, frozen=True):
    pin: _Input

    def __repr__(self) -> str:
        return "PinTyped(...)"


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


DoorCommand: TypeAlias = HoldOpen | TimeOfDay | Recorded | SimulateInput
Command: TypeAlias = (
    Watch
    | Unwatch
    | KeepLit
    | Settings
    | Capture
    | Signal
    | Unlock
    | LookAgain
    | Hold
    | Paired
    | DoorCommand
)
Typed: TypeAlias = CardRead | PinTyped
DoorReport: TypeAlias = Unlocked | NotUnlocked | DoorEvent
Report: TypeAlias = Status | Preview | Captured | CaptureFailed | Presented | DoorReport | Typed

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
