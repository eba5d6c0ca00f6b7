"""Train the U-Net, the encoder and the head in turn, then calibrate and export them."""

import logging
from dataclasses import replace

import keras

from ml.engine.engine import Engine
from ml.engine.model import Model
from ml.engine.runtime import Network
from ml.engine.score import Calibration
from ml.errors import DataSetError
from ml.evaluation.datasets import by_identity
from ml.evaluation.refit import ENOUGH_TO_LOOSEN
from ml.training.calibration import calibrate
from ml.training.description import description_lesson
from ml.training.hands import real_hand
from ml.training.loop import Lesson, fit, use_threads
from ml.training.material import Material
from ml.training.networks import to_litert
from ml.training.recipe import Recipe
from ml.training.segmentation import segmentation_lesson
from ml.training.summary import summary_lesson

logger = logging.getLogger(__name__)


def train(recipe: Recipe) -> Model:
    use_threads(recipe.threads)
    material = _material(recipe)

    def learn(name: str, lesson: Lesson, steps: int = recipe.steps) -> Network:
        keras.utils.set_random_seed(0)
        weights = f"{name}.weights.h5"
        network = fit(
            lesson,
            steps=steps,
            folder=recipe.checkpoints / name,
            start=recipe.start / weights if recipe.start else None,
            bfloat16=recipe.bfloat16,
        )
        network.save_weights(recipe.out / weights)
        return Network(to_litert(network))

    unet = learn("unet", segmentation_lesson(material))
    encoder = learn("encoder", description_lesson(material, unet))
    # The head's batches are far larger, so it needs fewer of them.
    lesson = summary_lesson(material, unet, encoder, pool_size=recipe.steps // 2 + 12)
    head = learn("head", lesson, recipe.steps // 4 + 1)
    # Calibration reads merits alone, so this placeholder decides nothing.
    model = Model.of([unet.content, encoder.content, head.content], Calibration(0, 1, 0))
    fitted = calibrate(Engine(model), recipe.held_out_sets)
    # The same rule as for a site's own calibration: a few people are no ground to loosen on.
    if recipe.start and fitted.comparisons < ENOUGH_TO_LOOSEN:
        fitted = fitted.no_looser_than(Model.load(recipe.start).calibration, Engine.threshold)
    model = replace(model, calibration=fitted)
    model.save(recipe.out)
    return model


def _material(recipe: Recipe) -> Material:
    hands = [real_hand(images) for images in by_identity(recipe.training_images).values()]
    hands = [hand for hand in hands if len(hand) > 1]
    if recipe.data and not hands:
        raise DataSetError(f"No hand in {recipe.data} has two images that show the same skin.")
    logger.info(
        "Training on %d real hands (%d frames), and synthetic ones",
        len(hands),
        sum(map(len, hands)),
    )
    return Material(hands, synthetic_count=min(600, 40 + recipe.steps // 10))
