"""The sheet that an admin prints to try the skin check: a synthetic wrist at its true size."""

import io
from dataclasses import replace
from functools import cache

import numpy as np
from PIL import Image, ImageDraw

from ml.synthetic import Pose, grow_anatomy, photograph

_SIZE = (1280, 960)
_WRIST = 7001
# Within both A4 and Letter.
_PAGE_MILLIMETRES = (210, 279)
_WORDS = """Carpus test sheet. This wrist is synthetic, and belongs to nobody.

Print it at actual size on a laser printer, and cut the picture out.
Show it to the station flat, and then wrapped round a forearm."""


@cache
def sheet_pdf() -> bytes:
    anatomy, pose = replace(grow_anatomy(_WRIST), vein_contrast=0.35, hair_count=0), Pose()
    picture = photograph(anatomy, pose, np.random.default_rng(_WRIST), _SIZE).image
    pixels_per_mm = _SIZE[1] / pose.field
    width, height = (round(side * pixels_per_mm) for side in _PAGE_MILLIMETRES)
    page = Image.new("L", (width, height), 255)
    margin = (width - _SIZE[0]) // 2
    ImageDraw.Draw(page).multiline_text((margin, margin), _WORDS, font_size=32, spacing=12)
    page.paste(Image.fromarray(picture), (margin, height // 4))
    file = io.BytesIO()
    page.save(file, "PDF", resolution=25.4 * pixels_per_mm, quality=95, title="Carpus test sheet")
    return file.getvalue()
