"""The optimizer that every network of the engine is trained with."""

import keras
import tensorflow as tf

from ml.training.networks import Tensor

# Of the quintic Newton-Schulz iteration, which drives every singular value towards 1.
_A, _B, _C = 3.4445, -4.775, 2.0315
_NARROWEST_KERNEL = 12


class ConvolutionMuon(keras.optimizers.AdamW):
    """Muon for convolution kernels, which Keras's own leaves to Adam, and AdamW for the rest.

    Muon (K. Jordan and others, 2024) steps along the orthogonalised momentum.
    """

    def update_step(self, gradient: Tensor, variable: Tensor, learning_rate: Tensor) -> None:
        if len(variable.shape) < 2 or variable.shape[-1] < _NARROWEST_KERNEL:
            super().update_step(gradient, variable, learning_rate)
            return
        momentum = self._momentums[self._get_variable_index(variable)]
        self.assign(momentum, 0.93 * momentum + gradient)
        step = tf.reshape(gradient + 0.93 * momentum, (-1, variable.shape[-1]))
        step /= tf.norm(step) + 1e-9
        for _ in range(5):
            gram = tf.matmul(step, step, transpose_a=True)
            step = _A * step + step @ (_B * gram + _C * gram @ gram)
        # This size makes a step as long as Adam's, so that both take one learning rate.
        size = 0.2 * max(step.shape) ** 0.5
        self.assign_sub(variable, tf.reshape(step, variable.shape) * size * learning_rate)
