"""Train each network on the output of those before it, then calibrate and export them."""

import logging
from dataclasses import replace
from functools import cache, partial

import keras

from ml.engine.engine import Engine
from ml.engine.locate import locate
from ml.engine.model import Model
from ml.engine.runtime import Network
from ml.engine.score import Calibration
from ml.engine.silhouette import locate_silhouette
from ml.errors import DataSetError
from ml.evaluation.datasets import by_identity
from ml.training.calibration import calibrate
from ml.training.comparison import comparison_lesson
from ml.training.description import description_lesson
from ml.training.embedding import embedding_lesson
from ml.training.hands import real_hand
from ml.training.locating import locating_lesson
from ml.training.loop import Lesson, fit, use_threads
from ml.training.material import Material
from ml.training.networks import to_litert
from ml.training.pool import capture_pool
from ml.training.recipe import Recipe
from ml.training.segmentation import segmentation_lesson

logger = logging.getLogger(__name__)

# With no error in n trials, a rate is below 3/n at 95% confidence.
_ENOUGH_TO_LOOSEN = round(3 * 10**Engine.threshold)
# The comparator and the head learn from fewer pairs by heart, so they stay as they were.
_SMALLEST_POOL = 1000


def train(recipe: Recipe) -> Model:
    use_threads(recipe.threads)
    start = Model.load(recipe.start) if recipe.start else None
    material = _material(recipe, start)

    def learn(name: str, lesson: Lesson, steps: int) -> Network:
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
        return Network(to_litert(network, quantised=name != "comparator"))

    steps = recipe.steps
    # A user's frames do not say where the wrist is, so fine-tuning keeps the locator.
    locator = start.locator if start else learn("locator", locating_lesson(material), 3 * steps)
    unet = learn("unet", segmentation_lesson(material, locator), steps)
    encoder = learn("encoder", description_lesson(material, locator, unet, steps), steps)
    pool = cache(partial(capture_pool, material, locator, unet, encoder, size=steps // 2 + 60))
    if start and steps // 2 < _SMALLEST_POOL:
        comparator, head = start.comparator, start.head
    else:
        # Their batches are far larger, so they need fewer of them.
        comparator = learn("comparator", comparison_lesson(pool), steps // 10 + 1)
        head = learn("head", embedding_lesson(pool), steps // 4 + 1)
    networks = [each.content for each in (locator, unet, encoder, comparator, head)]
    # Until it is fitted, the calibration only chooses which pairs to check for a fixed pattern.
    model = Model.of(networks, start.calibration if start else Calibration(2, 0.2, 0))
    fitted = calibrate(Engine(model), recipe.calibration_sets, recipe.held_out_people)
    if start and fitted.comparisons < _ENOUGH_TO_LOOSEN:
        fitted = fitted.no_looser_than(start.calibration, Engine.threshold)
    model = replace(model, calibration=fitted)
    model.save(recipe.out)
    return model


def _material(recipe: Recipe, start: Model | None) -> Material:
    find = partial(locate, locator=start.locator) if start else locate_silhouette
    hands = [real_hand(images, find) for images in by_identity(recipe.training_images).values()]
    hands = [hand for hand in hands if len(hand.captures) > 1]
    if recipe.data and not hands:
        raise DataSetError(f"No hand in {recipe.data} has two images that show the same skin.")
    logger.info(
        "Training on %d real hands (%d frames), and synthetic ones",
        len(hands),
        sum(len(hand.captures) for hand in hands),
    )
    return Material(hands, synthetic_count=min(450, 40 + recipe.steps // 10))
