"""The images of an evaluation. The lab's child process uses this too, so it has no database."""

from collections.abc import Mapping
from functools import partial
from pathlib import PurePath

from ml.errors import DataSetError
from ml.evaluation.datasets import DataSet, label_images, read_archive
from ml.evaluation.protocol import plan_for
from ml.images import decode_image
from ml.synthetic import synthetic_frame

_SYNTHETIC_WRISTS, _SYNTHETIC_SESSIONS = range(400, 420), (1, 1, 2)
_MOST_IMAGES = 10_000


def data_set_from(archive: bytes = b"", files: Mapping[str, bytes] | None = None) -> DataSet:
    """From a study's files or a ZIP file. With neither, synthetic wrists.

    It reads no image yet, and refuses a set that could not be evaluated.
    """
    if files is not None:
        images = {PurePath(path): partial(decode_image, png) for path, png in files.items()}
        data_set = label_images(images, "The study")
    else:
        data_set = read_archive(archive) if archive else _synthetic_wrists()
    if len(data_set.images) > _MOST_IMAGES:
        raise DataSetError(
            f"The lab takes {_MOST_IMAGES:,} images. Use `carpus evaluate` for more."
        )
    plan_for(data_set.images)
    return data_set


def _synthetic_wrists() -> DataSet:
    files = {
        PurePath(f"{wrist}/s{session}_{capture}.png"): partial(synthetic_frame, wrist, capture)
        for wrist in _SYNTHETIC_WRISTS
        for capture, session in enumerate(_SYNTHETIC_SESSIONS)
    }
    return label_images(files, "The synthetic set")
