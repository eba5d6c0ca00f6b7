"""Folders and archives as people make them."""

import io
import tracemalloc
import unicodedata
from pathlib import PurePath
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZipFile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.fuzzing.damage import with_bomb
from ml.errors import DataSetError, MatcherError, UnreadableImageError
from ml.evaluation.datasets import label_images, read_archive
from ml.evaluation.protocol import plan_for
from ml.methods.associated_files import file_in


def found(names):
    return label_images({PurePath(name): None for name in names}, "The set")


def archive(*names):
    with ZipFile(file := io.BytesIO(), "w") as zipped:
        for name in names:
            zipped.writestr(name, b"content")
    return file.getvalue()


SESSION_NAMES = ["s{}", "S0{}", "day{}", "Day {}", "session_{}", "visit-{}", "2026-03-0{}"]
LAYOUTS = [
    "{person}_{side}/{session}/{n}.png",
    "{person}/{side}/{session}/{n}.png",
    "{person}/{session}/{side}/{n}.png",
    "{session}/{person}_{side}/{n}.png",
    "{session}/{side}/{person}/{n}.png",
]


@given(
    st.sampled_from(["", "my set/"]),
    st.sampled_from(LAYOUTS),
    st.sampled_from(SESSION_NAMES),
    st.sampled_from([("L", "R"), ("left", "right"), ("Left wrist", "Right wrist")]),
    st.sampled_from([("002", "005"), ("Zoë", "Ben")]),
)
def test_a_session_is_never_taken_for_a_hand(top, layout, session, sides, people):
    data_set = found(
        top + layout.format(person=person, side=side, session=session.format(number), n=n)
        for person in people
        for side in sides
        for number in (1, 2)
        for n in (1, 2, 3)
    )
    assert data_set.overview() == [
        "Found 24 images of 4 hands of 2 people, with up to 2 sessions for a hand."
    ]
    assert len(plan_for(data_set.images).probes) == 12


@pytest.mark.parametrize(
    ("names", "hands"),
    [
        ("002_L/s1/1.png 002_L/s2/1.png", {"002_L": {1, 2}}),
        ("ada/s1/1.png ada/s2/1.png ben/s1/1.png", {"ada": {1, 2}, "ben": {1}}),
        ("faces/s1/1.pgm faces/s2/1.pgm", {"faces/s1": {1}, "faces/s2": {1}}),
        ("s1/left/1.png s2/left/1.png", {"s1/left": {1}, "s2/left": {1}}),
        ("s1/s1/a.png s1/s2/a.png s2/s1/a.png", {"s1": {1, 2}, "s2": {1}}),
        ("day1/s1/a.png day2/s1/a.png day1/s2/a.png", {"s1": {1, 2}, "s2": {1}}),
        ("1_L/1/a.png 1_L/2/a.png 2_L/1/a.png", {"1_L": {1, 2}, "2_L": {1}}),
        ("set/left/1/a.png set/left/2/a.png", {"set/left/1": {1}, "set/left/2": {1}}),
        ("day1/Ada_L/a.png day2/ada_l/a.png", {"Ada_L": {1, 2}}),
        ("ada/day1_1.png ada/day2_1.png", {"ada": {1, 2}}),
        (
            "1/L/palm/a.png 1/L/wrist/a.png 2/L/palm/a.png",
            {"1/L/palm": {1}, "1/L/wrist": {1}, "2/L/palm": {1}},
        ),
    ],
)
def test_a_name_is_read_among_the_others(names, hands):
    sessions = {}
    for image in found(names.split()).images:
        sessions.setdefault(image.identity, set()).add(image.session)
    assert sessions == hands


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ("set/cover.png set/a/1.png set/b/1.png", "whose image set/cover.png"),
        ("set/cover.png set/001_L_M_S1_01.png", "whose image set/cover.png"),
        ("1_L/early/a.png 1_L/late/a.png 2_L/early/a.png", "1_L/early and 1_L/late are one hand"),
    ],
)
def test_what_cannot_be_told_is_named(names, cause):
    with pytest.raises(DataSetError, match=cause):
        found(names.split())


def test_exports_side_by_side_give_only_their_enrolled_hands():
    files = ["person.json", "attempts/9.jpg", "samples/unfinished/8.png"]
    files += [f"samples/{side}/{n}.png" for side in ("left", "right") for n in (1, 2)]
    data_set = found(f"person-{name}/{file}" for name in "ab" for file in files)
    assert data_set.overview() == [
        "Found 8 images of 4 hands of 2 people, with up to 1 session for a hand.",
        "Passed over 4 files, such as person-a/attempts/9.jpg: a person's export names the hand "
        "only for enrolled samples.",
        "Passed over 2 files, such as person-a/person.json: not PNG, JPEG, BMP, TIFF, PGM or WebP.",
    ]


def test_hands_captured_once_on_different_days_are_split_in_half():
    names = [f"{hand}/2026-03-0{day}/{n}.png" for day, hand in enumerate("ab", 1) for n in (1, 2)]
    assert plan_for(found(names).images).is_single_session


def test_archives_from_powershell_and_from_a_mac_are_read():
    windows = read_archive(archive("set\\", "set\\a_L\\s1\\1.png", "set\\a_L\\s2\\1.png"))
    assert windows.listing() == [("set/a", "set/a_L", "1 in session 1, 1 in session 2")]
    stored = unicodedata.normalize("NFD", "Zoë").encode()
    mac = archive("Zo###/1.png", "__MACOSX/Zo###/._1.png").replace(b"Zo###", stored)
    assert [image.name for image in read_archive(mac).images] == ["Zoë/1.png"]


def with_header_byte(content, offset, value):
    place = content.index(b"PK\1\2") + offset
    return content[:place] + bytes([value]) + content[place + 1 :]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (with_header_byte(archive("a/1.png"), 8, 1), "has a password"),
        (with_header_byte(archive("a/1.png"), 10, 9), "compressed in a way"),
        (archive("a/1.png", "a\\1.png"), "two files called a/1.png"),
    ],
    ids=["password", "deflate64", "twice"],
)
def test_an_archive_that_cannot_be_read_says_why(content, cause):
    with pytest.raises(DataSetError, match=cause):
        read_archive(content)


def test_a_damaged_member_is_named():
    [image] = read_archive(archive("a/1.png").replace(b"content", b"contempt"[:7])).images
    with pytest.raises(UnreadableImageError, match=r"^a/1.png: The archive is damaged here.$"):
        image.read()


@pytest.mark.parametrize("compression", [ZIP_DEFLATED, ZIP_BZIP2])
def test_a_member_that_is_larger_than_it_says_is_refused_without_unpacking_it(compression):
    content = with_bomb(archive(), "a/1.png", compression, megabytes=20)
    tracemalloc.start()
    try:
        with pytest.raises((DataSetError, UnreadableImageError), match=r"damaged|compressed"):
            read_archive(content).images[0].read()
        with pytest.raises(MatcherError, match="damaged"):
            file_in(content, "a/1.png")
        assert tracemalloc.get_traced_memory()[1] < 5e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("flag", [0x20, 0x40])
def test_a_member_with_a_feature_that_zipfile_lacks_is_named(flag):
    [image] = read_archive(with_header_byte(archive("a/1.png"), 8, flag)).images
    with pytest.raises(UnreadableImageError, match=r"^a/1.png: The archive is damaged"):
        image.read()
