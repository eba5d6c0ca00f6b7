import logging
import os
from argparse import ArgumentParser, Namespace
from importlib.util import find_spec
from pathlib import Path

from ml.engine.model import SHIPPED
from ml.errors import EngineError
from ml.training.recipe import Recipe

_STEPS_FROM_SCRATCH, _STEPS_TO_FINE_TUNE = 8000, 1000


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("data", type=Path, nargs="?", metavar="DIR", help="labelled images; none: synthetic alone")
    add("--out", type=Path, default=Path("carpus-model"), help="repeat a command to resume it")
    add("--from-scratch", action="store_true", help="do not start from the shipped weights")
    add("--steps", type=int, help="for the U-Net, and again for the Siamese network")
    add("--calibrate-on", type=Path, nargs="+", default=[], metavar="DIR", help="further images")
    add("--bfloat16", action="store_true", help="faster, on a processor that has it")
    add("--threads", type=int, default=os.cpu_count())


def run(options: Namespace) -> None:
    if options.steps is not None and options.steps < 1:
        raise EngineError("--steps must be 1 or more.")
    fine_tunes = options.data and not options.from_scratch
    recipe = Recipe(
        out=options.out,
        data=options.data,
        start=SHIPPED if fine_tunes else None,
        calibration_data=options.calibrate_on,
        steps=options.steps or (_STEPS_TO_FINE_TUNE if fine_tunes else _STEPS_FROM_SCRATCH),
        bfloat16=options.bfloat16,
        threads=options.threads,
    )
    if not find_spec("tensorflow"):
        raise EngineError('Training needs TensorFlow. In a clone, run: pip install ".[train]"')
    recipe.check()
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    from ml.training.pipeline import train

    logging.basicConfig(format="%(asctime)s %(message)s", force=True)
    logging.getLogger("ml").setLevel(logging.INFO)
    model = train(recipe)
    print(f"Model {model.version} is ready. To use it, set CARPUS_MODEL_DIR={recipe.out.resolve()}")
