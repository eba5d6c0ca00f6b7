"""Synthetic frames, and the forms in which users bring them."""

import io
from dataclasses import replace
from functools import cache

import cv2
import numpy as np
from PIL import Image

from ml.arrays import to_bytes
from ml.images import encode_png
from ml.synthetic import Pose, grow_anatomy, photograph, synthetic_frame

ADA, BEN, STRANGER = 12, 13, 14
frame = cache(synthetic_frame)


def png(wrist, capture):
    return encode_png(frame(wrist, capture))


def saved(image, kind, **options):
    file = io.BytesIO()
    image = Image.fromarray(image) if isinstance(image, np.ndarray) else image
    image.save(file, kind, **options)
    return file.getvalue()


def write_data_set(folder, wrists, sessions=((0, 1), (2,))):
    for wrist in wrists:
        (folder / f"{wrist:03}_L").mkdir(parents=True)
        for session, captures in enumerate(sessions, 1):
            for capture in captures:
                (folder / f"{wrist:03}_L/s{session}_{capture}.png").write_bytes(png(wrist, capture))
    return folder


def _pink(grey):
    return np.clip(grey[..., None] * np.array([1.25, 0.8, 1.15]), 0, 255).astype(np.uint8)


def _deep(grey, bits):
    return np.rint(grey * ((2**bits - 1) / 255)).astype(np.uint16)


def oriented(grey, orientation):
    """A JPEG whose pixels are stored so that this EXIF orientation sets them right."""
    stored = {
        1: grey,
        2: grey[:, ::-1],
        3: grey[::-1, ::-1],
        4: grey[::-1],
        5: grey.T,
        6: np.rot90(grey),
        7: grey[::-1, ::-1].T,
        8: np.rot90(grey, -1),
    }[orientation]
    exif = Image.Exif()
    exif[0x0112] = orientation
    return saved(stored.copy(), "JPEG", exif=exif, quality=92)


FORMS = {
    "jpeg": lambda grey: saved(grey, "JPEG"),
    "progressive jpeg": lambda grey: saved(grey, "JPEG", progressive=True),
    "bmp": lambda grey: saved(grey, "BMP"),
    "tiff": lambda grey: saved(grey, "TIFF", compression="tiff_lzw"),
    "pgm": lambda grey: saved(grey, "PPM"),
    "webp": lambda grey: saved(grey, "WEBP", quality=90),
    "pink rgb": lambda grey: saved(_pink(grey), "PNG"),
    "rgba": lambda grey: saved(Image.fromarray(_pink(grey)).convert("RGBA"), "PNG"),
    "palette": lambda grey: saved(Image.fromarray(_pink(grey)).quantize(), "PNG"),
    "16-bit png": lambda grey: saved(_deep(grey, 16), "PNG"),
    "16-bit pgm": lambda grey: saved(_deep(grey, 16), "PPM"),
    "16-bit rgb png": lambda grey: cv2.imencode(".png", _deep(_pink(grey), 16))[1].tobytes(),
    "12 bits in tiff": lambda grey: saved(_deep(grey, 12), "TIFF"),
    "10 bits in png": lambda grey: saved(_deep(grey, 10), "PNG"),
    "10 bits in rgb png": lambda grey: cv2.imencode(".png", _deep(_pink(grey), 10))[1].tobytes(),
    "12 bits in rgb tiff": lambda grey: cv2.imencode(".tif", _deep(_pink(grey), 12))[1].tobytes(),
    "full sensor": lambda grey: saved(cv2.resize(grey, (3280, 2464)), "JPEG"),
    **{f"exif {n}": lambda grey, n=n: oriented(grey, n) for n in range(1, 9)},
}


def through_dirt(wrist, capture=0, vein_contrast=0.07):
    """Faint veins, behind one window on which lies what looks like bold ones."""
    rng = np.random.default_rng([wrist, capture])
    anatomy = replace(grow_anatomy(wrist), vein_contrast=vein_contrast)
    pose = Pose(across=rng.uniform(-5, 5), along=rng.uniform(18, 30))
    dirt = cv2.resize(grow_anatomy(99).vein_shadow[380:600, 170:310], (420, 480))
    return to_bytes(
        photograph(anatomy, pose, rng).image
        / 255
        * np.exp(-0.25 * np.pad(dirt, ((0, 0), (110, 110))))
    )
