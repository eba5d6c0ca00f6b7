"""Read a folder of labelled images, in any of the layouts that public data sets use."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ml.arrays import Array
from ml.errors import DataSetError
from ml.images import read_image

_SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".pgm", ".webp"}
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

    path: Path
    name: str
    identity: str
    person: str
    session: int

    def read(self) -> Array:
        return read_image(self.path)


def read_data_set(folder: Path) -> list[LabelledImage]:
    if not folder.is_dir():
        raise DataSetError(f"{folder} is not a folder.")
    names = [path.relative_to(folder) for path in folder.rglob("*") if path.is_file()]
    images = [
        _label(folder, name)
        for name in sorted(names, key=_natural_order)
        if name.suffix.lower() in _SUFFIXES and not any(p.startswith(".") for p in name.parts)
    ]
    if not images:
        raise DataSetError(f"{folder} holds no PNG, JPEG, BMP, TIFF, PGM or WebP images.")
    return images


def by_identity(images: Iterable[LabelledImage]) -> dict[str, list[LabelledImage]]:
    groups = defaultdict(list)
    for image in images:
        groups[image.identity].append(image)
    return dict(groups)


def _natural_order(name: Path) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(12), name.as_posix().lower())


def _label(folder: Path, name: Path) -> LabelledImage:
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
                f"Cannot tell whose image {folder / name} is. Put each hand's images in a folder "
                "of its own."
            )
        session_folders = [p for p in name.parent.parts if _SESSION_FOLDER.fullmatch(p)]
        # A file that is called s3 alone is sample 3; s3_1 is from session 3.
        stem = name.stem if re.search(r"\d\D+\d", name.stem) else ""
        found = _SESSION.search("/".join([*session_folders, stem]))
        person, session = _SIDE.sub("", identity), int(found[1]) if found else 1
    return LabelledImage(folder / name, name.as_posix(), identity, person, session)
