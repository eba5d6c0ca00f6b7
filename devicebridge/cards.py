"""What the bridge and the site both know of cards and PINs."""

from devicebridge.errors import BridgeError

SHORTEST_PIN, LONGEST_PIN = 4, 12
# By a format's length, the bits that its facility code has: HID's H10301 and H10304.
FACILITY_BITS = {26: 8, 37: 16}


class CardFormatError(BridgeError):
    """A card's number does not fit the format that the controller reads."""


def wiegand_bits(card_number: str, length: int, facility_code: int | None = None) -> str:
    """Encode a stored card number, such as `4711` or `12:4711`, as a text of 0s and 1s.

    A card's own facility code wins. With none at all the number fills every data bit, which in 37
    bits is H10302.
    """
    own_code, _, number = card_number.rpartition(":")
    if not number:
        raise CardFormatError("They have no card number to send to the controller.")
    if not number.isdecimal():
        raise CardFormatError("The card's number is not decimal.")
    code = int(own_code) if own_code else facility_code
    code_width = 0 if code is None else FACILITY_BITS[length]
    number_width = length - 2 - code_width
    if (code or 0) >> code_width or int(number) >> number_width:
        raise CardFormatError(f"The card's number does not fit in {length} bits.")
    data = f"{(code or 0) << number_width | int(number):0{length - 2}b}"
    # The first half has even parity and the second odd. In 37 bits they share the middle bit.
    half = (len(data) + 1) // 2
    return f"{data[:half].count('1') % 2}{data}{1 - data[-half:].count('1') % 2}"
