"""How an image is taken in, and kept."""

from http import HTTPStatus

from ml.arrays import Array, fit_within
from ml.errors import ImageTooLargeError, UnreadableImageError
from ml.images import check_file_size, decode_image, encode_png
from webapp.core.errors import Refusal
from webapp.matching.models import Probe, Sample

# Several times what the engine looks at, which leaves room for a finer model.
_LONGEST_SIDE = 1280


def admit(file: bytes, label: str = "") -> bytes:
    """A user's file as a grey PNG of modest size, with none of its metadata."""
    try:
        check_file_size(len(file))
        frame = decode_image(file)
    except ImageTooLargeError as error:
        raise Refusal(
            "too_large", f"{label}{error}", HTTPStatus.REQUEST_ENTITY_TOO_LARGE
        ) from error
    except UnreadableImageError as error:
        raise Refusal("unreadable_image", f"{label}{error}") from error
    return encode_png(fit_within(frame, _LONGEST_SIDE))


def frame_of(row: Sample | Probe) -> Array:
    return decode_image(row.unseal("image"))
