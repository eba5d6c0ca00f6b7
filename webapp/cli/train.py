import logging
import os
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from importlib.util import find_spec
from pathlib import Path

from ml.engine.model import SHIPPED
from ml.errors import EngineError
from ml.evaluation.datasets import read_data_set
from ml.training.recipe import PAPER_SIZES, PaperRecipe, Recipe

_STEPS_FROM_SCRATCH, _STEPS_TO_FINE_TUNE = 8000, 1000


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("data", type=Path, nargs="?", metavar="DIR", help="labelled images; none: synthetic alone")
    add("--method", choices=["carpus", *PAPER_SIZES, "wlpp-lbpv"], default="carpus")
    add("--out", type=Path, default=Path("carpus-model"), help="repeat a command to resume it")
    add("--threads", type=_count, default=os.cpu_count())
    add = parser.add_argument_group("for carpus").add_argument
    add("--from-scratch", action="store_true", help="do not start from the shipped weights")
    add("--steps", type=_count, help="for the U-Net and the encoder; the others follow from it")
    add("--calibrate-on", type=Path, nargs="+", default=[], metavar="DIR", help="further images")
    add("--bfloat16", action="store_true", help="faster, on a processor that has it")
    add = parser.add_argument_group("for unet-siamese and unet-cnn").add_argument
    add("--size", type=_size, help="the matcher's input; by default the paper's")
    add("--epochs", type=_count, default=100)
    add("--unet-size", type=_size, default=256)
    add("--unet-epochs", type=_count, default=100)


def run(options: Namespace) -> None:
    if options.method == "carpus":
        _train_engine(options)
        return
    if not options.data:
        raise EngineError(f"Name a folder of labelled images to train {options.method} on.")
    images = read_data_set(options.data)
    if options.method in PAPER_SIZES:
        size = options.size or PAPER_SIZES[options.method]
        schedule = (size, options.epochs, options.unet_size, options.unet_epochs)
        recipe = PaperRecipe(options.method, options.out, images, *schedule, options.threads)
        _prepare(recipe)
        from ml.training.paper import train_paper_method

        train_paper_method(recipe)
    else:
        from ml.methods.wlpp_aligned import AlignedWlppLbpv
        from ml.methods.wlpp_lbpv import DISTANCES, PublishedWlppLbpv

        PublishedWlppLbpv.train(images, options.out, DISTANCES)
        AlignedWlppLbpv.train(images, options.out, ["euclidean"])
    print(f"Ready. To use it, pass --method {options.method} --weights {options.out}")


def _train_engine(options: Namespace) -> None:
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
    _prepare(recipe)
    from ml.training.pipeline import train

    model = train(recipe)
    print(f"Model {model.version} is ready. To use it, set CARPUS_MODEL_DIR={recipe.out.resolve()}")


def _prepare(recipe: Recipe | PaperRecipe) -> None:
    if not find_spec("tensorflow"):
        raise EngineError(
            "Training needs TensorFlow, and so Python 3.11 to 3.13. In a clone, run: "
            'pip install ".[train]"'
        )
    recipe.check()
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("ml").setLevel(logging.INFO)


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError("must be a whole number, 1 or more")
    return int(text)


def _size(text: str) -> int:
    if _count(text) not in range(32, 513, 16):
        raise ArgumentTypeError("must be a multiple of 16, from 32 to 512")
    return int(text)
