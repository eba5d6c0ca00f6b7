"""Read labelled images from a folder or a ZIP file, and say what was found."""

import io
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePath
from typing import TypeVar
from zipfile import BadZipFile, ZipFile, ZipInfo

from ml.archives import COMPRESSIONS, unpack
from ml.arrays import Array
from ml.errors import DataSetError, UnreadableImageError
from ml.evaluation.layouts import label_paths
from ml.evaluation.wording import counted
from ml.images import check_file_size, decode_image, read_image

_Name = TypeVar("_Name", bound=PurePath)

SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".pgm", ".webp"}
OTHER_BANKS = "other-banks"
_IS_ENCRYPTED, _HAS_UTF8_NAME = 0x1, 0x800
_EXPORTED_SAMPLE = re.compile(r"(.*/|)samples/(?:left|right)/[^/]+")
_EXPORTED_WITHOUT_SIDE = re.compile(r"(.*/|)(?:attempts|samples/unfinished)/[^/]+")


@dataclass(frozen=True)
class LabelledImage:
    """`identity` is one hand; `name` is the path under the data set's folder."""

    name: str
    identity: str
    person: str
    session: int
    read: Callable[[], Array] = field(compare=False, repr=False)


@dataclass(frozen=True)
class DataSet:
    """`passed_over` has the names of the files that are left out, under the reason."""

    images: list[LabelledImage]
    passed_over: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def overview(self) -> list[str]:
        """Sentences on how much was found, and on what was left out."""
        hands = by_identity(self.images).values()
        sessions = max(len({image.session for image in own}) for own in hands)
        people = len({image.person for image in self.images})
        return [
            f"Found {counted(len(self.images), 'image')} of {counted(len(hands), 'hand')} of "
            f"{counted(people, 'person', 'people')}, with up to {counted(sessions, 'session')} "
            "for a hand.",
            *(
                f"Passed over {counted(len(names), 'file')}, such as {names[0]}: {reason}."
                for reason, names in self.passed_over.items()
            ),
        ]

    def listing(self) -> list[tuple[str, str, str]]:
        """A row for each hand: its person, its name, and its images in each session."""
        rows = []
        for identity, own in by_identity(self.images).items():
            counts = sorted(Counter(image.session for image in own).items())
            sessions = ", ".join(f"{count} in session {session}" for session, count in counts)
            rows.append((own[0].person, identity, sessions))
        return rows


def read_data_set(folder: Path) -> list[LabelledImage]:
    return read_folder(folder).images


def read_folder(folder: Path) -> DataSet:
    if not folder.is_dir():
        raise DataSetError(f"{folder} is not a folder.")
    files = (path for path in folder.rglob("*") if path.is_file())
    return label_images({p.relative_to(folder): partial(read_image, p) for p in files}, str(folder))


def read_archive(content: bytes) -> DataSet:
    """A ZIP file of such a folder. Nothing is unpacked onto the disk."""
    try:
        archive = ZipFile(io.BytesIO(content))
    except (BadZipFile, ValueError, NotImplementedError) as error:
        raise DataSetError("The file is no ZIP archive, or is cut off.") from error

    def read(member: ZipInfo, name: PurePath) -> Array:
        try:
            check_file_size(member.file_size)
            return decode_image(unpack(archive, member))
        except UnreadableImageError as error:
            raise UnreadableImageError(f"{name}: {error}") from error
        except BadZipFile as error:
            raise UnreadableImageError(f"{name}: The archive is damaged here.") from error

    members = {}
    for member in archive.infolist():
        if not member.filename.endswith(("/", "\\")):
            _check_can_be_unpacked(member)
            if (name := _path_of(member)) in members:
                raise DataSetError(f"The archive holds two files called {name}.")
            members[name] = partial(read, member, name)
    return label_images(members, "The archive")


def _check_can_be_unpacked(member: ZipInfo) -> None:
    if member.flag_bits & _IS_ENCRYPTED:
        raise DataSetError("The archive has a password. Make one without.")
    if member.compress_type not in COMPRESSIONS:
        raise DataSetError(
            "The archive is compressed in a way that Carpus cannot read. Make one with the usual "
            "method, Deflate."
        )


def _path_of(member: ZipInfo) -> PurePath:
    """PowerShell writes backslashes. A Mac writes UTF-8 without saying so, with accents apart."""
    name = member.filename
    if not member.flag_bits & _HAS_UTF8_NAME:
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return PurePath(unicodedata.normalize("NFC", name).replace("\\", "/").lstrip("/"))


def label_images(files: Mapping[_Name, Callable[[], Array]], place: str) -> DataSet:
    visible = [
        name
        for name in sorted(files, key=_natural_order)
        if not any(part.startswith((".", "__MACOSX")) for part in name.parts)
    ]
    exports = {found[1] for n in visible if (found := _EXPORTED_SAMPLE.fullmatch(n.as_posix()))}
    names, passed_over = [], defaultdict(list)
    for name in visible:
        if reason := _why_passed_over(name, exports):
            passed_over[reason].append(name.as_posix())
        else:
            names.append(name)
    if not names:
        raise DataSetError(f"{place} holds no PNG, JPEG, BMP, TIFF, PGM or WebP images of hands.")
    labels = label_paths(names)
    images = [LabelledImage(n.as_posix(), **vars(labels[n]), read=files[n]) for n in names]
    return DataSet(images, dict(passed_over))


def _why_passed_over(name: PurePath, exports: set[str]) -> str:
    if name.suffix.lower() not in SUFFIXES:
        return "not PNG, JPEG, BMP, TIFF, PGM or WebP"
    if OTHER_BANKS in name.parts:
        return "each further LED bank is a data set of its own"
    if (found := _EXPORTED_WITHOUT_SIDE.fullmatch(name.as_posix())) and found[1] in exports:
        return "a person's export names the hand only for enrolled samples"
    return ""


def by_identity(images: Iterable[LabelledImage]) -> dict[str, list[LabelledImage]]:
    groups = defaultdict(list)
    for image in images:
        groups[image.identity].append(image)
    return dict(groups)


def _natural_order(name: PurePath) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(12), name.as_posix().lower())
