"""Decode an image file, and encode it for storage."""

from http import HTTPStatus

from ml.arrays import Array
from ml.errors import ImageTooLargeError, UnreadableImageError
from ml.images import check_file_size, decode_image, encode_jpeg, encode_png
from webapp.core.errors import Refusal
from webapp.core.models import EncryptedModel

# Several times what the engine looks at, which leaves room for a finer model.
_LONGEST_SIDE = 1280


def decode_frame(file: bytes, label: str = "") -> Array:
    """Decode an image file into a grey frame of modest size, without its metadata."""
    try:
        check_file_size(len(file))
        return decode_image(file, _LONGEST_SIDE)
    except ImageTooLargeError as error:
        status = HTTPStatus.REQUEST_ENTITY_TOO_LARGE
        raise Refusal("too_large", f"{label}{error}", status) from error
    except UnreadableImageError as error:
        raise Refusal("unreadable_image", f"{label}{error}") from error


def encode_sample(file: bytes, label: str = "") -> bytes:
    """Turn an image file into the PNG that a sample keeps.

    It is lossless, since later models' templates are built from it.
    """
    return encode_png(decode_frame(file, label))


def encode_probe(file: bytes) -> bytes:
    """Turn an image file into the JPEG that an attempt keeps.

    A JPEG takes half the space and a third of the time, and loses only what the engine blurs.
    """
    return encode_jpeg(decode_frame(file))


def decrypt_frame(row: EncryptedModel) -> Array:
    return decode_image(row.unseal("image"))
