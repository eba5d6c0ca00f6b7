"""Progress of long work: a bar on a terminal, and a call to each listener."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from tqdm import tqdm

_Item = TypeVar("_Item")

listeners: list[Callable[[str, float], None]] = []


def tracked(items: Iterable[_Item], label: str, total: int) -> Iterator[_Item]:
    for done, item in enumerate(tqdm(items, label, total, disable=None)):
        for tell in listeners:
            tell(label, done / total)
        yield item
