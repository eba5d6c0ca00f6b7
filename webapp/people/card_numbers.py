"""Read card numbers as readers, people and spreadsheets spell them."""

import re

from webapp.core.errors import Refusal

_WHOLE = re.compile(r"(?:0X)?([0-9A-F]{1,32})|([0-9]{1,32})[.,]00?")
_HEX_BYTES = re.compile(r"[0-9A-F]{2}(?:[ :-][0-9A-F]{2}){3,15}")
_THOUSANDS = re.compile(r"[0-9]{1,3}([ ,.'])[0-9]{3}(?:\1[0-9]{3}){0,4}")
_WITH_FACILITY_CODE = re.compile(r"([0-9]{1,10}) ?[ :,/-] ?([0-9]{1,20})")


def read_card_number(text: str) -> str:
    """Spell a card's number the one way in which it is stored: `4711`, `12:4711` or `4A2B3C4`.

    Leading zeros go, since readers add them and spreadsheets drop them.
    """
    typed = " ".join(text.upper().split())
    if whole := _WHOLE.fullmatch(typed):
        parts = [whole[1] or whole[2]]
    elif _HEX_BYTES.fullmatch(typed):
        parts = [re.sub("[ :-]", "", typed)]
    elif _THOUSANDS.fullmatch(typed):
        if len(groups := re.findall("[0-9]+", typed)) == 2:
            raise _unreadable(typed, f"could be {''.join(groups)} or {':'.join(groups)}. Write one")
        parts = ["".join(groups)]
    elif pair := _WITH_FACILITY_CODE.fullmatch(typed):
        parts = [pair[1], pair[2]]
    elif re.fullmatch(r"[0-9]([.,][0-9]+)?E\+[0-9]+", typed):
        raise _unreadable(typed, "was rounded by a spreadsheet. Store card numbers as text")
    else:
        raise _unreadable(typed, "cannot be read. Write it like 4711, 12:4711 or 04A2B3C4")
    if not parts[-1].strip("0"):
        raise _unreadable(typed, "is no card's")
    return ":".join(part.lstrip("0") or "0" for part in parts)


def _unreadable(typed: str, why: str) -> Refusal:
    return Refusal("invalid", f"The card number {typed[:40]} {why}.")


def card_number_in(text: str) -> str | None:
    """As `read_card_number`, with None for a text that is no card number."""
    try:
        return read_card_number(text)
    except Refusal:
        return None
