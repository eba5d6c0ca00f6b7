import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from ml.errors import ImageTooLargeError, UnreadableImageError
from ml.images import MAX_BYTES, decode_image, read_image
from tests.support.frames import ADA, FORMS, STRANGER, frame, saved


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_decision_of_a_clean_png(engine, form):
    enrolment = [engine.extract(frame(ADA, 0))]
    own, other = (engine.extract(decode_image(FORMS[form](frame(w, 1)))) for w in (ADA, STRANGER))
    assert engine.compare(own, enrolment) > engine.threshold > engine.compare(other, enrolment)


@pytest.mark.parametrize("form", sorted(FORMS.keys() - {"full sensor"}))
def test_every_form_decodes_upright_and_at_its_brightness(form):
    clean = frame(ADA, 0)
    assert np.abs(decode_image(FORMS[form](clean)) - clean.astype(float)).mean() < 4


@pytest.mark.parametrize("form", FORMS)
def test_a_cut_off_file_is_refused(form):
    file = FORMS[form](frame(ADA, 0))
    with pytest.raises(UnreadableImageError, match="cut off"):
        decode_image(file[: len(file) * 9 // 10])


@pytest.mark.parametrize("size", [(8000, 6300), (20000, 20000), (2_000_000, 2)])
def test_too_many_pixels_are_refused(size):
    with pytest.raises(ImageTooLargeError, match="50 megapixels"):
        decode_image(saved(Image.new("1", size), "PNG"))


def test_a_file_over_the_limit_is_refused_by_name(tmp_path):
    (tmp_path / "big.png").write_bytes(bytes(MAX_BYTES + 1))
    with pytest.raises(ImageTooLargeError, match=r"big\.png.*25 MB"):
        read_image(tmp_path / "big.png")


@given(
    st.sampled_from(["PNG", "JPEG", "BMP", "TIFF", "PPM", "WEBP"]),
    st.dictionaries(st.integers(0, 150), st.integers(0, 255), max_size=5),
)
def test_a_damaged_file_gives_a_grey_image_or_our_error(kind, damage):
    file = bytearray(saved(frame(ADA, 0)[::10, ::10].copy(), kind))
    for place, value in damage.items():
        file[place] = value
    try:
        pixels = decode_image(bytes(file))
    except UnreadableImageError:
        return
    assert (pixels.ndim, pixels.dtype) == (2, np.uint8)
