"""Turn preview frames into what the page draws over them. Nothing here is stored or queued."""

from base64 import b64encode
from typing import Any

from ml.engine.guide import Guidance, Guide
from ml.errors import Flaw, UnreadableImageError
from ml.images import decode_image, encode_png

SECONDS_BETWEEN_GUIDANCE = 0.25


def guide_frame(guide: Guide, jpeg: bytes) -> dict[str, Any]:
    try:
        frame = decode_image(jpeg)
    except UnreadableImageError:
        guidance = Guidance(Flaw.NO_WRIST)
    else:
        guidance = guide.look(frame)
    return {
        "advice": guidance.advice,
        "has_wrist": guidance.flaw != Flaw.NO_WRIST,
        "is_good": guidance.flaw is None,
        "is_ready": guidance.is_ready,
        "outline": [] if guidance.outline is None else guidance.outline.round(3).tolist(),
        "veins": "" if guidance.veins is None else b64encode(encode_png(guidance.veins)).decode(),
    }
