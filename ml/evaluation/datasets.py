"""Read a folder of labelled images, in any of the layouts that public data sets use."""

import io
import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePath
from typing import TypeVar
from zipfile import BadZipFile, ZipFile, ZipInfo

from ml.arrays import Array
from ml.errors import DataSetError, UnreadableImageError
from ml.images import check_file_size, decode_image, read_image

_Name = TypeVar("_Name", bound=PurePath)

SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".pgm", ".webp"}
_NAMED_LAYOUTS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        # PUT: W_o026_L_S2_Nr1, where P in place of W is the palm.
        r"(?P<part>[wp])_o(?P<person>\d+)_(?P<side>[lr])_s(?P<session>\d+)_nr\d+",
        # NTUST-IB811: 001_L_M_S1_01
        r"(?P<person>\d+)_(?P<side>[lr])_[mf]_s(?P<session>\d+)_\d+",
        # Wilches: person_001_db1_L1
        r"person_(?P<person>\d+)_db(?P<session>\d+)_(?P<side>[lr])\d+",
    )
]
_SESSION = re.compile(r"(?:^|[/_ -])(?:session|series|s)[_ -]?(\d+)(?=[/_ -]|$)", re.IGNORECASE)
_SESSION_FOLDER = re.compile(r"(?:session|series)[_ -]?\d+", re.IGNORECASE)
_SIDE = re.compile(r"[/_ -](?:l|r|left|right)$", re.IGNORECASE)


@dataclass(frozen=True)
class LabelledImage:
    """`identity` is one hand; `name` is the path under the data set's folder."""

    name: str
    identity: str
    person: str
    session: int
    read: Callable[[], Array] = field(compare=False, repr=False)


def read_data_set(folder: Path) -> list[LabelledImage]:
    if not folder.is_dir():
        raise DataSetError(f"{folder} is not a folder.")
    files = (path for path in folder.rglob("*") if path.is_file())
    return label_images({p.relative_to(folder): partial(read_image, p) for p in files}, str(folder))


def read_archive(content: bytes) -> list[LabelledImage]:
    """A ZIP file of such a folder. Nothing is unpacked onto the disk."""
    try:
        archive = ZipFile(io.BytesIO(content))
    except (BadZipFile, ValueError, NotImplementedError) as error:
        raise DataSetError("The file is no ZIP archive, or is cut off.") from error

    def read(member: ZipInfo) -> Array:
        try:
            check_file_size(member.file_size)
            return decode_image(archive.read(member))
        except (UnreadableImageError, BadZipFile, zlib.error, RuntimeError) as error:
            raise DataSetError(f"{member.filename}: {error}") from error

    members = {PurePath(member.filename): partial(read, member) for member in archive.infolist()}
    return label_images(members, "The archive")


def label_images(files: Mapping[_Name, Callable[[], Array]], place: str) -> list[LabelledImage]:
    images = [
        _label(name, files[name])
        for name in sorted(files, key=_natural_order)
        if name.suffix.lower() in SUFFIXES and not any(p.startswith(".") for p in name.parts)
    ]
    if not images:
        raise DataSetError(f"{place} holds no PNG, JPEG, BMP, TIFF, PGM or WebP images.")
    return images


def by_identity(images: Iterable[LabelledImage]) -> dict[str, list[LabelledImage]]:
    groups = defaultdict(list)
    for image in images:
        groups[image.identity].append(image)
    return dict(groups)


def _natural_order(name: PurePath) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(12), name.as_posix().lower())


def _label(name: PurePath, read: Callable[[], Array]) -> LabelledImage:
    for layout in _NAMED_LAYOUTS:
        if found := layout.fullmatch(name.stem):
            part = "_palm" if found.groupdict().get("part", "").lower() == "p" else ""
            identity = f"{found['person']}_{found['side'].upper()}{part}"
            person, session = found["person"], int(found["session"])
            break
    else:
        identity = "/".join(p for p in name.parent.parts if not _SESSION_FOLDER.fullmatch(p))
        if not identity:
            raise DataSetError(
                f"Cannot tell whose image {name} is. Put each hand's images in a folder of its own."
            )
        session_folders = [p for p in name.parent.parts if _SESSION_FOLDER.fullmatch(p)]
        # A file that is called s3 alone is sample 3; s3_1 is from session 3.
        stem = name.stem if re.search(r"\d\D+\d", name.stem) else ""
        found = _SESSION.search("/".join([*session_folders, stem]))
        person, session = _SIDE.sub("", identity), int(found[1]) if found else 1
    return LabelledImage(name.as_posix(), identity, person, session, read)
