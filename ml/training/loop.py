"""The training loop that every network shares: rounds of fresh batches, and a checkpoint each."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from ml.arrays import Array
from ml.engine.runtime import limit_threads
from ml.errors import DataSetError
from ml.training.networks import Tensor
from ml.training.optimizer import ConvolutionMuon

logger = logging.getLogger(__name__)

Batch = tuple[Array, ...]


@dataclass(frozen=True)
class Lesson:
    """`round_of_batches` makes a round from its own random generator and the model so far."""

    build: Callable[[], keras.Model]
    round_of_batches: Callable[[np.random.Generator, keras.Model], Iterable[Batch]]
    loss: Callable[..., Tensor]
    learning_rate: float


def use_threads(threads: int) -> None:
    limit_threads(1)
    tf.config.threading.set_intra_op_parallelism_threads(threads)
    tf.config.threading.set_inter_op_parallelism_threads(1)


def fit(
    lesson: Lesson, *, steps: int, folder: Path, start: Path | None, bfloat16: bool
) -> keras.Model:
    """Train from the weights at `start`, or from the checkpoint in `folder` if there is one."""
    finished = lesson.build()
    if start:
        finished.load_weights(start)
    keras.mixed_precision.set_global_policy("mixed_bfloat16" if bfloat16 else "float32")
    model = lesson.build()
    keras.mixed_precision.set_global_policy("float32")
    model.set_weights(finished.get_weights())

    warm_up = min(100, steps // 10) + 1
    peak = lesson.learning_rate * (0.5 if start else 1)
    schedule = keras.optimizers.schedules.CosineDecay(
        0.0, max(1, steps - warm_up), alpha=0.01, warmup_target=peak, warmup_steps=warm_up
    )
    optimizer = ConvolutionMuon(schedule, weight_decay=0.02, beta_2=0.99, global_clipnorm=1)
    optimizer.build(model.trainable_variables)
    state = [variable.value for variable in (*model.variables, *optimizer.variables)]
    checkpoints = tf.train.CheckpointManager(tf.train.Checkpoint(state=state), folder, 1)
    checkpoints.restore_or_initialize()

    def learn(*batch: Tensor) -> Tensor:
        with tf.GradientTape() as tape:
            loss = lesson.loss(model, *batch)
        optimizer.apply(tape.gradient(loss, model.trainable_variables), model.trainable_variables)
        return loss

    step = tf.function(learn)
    while (done := int(optimizer.iterations)) < steps:
        batches = lesson.round_of_batches(np.random.default_rng(done), model)
        losses = [float(step(*batch)) for batch in islice(batches, steps - done)]
        if not losses:
            raise DataSetError("There are too few different hands to fill a batch.")
        checkpoints.save()
        logger.info(
            "%s: step %d of %d, loss %.4f", folder.name, done + len(losses), steps, np.mean(losses)
        )
    finished.set_weights(model.get_weights())
    return finished
