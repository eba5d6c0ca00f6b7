"""Backups, ZIP files of images, and templates."""

import io
from functools import cache
from pathlib import Path
from zipfile import ZIP_DEFLATED

import cv2
import numpy as np
from hypothesis import strategies as st

from benchmarks.fuzzing.damage import COMPRESSIONS, Target, damaged, phrases, with_bomb, zipped
from ml import Engine, Template
from ml.errors import DataSetError, TemplateError, UnreadableImageError
from ml.synthetic import synthetic_frame
from webapp.backups import archive
from webapp.lab.data_sets import data_set_from
from webapp.site import SiteError

_PASSPHRASE = "seven green doors"
_FORMATS = (".png", ".jpg", ".bmp", ".tif", ".pgm", ".webp")
_PATH_WORDS = "ada|002|_L|_R|left|/|/|/|s1|s2|day|2031-01-02|_|..|samples/|W_o026_L_S|_Nr1|\\"


def backup_target() -> Target:
    # Otherwise nearly all the time would go into deriving one key again and again.
    vars(archive)["_cipher"] = cache(archive._cipher)
    records = [{"site": "0"}, *(["people.person", ["id"], [[n] * 50 * n]] for n in range(9))]
    archive.write_archive(good := io.BytesIO(), _PASSPHRASE, records)

    def check(content: bytes) -> None:
        (path := Path("backup")).write_bytes(content)
        (opened := archive.Archive(path, _PASSPHRASE)).check()
        assert (content, list(opened.records())) == (good.getvalue(), records)

    return Target(damaged(st.just(good.getvalue()), [b"\0\0"]), check, (SiteError,))


def data_set_target() -> Target:
    small = cv2.resize(synthetic_frame(12, 0), (96, 72))
    files = [cv2.imencode(suffix, small)[1].tobytes() for suffix in _FORMATS]
    files += [cv2.imencode(s, small * np.uint16(4))[1].tobytes() for s in (".png", ".tif", ".pgm")]
    good = {f"{hand}_L/s{session}_1.png": files[0] for hand in (1, 2) for session in (1, 2)}
    names = st.lists(phrases(_PATH_WORDS.split("|"), 8), min_size=1, max_size=4)
    image = damaged(st.sampled_from(files), [b"IHDR", b"\xff\xc0", b"BM", b"\1\3\0", b"P5", b"VP8"])
    inputs = st.one_of(
        names.map(lambda drawn: zipped(good | {f"{name}.png": files[0] for name in drawn})),
        image.map(lambda file: zipped(good | {"1_L/s2_2.png": file})),
        damaged(st.builds(zipped, st.just(good), COMPRESSIONS), [b"PK"]).filter(bool),
        st.just(with_bomb(zipped(good), "1_L/s2_2.png", ZIP_DEFLATED, 400)),
    )

    def check(content: bytes) -> None:
        data_set = data_set_from(content)
        assert all([data_set.overview(), data_set.listing()])
        for each in data_set.images:
            frame = each.read()
            assert (frame.ndim, frame.dtype.name, frame.size > 0) == (2, "uint8", True)
            assert each.name not in good or np.array_equal(frame, small)

    return Target(inputs, check, (DataSetError, UnreadableImageError))


def template_target() -> Target:
    engine = Engine.load(threads=1)
    own, stranger = (engine.extract(synthetic_frame(wrist, 0)) for wrist in (12, 77))
    good = own.to_bytes()

    @st.composite
    def with_a_part_filled(draw: st.DrawFn) -> bytes:
        sizes = [
            own.embedding.size,
            own.mask.size // 8,
            own.levels.size,
            12,
            own.geometry.nbytes - 12,
        ]
        part = draw(st.integers(0, len(sizes) - 1))
        start, size = len(good) - sum(sizes[part:]), sizes[part]
        filling = draw(st.binary(min_size=1, max_size=4)) * size
        return good[:start] + filling[:size] + good[start + size :]

    def check(content: bytes) -> None:
        """However it is damaged, a template must not let a stranger in."""
        template = Template.from_bytes(content)
        for score in (engine.compare(stranger, [template]), engine.compare(template, [stranger])):
            assert 0 <= score < engine.threshold, score

    marks = [b"CPT", good[-own.geometry.nbytes :][:8]]
    return Target(damaged(st.just(good) | with_a_part_filled(), marks), check, (TemplateError,))
