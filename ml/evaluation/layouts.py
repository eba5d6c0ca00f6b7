"""Tell from an image's path whose hand it shows, and in which session it was captured."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePath

from ml.errors import DataSetError

_pattern = partial(re.compile, flags=re.IGNORECASE)

_NAMED_LAYOUTS = [
    # PUT: W_o026_L_S2_Nr1, where P in place of W is the palm.
    _pattern(r"(?P<part>[wp])_o(?P<person>\d+)_(?P<side>[lr])_s(?P<session>\d+)_nr\d+"),
    # NTUST-IB811: 001_L_M_S1_01
    _pattern(r"(?P<person>\d+)_(?P<side>[lr])_[mf]_s(?P<session>\d+)_\d+"),
    # Wilches: person_001_db1_L1
    _pattern(r"person_(?P<person>\d+)_db(?P<session>\d+)_(?P<side>[lr])\d+"),
]
_SESSION_WORD = "session|sess|ses|series|day|week|visit|round"
_SESSION_IN_NAME = _pattern(rf"(?:^|[_ -])(?:{_SESSION_WORD}|s)[_ -]?(\d+)(?=[_ -]|$)")
_SESSION_FOLDER = _pattern(rf"(?:{_SESSION_WORD})[_ .-]?\d+|\d{{4}}([_.-])\d\d\1\d\d")
_SUBJECT_OR_SESSION = _pattern(r"s[_ -]?\d+")
_SIDE = _pattern(r"(?:^|[_ -])(?:l|r|(?:left|right)(?:[_ -]?(?:hand|wrist))?)$")
_BODY_PART = _pattern(r"(?:^|[_ -])(?:wrist|palm|back|dorsal|thumb|index|middle|ring|little)")


@dataclass(frozen=True)
class Label:
    identity: str
    person: str
    session: int


def label_paths(paths: Sequence[PurePath]) -> dict[PurePath, Label]:
    """Label each path, or name one whose hand or session cannot be told.

    A path is read among the others, since `s1` may be a subject or a session.
    """
    named = {path: label for path in paths if (label := _from_file_name(path))}
    others = [path for path in paths if path not in named]
    hands = _hands_in_folders(sorted({path.parent for path in others}))
    labels = {}
    for path in others:
        parts, session = hands[path.parent]
        if not parts:
            raise _loose_image(path)
        session = _session_in_file_name(path) if session is None else session
        labels[path] = Label("/".join(parts), _person(parts) or parts[0], session)
    labels = _in_one_spelling(labels | named)
    _check_no_image_is_loose(others, labels)
    return labels


def _from_file_name(path: PurePath) -> Label | None:
    for layout in _NAMED_LAYOUTS:
        if found := layout.fullmatch(path.stem):
            part = "_palm" if found.groupdict().get("part", "").lower() == "p" else ""
            identity = f"{found['person']}_{found['side'].upper()}{part}"
            return Label(identity, found["person"], int(found["session"]))
    return None


def _session_in_file_name(path: PurePath) -> int:
    # A file that is called s3 alone is sample 3; s3_1 is from session 3.
    found = re.search(r"\d\D+\d", path.stem) and _SESSION_IN_NAME.search(path.stem)
    return int(found[1]) if found else 1


def _hands_in_folders(folders: list[PurePath]) -> dict[PurePath, tuple[list[str], int | None]]:
    """For each folder, the parts of its path that name the hand, and any session that it names."""
    short_names_are_sessions = _are_short_names_sessions(folders)
    hands, sessions = {}, {}
    for folder in folders:
        hands[folder] = [part for part in folder.parts if not _SESSION_FOLDER.fullmatch(part)]
        sessions[folder] = [part for part in folder.parts if part not in hands[folder]]
        if short_names_are_sessions and (place := _place_of_short_name(folder)) is not None:
            sessions[folder].append(hands[folder].pop(place))
    # Otherwise, as in set/left/001, what follows the side may be the person.
    if len({_up_to_side(parts)[0] for parts in hands.values()}) > 1:
        for folder, parts in hands.items():
            if not sessions[folder] and re.fullmatch(r"\d", "/".join(_up_to_side(parts)[1])):
                sessions[folder].append(parts.pop())
        _check_no_hand_is_split(list(hands.values()))
    numbers = {f: int(re.sub(r"\D", "", names[0])) for f, names in sessions.items() if names}
    return {folder: (parts, numbers.get(folder)) for folder, parts in hands.items()}


def _place_of_short_name(folder: PurePath) -> int | None:
    """Where the last folder like `s1` stands in a path that names no session otherwise."""
    if any(map(_SESSION_FOLDER.fullmatch, folder.parts)):
        return None
    places = [n for n, part in enumerate(folder.parts) if _SUBJECT_OR_SESSION.fullmatch(part)]
    return places[-1] if places else None


def _are_short_names_sessions(folders: list[PurePath]) -> bool:
    """They are if they stand with a hand like `002_L`, or if several people have the same one."""
    people = defaultdict(set)
    for folder in folders:
        if (place := _place_of_short_name(folder)) is not None:
            parts = list(folder.parts)
            name = parts.pop(place).lower()
            if any((side := _SIDE.search(part)) and side.start() for part in parts):
                return True
            people[name].add(_person(parts))
    return any(len(own) > 1 for own in people.values())


def _person(parts: Sequence[str]) -> str:
    return "/".join(filter(None, (_SIDE.sub("", part) for part in parts)))


def _up_to_side(parts: Sequence[str]) -> tuple[str, Sequence[str]]:
    """The person whom a path has named when it names a side, and the parts after that."""
    end = next((n + 1 for n, part in enumerate(parts) if _SIDE.search(part)), len(parts))
    return _person(parts[:end]), parts[end:]


def _check_no_hand_is_split(hands: list[list[str]]) -> None:
    first: dict[tuple[str, ...], list[str]] = {}
    for parts in hands:
        person, inside = _up_to_side(parts)
        if person and inside and not any(map(_BODY_PART.search, inside)):
            other = first.setdefault(tuple(parts[: -len(inside)]), parts)
            if other != parts:
                raise DataSetError(
                    f"Cannot tell whether {'/'.join(other)} and {'/'.join(parts)} are one hand or "
                    "two. Call the sessions' folders s1, s2 and so on, or end each hand's folder "
                    "with its side."
                )


def _in_one_spelling(labels: Mapping[PurePath, Label]) -> dict[PurePath, Label]:
    """Names that differ only in letter case, or in how an accent is stored, are one name."""
    spellings: dict[str, str] = {}

    def spelt(name: str) -> str:
        return spellings.setdefault(unicodedata.normalize("NFC", name).casefold(), name)

    return {
        path: replace(label, identity=spelt(label.identity), person=spelt(label.person))
        for path, label in labels.items()
    }


def _check_no_image_is_loose(paths: list[PurePath], labels: Mapping[PurePath, Label]) -> None:
    """A folder that holds other hands is no hand itself."""
    held = defaultdict(set)
    for path, label in labels.items():
        for folder in path.parents:
            held[folder].add(label.identity)
    for path in paths:
        if len(held[path.parent]) > 1:
            raise _loose_image(path)


def _loose_image(path: PurePath) -> DataSetError:
    return DataSetError(
        f"Cannot tell whose image {path} is. Put each hand's images in a folder of its own, and "
        "remove any other image."
    )
