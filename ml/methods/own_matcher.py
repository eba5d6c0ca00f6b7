"""A user's TFLite file as a method, and the trial that it must pass first."""

import json
import os
import signal
from pathlib import Path
from typing import Any

import numpy as np
from loky import BrokenProcessPool, ProcessPoolExecutor

from ml.errors import MatcherError
from ml.method import Method
from ml.methods.associated_files import file_in
from ml.methods.pair_network import PairNetwork
from ml.methods.unet_matchers import SIAMESE_RECORD, UNET, UNetPairs, UNetSiamese
from ml.synthetic import synthetic_frame

MAX_BYTES = 90 * 2**20
_TRIAL_SECONDS = 60
_TRIAL_WRISTS = (12, 13, 14)


def own_matcher(name: str, content: bytes, weights: Path) -> Method[Any]:
    """A file from `carpus train` holds its own U-Net. Any other uses the one in `weights`."""
    own_unet = file_in(content, UNET)
    unet = own_unet or (weights / UNET).read_bytes()
    source = "the U-Net that was trained with it" if own_unet else "the published U-Net"
    fitting = f"The matcher is the user's own. Its masks come from {source}."
    if record := file_in(content, SIAMESE_RECORD):
        return UNetSiamese(name, unet, content, json.loads(record) | {"fitting": fitting})
    return UNetPairs(name, fitting, unet, PairNetwork(content))


def check_apart(content: bytes, weights: Path) -> None:
    """Try a file in a process of its own: a damaged one can crash LiteRT, or never return."""
    if len(content) > MAX_BYTES:
        raise MatcherError(f"The file is over the limit of {MAX_BYTES >> 20} MB.")
    with ProcessPoolExecutor(1) as pool:
        try:
            pool.submit(_try_out, content, weights).result()
        except BrokenProcessPool:
            raise MatcherError(
                f"The file crashed when it was tried, or took over {_TRIAL_SECONDS} s for a few "
                "pairs."
            ) from None


def _try_out(content: bytes, weights: Path) -> None:
    os.nice(19)
    # By the processor's clock, since at this priority a busy machine would use up the other.
    signal.setitimer(signal.ITIMER_PROF, _TRIAL_SECONDS)
    try:
        method = own_matcher("", content, weights)
        templates = [method.extract(synthetic_frame(wrist, 0)) for wrist in _TRIAL_WRISTS]
        same, different = (
            np.array([method.compare(templates[n], [templates[n - step]]) for n in range(3)])
            for step in (0, 1)
        )
    except (ValueError, RuntimeError, TypeError, KeyError, MemoryError):
        raise MatcherError(
            "The file is no TFLite model, is damaged, or uses an operation that Carpus cannot run."
        ) from None
    # A network that has learnt little gives about the same for both, and may still be measured.
    margin = 0.001 if same.max() < 1e-4 else 0.05
    if different.min() > same.max() + margin:
        raise MatcherError(
            f"The matcher gave {same.mean():.2g} for two equal masks and {different.mean():.2g} "
            "for two different ones, so it seems to give a distance. It must give the probability "
            "of a match: 1 for alike, and 0 for unlike."
        )
