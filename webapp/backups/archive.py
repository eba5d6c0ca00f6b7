"""The backup file: MessagePack records, each encrypted under a key from the passphrase.

Format 1: `CARPUS BACKUP 1` and a newline, and 16 bytes of salt for scrypt (N = 2^17, r = 8, p = 1).
Then records: a length of four bytes, big-endian, and AES-256-GCM's ciphertext and tag, with the
record's number as its nonce. An empty record ends the file, so that a cut-off one is noticed.
"""

import os
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO
from unicodedata import normalize

import msgspec
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from webapp.site import SiteError

_MAGIC = b"CARPUS BACKUP 1\n"
_SALT_BYTES = 16


def write_archive(file: BinaryIO, passphrase: str, records: Iterable[Any]) -> None:
    salt = os.urandom(_SALT_BYTES)
    cipher, numbers = _cipher(passphrase, salt), count()

    def write(plain: bytes) -> None:
        sealed = cipher.encrypt(next(numbers).to_bytes(12), plain, _MAGIC)
        file.write(len(sealed).to_bytes(4))
        file.write(sealed)

    file.write(_MAGIC + salt)
    for record in records:
        write(msgspec.msgpack.encode(record))
    write(b"")


def is_archive(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_MAGIC)) == _MAGIC


class Archive:
    def __init__(self, path: Path, passphrase: str) -> None:
        self._path = path
        if not is_archive(path):
            raise SiteError(f"{path} is no backup that this release of Carpus can read.")
        with path.open("rb") as file:
            file.seek(len(_MAGIC))
            self._cipher = _cipher(passphrase, file.read(_SALT_BYTES))

    def check(self) -> None:
        for _ in self._plain_records():
            pass

    def records(self) -> Iterator[Any]:
        return map(msgspec.msgpack.decode, self._plain_records())

    def _plain_records(self) -> Iterator[bytes]:
        size = self._path.stat().st_size
        with self._path.open("rb") as file:
            file.seek(len(_MAGIC) + _SALT_BYTES)
            for number in count():
                length = int.from_bytes(file.read(4))
                sealed = file.read(length) if length <= min(size - file.tell(), 2**30) else b""
                try:
                    plain = self._cipher.decrypt(number.to_bytes(12), sealed, _MAGIC)
                except InvalidTag:
                    cause = "" if number else "The passphrase is wrong, or "
                    raise SiteError(f"{cause}{self._path} is damaged or cut off.") from None
                if not plain and file.tell() < size:
                    raise SiteError(f"{self._path} is damaged: it goes on after its end.")
                if not plain:
                    return
                yield plain


def _cipher(passphrase: str, salt: bytes) -> AESGCM:
    # An accent may be typed as one character or as two.
    typed = normalize("NFC", passphrase).encode(errors="surrogateescape")
    return AESGCM(Scrypt(salt, 32, 2**17, 8, 1).derive(typed))
