"""Train the U-Net and one of its matchers as Marattukalam et al. do."""

import json
import logging
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from keras import ops

from ml.arrays import Array
from ml.errors import DataSetError, PoorFrameError
from ml.evaluation.datasets import LabelledImage
from ml.evaluation.protocol import plan_for
from ml.methods.associated_files import with_files
from ml.methods.masks import enhanced, generated_label, placed
from ml.methods.unet_matchers import UNET, Segmenter
from ml.training import paper_networks
from ml.training.loop import Batch, use_threads
from ml.training.networks import Tensor, to_litert
from ml.training.recipe import PaperRecipe

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Schedule:
    loss: Callable[[Tensor, Tensor], Tensor]
    learning_rate: float
    batch: int
    patience: int | None = None


def dice_loss(truth: Tensor, outputs: Tensor) -> Tensor:
    veins = outputs["veins"]
    return 1 - 2 * ops.sum(truth * veins) / (ops.sum(truth + veins) + 1)


def contrastive_loss(truth: Tensor, chance: Tensor) -> Tensor:
    """With the paper's margin of 1."""
    return ops.mean((1 - truth) * chance**2 + truth * ops.relu(1 - chance) ** 2)


_UNET = _Schedule(dice_loss, 1.5e-3, 16, patience=10)
_MATCHERS = {
    "unet-cnn": (paper_networks.build_cnn, _Schedule(keras.losses.BinaryCrossentropy(), 3e-4, 32)),
    "unet-siamese": (paper_networks.build_siamese, _Schedule(contrastive_loss, 3e-4, 16)),
}


def train_paper_method(recipe: PaperRecipe) -> None:
    use_threads(recipe.threads)
    examples = {}
    for image in recipe.images:
        frame, size = image.read(), recipe.unet_size
        with suppress(PoorFrameError):
            examples[image] = (enhanced(frame, size) / 255, generated_label(frame, size))
    if not examples:
        raise DataSetError("No image in the folder shows skin.")
    plan = plan_for(list(examples))
    segment = Segmenter(unet := _train_unet(recipe, list(examples.values())))
    masks = {image: segment(image.read()).veins for image in examples}

    def pairs(rng: np.random.Generator) -> Iterator[Batch]:
        for probe, other in plan.balanced_pairs(rng):
            both = [_augmented(masks[image], recipe.size, rng) for image in (probe, other)]
            yield (*both, np.array([probe.identity == other.identity]))

    build, schedule = _MATCHERS[recipe.method]
    keras.utils.set_random_seed(0)
    network = build(recipe.size)
    _fit(network, schedule, pairs, recipe.epochs, recipe.checkpoints(recipe.method))
    record: dict[str, object] = {"fitting": _fitting(recipe, list(examples))}
    if recipe.method == "unet-siamese":
        record |= paper_networks.verdict_of(network)
        network = network.get_layer("arm")
    record_name, record_file = f"{recipe.method}.json", f"{json.dumps(record, indent=2)}\n".encode()
    # With these inside it, the file scores the same when it is given alone, as a user's matcher.
    files = {UNET: unet, record_name: record_file}
    matcher = with_files(to_litert(network, quantised=True), files)
    (recipe.out / f"{recipe.method}.tflite").write_bytes(matcher)
    (recipe.out / record_name).write_bytes(record_file)


def _train_unet(recipe: PaperRecipe, examples: list[tuple[Array, Array]]) -> bytes:
    keras.utils.set_random_seed(0)
    unet = paper_networks.build_unet(recipe.unet_size)

    def images(_: np.random.Generator) -> Iterator[Batch]:
        return ((image[..., None], label[..., None]) for image, label in examples)

    _fit(unet, _UNET, images, recipe.unet_epochs, recipe.checkpoints("unet"))
    content = to_litert(unet, quantised=True)
    (recipe.out / UNET).write_bytes(content)
    return content


def _augmented(veins: Array, size: int, rng: np.random.Generator) -> Array:
    zoom, angle = 1 / rng.uniform(1.4, 1.6), np.radians(rng.uniform(-15, 15))
    shift = (rng.uniform(-0.1, 0.1), rng.uniform(-0.1, 0.1))
    return placed(veins, (size, size), zoom, angle, shift)[..., None]


def _fit(
    model: keras.Model,
    schedule: _Schedule,
    epoch_of_examples: Callable[[np.random.Generator], Iterator[Batch]],
    epochs: int,
    folder: Path,
) -> None:
    """Each example is the model's inputs, and then the truth."""
    optimizer = keras.optimizers.Adam(schedule.learning_rate)
    optimizer.build(model.trainable_variables)
    done, stale, best = (tf.Variable(start) for start in (0, 0, np.inf))
    state = [variable.value for variable in (*model.variables, *optimizer.variables)]
    checkpoint = tf.train.Checkpoint(state=[*state, done, stale, best])
    checkpoints = tf.train.CheckpointManager(checkpoint, folder, 1)
    checkpoints.restore_or_initialize()

    def learn(inputs: list[Tensor], truth: Tensor) -> Tensor:
        with tf.GradientTape() as tape:
            outputs = model(inputs if len(inputs) > 1 else inputs[0], training=True)
            loss = schedule.loss(truth, outputs)
        optimizer.apply(tape.gradient(loss, model.trainable_variables), model.trainable_variables)
        return loss

    step = tf.function(learn)
    while int(done) < epochs:
        rng = np.random.default_rng(int(done))
        parts = zip(*epoch_of_examples(rng), strict=True)
        *inputs, truth = (np.array(part, np.float32) for part in parts)
        size = min(schedule.batch, len(truth))
        batches = rng.permutation(len(truth))[: len(truth) // size * size].reshape(-1, size)
        loss = np.mean([step([part[rows] for part in inputs], truth[rows]) for rows in batches])
        stale.assign(0 if loss < best else stale + 1)
        best.assign(min(loss, float(best)))
        if int(stale) == schedule.patience:
            optimizer.learning_rate.assign(optimizer.learning_rate / 10)
            stale.assign(0)
        done.assign_add(1)
        checkpoints.save()
        logger.info("%s: epoch %d of %d, loss %.4f", folder.name, int(done), epochs, loss)


def _fitting(recipe: PaperRecipe, images: list[LabelledImage]) -> str:
    return (
        f"Trained on {len(images)} images of {len({image.person for image in images})} people, "
        f"and not fitted again here: the U-Net for {recipe.unet_epochs} epochs at "
        f"{recipe.unet_size} pixels, the matcher for {recipe.epochs} at {recipe.size}."
    )
