"""Ways to spoil a good input."""

import io
import random
import struct
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZIP_LZMA, ZIP_STORED, ZipFile, ZipInfo

from hypothesis import strategies as st

_EXTREMES = [
    bytes([first]) + bytes([rest]) * n
    for first, rest in ((0, 0), (127, 255), (255, 255))
    for n in (0, 1, 3, 7)
]
_ODD_CHARACTERS = "\0\n\r\t\"'\\/.,;:-+=#%{}²①٣ßİ\N{ZERO WIDTH SPACE}\N{COMBINING ACUTE ACCENT}"
COMPRESSIONS = st.sampled_from([ZIP_STORED, *[ZIP_DEFLATED] * 5, ZIP_BZIP2, ZIP_LZMA])


@dataclass(frozen=True)
class Target:
    """`check` raises one of the `refusals`, or asserts that the result is right."""

    inputs: st.SearchStrategy[bytes]
    check: Callable[[bytes], object]
    refusals: tuple[type[Exception], ...]


def phrases(words: Sequence[str], most: int = 5) -> st.SearchStrategy[str]:
    """Texts of the words that a parser looks for, with odd characters and long runs among them."""
    word = st.sampled_from(words)
    odd = st.one_of(
        st.sampled_from(_ODD_CHARACTERS),
        st.text(max_size=3),
        st.integers(0, 10**20).map(str),
        st.builds(str.__mul__, word, st.sampled_from([2, 40, 5000])),
    )
    is_odd = st.sampled_from([False, False, False, True])
    piece = is_odd.flatmap(lambda chosen: odd if chosen else word)
    return st.lists(piece, min_size=1, max_size=most).map("".join)


@st.composite
def damaged(draw: st.DrawFn, good: st.SearchStrategy[bytes], marks: Sequence[bytes] = ()) -> bytes:
    """Overwrite, insert, repeat and cut off bytes, most often just after one of the `marks`."""
    content = bytearray(draw(good))
    # Hypothesis would favour the first few bytes.
    chance = random.Random(draw(st.integers(0, 2**64)))
    for _ in range(chance.choice([0, 1, 1, 1, 2, 3, 8])):
        place = chance.randint(0, len(content))
        if marks and chance.random() < 0.7:
            place = max(0, content.rfind(chance.choice(marks), 0, place)) + chance.randrange(48)
        new = chance.choice([chance.choice(_EXTREMES), chance.randbytes(chance.choice([1, 1, 4]))])
        match chance.randrange(12):
            case 0:
                del content[place:]
            case 1:
                del content[place : place + chance.randrange(1, 40)]
            case 2:
                content[place:place] = new
            case 3:
                content[place:place] = content[max(0, place - chance.randrange(200)) : place]
            case _:
                content[place : place + len(new)] = new
    return bytes(content)


def zipped(members: Mapping[str, bytes], compression: int = ZIP_DEFLATED) -> bytes:
    with ZipFile(whole := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(ZipInfo(name[:2000]), content, compression, 1)
    return whole.getvalue()


def with_bomb(archive: bytes, name: str, compression: int, megabytes: int) -> bytes:
    """Add a member of zeros, which the archive's directory declares to have 100 bytes."""
    with (
        ZipFile(whole := io.BytesIO(archive), "a", compression, compresslevel=1) as bomb,
        bomb.open(name, "w") as file,
    ):
        for _ in range(megabytes):
            file.write(bytes(2**20))
    content = bytearray(whole.getvalue())
    struct.pack_into("<I", content, content.rfind(b"PK\1\2") + 24, 100)
    return bytes(content)
