"""Turn an image file into the grey 8-bit array that the engine takes."""

import io
import threading
import warnings
from base64 import b64encode
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, UnidentifiedImageError

from ml.arrays import Array, fit_within
from ml.errors import ImageTooLargeError, UnreadableImageError

MAX_BYTES = 25 * 2**20
MAX_PIXELS = 50_000_000
_FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "PPM", "WEBP")
_LONGEST_SIDE = 50_000
_TOO_MANY_PIXELS = (
    f"The image is over the limit of {MAX_PIXELS // 10**6} megapixels, "
    f"or of {_LONGEST_SIDE:,} pixels a side."
)
_DAMAGED = "The image is cut off or damaged."
# A small file can unpack to hundreds of megabytes, so few are unpacked at once. A camera's frame
# never waits behind the large ones.
_LARGE_PIXELS = 10_000_000
_LARGE_DECODES, _SMALL_DECODES = threading.Semaphore(1), threading.Semaphore(4)

# Whatever these two would warn of becomes one of the errors above.
warnings.filterwarnings("ignore", module="PIL")
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


def check_file_size(size: int, limit: int = MAX_BYTES) -> None:
    if size > limit:
        raise ImageTooLargeError(f"The file is over the limit of {limit / 2**20:g} MB.")


def read_image(path: Path) -> Array:
    try:
        check_file_size(path.stat().st_size)
        return decode_image(path.read_bytes())
    except OSError as error:
        raise UnreadableImageError(f"{path}: {error.strerror}.") from error
    except UnreadableImageError as error:
        raise type(error)(f"{path}: {error}") from error


def decode_image(data: bytes, longest_side: int = _LONGEST_SIDE) -> Array:
    """Decode a file, and shrink it to `longest_side` before another thread unpacks its own."""
    with _LARGE_DECODES if _count_pixels(data) > _LARGE_PIXELS else _SMALL_DECODES:
        return fit_within(_decode(data), longest_side)


def _decode(data: bytes) -> Array:
    # Not Pillow, which keeps only the top byte of 16-bit colour and so blacks out a 10-bit frame.
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_ANYDEPTH)
    if pixels is None:
        raise UnreadableImageError(_DAMAGED)
    return pixels if pixels.dtype == np.uint8 else _from_deep(pixels)


def _count_pixels(data: bytes) -> int:
    """Read an image's size, and refuse an oversized one before any of it is unpacked."""
    try:
        width, height = Image.open(io.BytesIO(data), formats=_FORMATS).size
    except Image.DecompressionBombError as error:
        raise ImageTooLargeError(_TOO_MANY_PIXELS) from error
    except UnidentifiedImageError as error:
        raise UnreadableImageError(
            "The file is not an image, or is cut off. Use PNG, JPEG, BMP, TIFF, PGM or WebP."
        ) from error
    except (OSError, ValueError) as error:
        raise UnreadableImageError(_DAMAGED) from error
    if width * height > MAX_PIXELS or max(width, height) > _LONGEST_SIDE:
        raise ImageTooLargeError(_TOO_MANY_PIXELS)
    return width * height


def encode_png(pixels: Array) -> bytes:
    return _encode(".png", pixels, [])


def encode_jpeg(pixels: Array) -> bytes:
    return _encode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 95])


def _encode(suffix: str, pixels: Array, options: list[int]) -> bytes:
    """From grey or RGB."""
    ordered = pixels[..., ::-1] if pixels.ndim == 3 else pixels
    return cv2.imencode(suffix, ordered, options)[1].tobytes()


def data_url(content: bytes, kind: str = "png") -> str:
    return f"data:image/{kind};base64,{b64encode(content).decode()}"


def _from_deep(pixels: Array) -> Array:
    """A 16-bit file does not say how many of its bits the sensor filled."""
    peak = float(np.nan_to_num(pixels, copy=False, posinf=0).max())
    full_scale = next((2**bits - 1 for bits in (1, 8, 10, 12, 14, 16) if peak < 2**bits), peak)
    # In one pass, since the whole image as floats would take several times its own memory.
    return cv2.convertScaleAbs(np.maximum(pixels, 0, out=pixels), alpha=255 / full_scale)
