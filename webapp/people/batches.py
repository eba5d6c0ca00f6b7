"""Work through many people without keeping a door waiting."""

import time
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

_Item = TypeVar("_Item")
_SIZE = 100
_PAUSE_SECONDS_A_SECOND = 0.25


def batches(items: Iterable[_Item]) -> Iterator[list[_Item]]:
    """Yield a few items at a time, and pause between them.

    A decision needs both the interpreter and the writers' lock, and a thread that gives up either
    would otherwise take it straight back.
    """
    rest, started = iter(items), None
    while batch := list(islice(rest, _SIZE)):
        if started is not None:
            time.sleep(_PAUSE_SECONDS_A_SECOND * (time.monotonic() - started))
        started = time.monotonic()
        yield batch
