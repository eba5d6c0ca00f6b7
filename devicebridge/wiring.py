"""What is connected to the Pi, from a TOML file. Pins have their BCM numbers."""

from pathlib import Path
from typing import Annotated, Literal, TypeAlias

import msgspec
from msgspec import Meta

from devicebridge.cards import FACILITY_BITS
from devicebridge.errors import BridgeError

_Pin: TypeAlias = Annotated[int, Meta(ge=0, le=27)]
_Device: TypeAlias = Annotated[str, Meta(pattern="^/", max_length=300)]
_PULLED_UP = (2, 3)


class OsdpWiring(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The RS-485 line to an access controller. `facility_code` is for cards that have none."""

    port: _Device
    address: Annotated[int, Meta(ge=0, le=126)] = 0
    baud: Literal[9600, 19200, 38400, 57600, 115200, 230400] = 9600
    card_bits: Literal[26, 37] = 26
    facility_code: Annotated[int, Meta(ge=0)] | None = None
    allow_plain_text: bool = False

    def __post_init__(self) -> None:
        if (self.facility_code or 0) >> FACILITY_BITS[self.card_bits]:
            raise ValueError(f"the facility code is too large for {self.card_bits} bits")


class Wiring(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """`banks` maps a wavelength in nanometres to the pin of its driver.

    `sensor` names the tuning to use if the detected sensor has no NoIR tuning of its own.
    `own_lamp` says that a USB camera has a lamp of its own, in place of the banks.
    `held_open_seconds` is how long the door may stay open once the relay has locked again.
    `card_reader` and `keypad` are the paths of USB devices that type.
    """

    sensor: Annotated[str, Meta(pattern=r"^\w+$")] | None = None
    focus_cm: Annotated[float, Meta(ge=5, le=100)] = 15
    banks: Annotated[dict[Annotated[int, Meta(gt=0)], _Pin], Meta(min_length=1, max_length=16)] = (
        msgspec.field(default_factory=lambda: {860: 17})
    )
    own_lamp: bool = False
    relay: _Pin | None = None
    relay_seconds: Annotated[float, Meta(gt=0, le=30)] = 3
    match_led: _Pin | None = None
    refusal_led: _Pin | None = None
    buzzer: _Pin | None = None
    button: _Pin | None = None
    proximity: _Pin | None = None
    door_contact: _Pin | None = None
    exit_button: _Pin | None = None
    fire_input: _Pin | None = None
    held_open_seconds: Annotated[float, Meta(gt=0, le=3600)] = 30
    card_reader: _Device | None = None
    keypad: _Device | None = None
    osdp: OsdpWiring | None = None

    def __post_init__(self) -> None:
        if self.osdp and self.relay is not None:
            raise ValueError("with `[osdp]` the controller works the lock, so take `relay` out")
        if self.card_reader and self.card_reader == self.keypad:
            raise ValueError("`card_reader` and `keypad` must be two devices")
        door_inputs = (self.door_contact, self.exit_button, self.fire_input)
        if self.relay is None and any(pin is not None for pin in door_inputs):
            raise ValueError("`door_contact`, `exit_button` and `fire_input` need a `relay`")
        optional = (
            *door_inputs,
            self.relay,
            self.match_led,
            self.refusal_led,
            self.buzzer,
            self.button,
            self.proximity,
        )
        pins = [pin for pin in (*self.banks.values(), *optional) if pin is not None]
        if twice := {pin for pin in pins if pins.count(pin) > 1}:
            raise ValueError(f"pin {min(twice)} is used twice")
        # A button pulls its pin down, so it alone does not mind.
        if pulled_up := set(pins).intersection(_PULLED_UP) - {self.button}:
            raise ValueError(
                f"pin {min(pulled_up)} has a fixed pull-up on the board, so it is high whenever "
                "the bridge is not running. A relay there would unlock the door. Only the button "
                "may use pin 2 or 3"
            )

    @classmethod
    def load(cls, path: Path) -> "Wiring":
        try:
            return msgspec.toml.decode(path.read_text("utf-8-sig"), type=cls)
        except (OSError, ValueError, msgspec.DecodeError) as error:
            raise BridgeError(f"Cannot use the wiring in {path}: {error}. Correct it.") from error
